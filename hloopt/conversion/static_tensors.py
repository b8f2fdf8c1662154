"""Carrying known sizes through linalg and the tensor dialect, with the rules that simplify them."""

from collections.abc import Callable, Sequence

from hloopt.analysis.effects import Effects
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, cf, linalg, scf, tensor
from hloopt.rewrite import Rule
from hloopt.rewrite.assumptions import EXACT
from hloopt.rewrite.builder import Context
from hloopt.rewrite.driver import Rewriter
from hloopt.rules import rules_for
from hloopt.rules._casts import uncast

_DIALECTS = ("affine.", "arith.", "bufferization.", "cf.", "index.", "linalg.", "scf.", "tensor.")
_LARGEST_SHAPE = 256


def spread_sizes(function: Op, takes_any_type: Callable[[Op], bool]) -> bool:
    """Move the casts that hide sizes forward, and drop them before the ops that allow it."""
    context = Context(EXACT, _LARGEST_SHAPE, Effects(function), {})
    changed = Rewriter(_rules, context, -1).run(function)
    for op in function.descendants():
        if op.parent is function.block:
            _require_fit(op)
        if isinstance(op, scf.If):
            changed |= _sharpen_results(op)
        elif isinstance(op, tensor.Cast) and uncast(op.result) is not op.result:
            changed |= any(map(takes_any_type, op.result.users))
            op.result.replace_uses(op.source, takes_any_type)
            if not op.result.used:
                op.remove()
    return changed


def _rules(kind: type[Op]) -> Sequence[Rule]:
    return rules_for(kind) if kind.name.startswith(_DIALECTS) else ()


def _require_fit(op: Op) -> None:
    """Fail now where the program, with these sizes, would fail each time that it ran."""
    if isinstance(op, cf.Assert) and arith.constant_of(op.args[0]) == 0:
        raise op.error("fails with these shapes", op.msg)
    if isinstance(op, tensor.Cast | linalg.DestinationStyle):
        args = [*map(uncast, op.args)]
        if tuple(args) != op.args:
            is_cast = isinstance(op, tensor.Cast)
            outputs = op.results if is_cast else args[len(args) - len(op.results) :]
            exact = op.copy_with(args, [value.type for value in outputs])
            exact.set_regions([region.copy({}) for region in op.regions])
            try:
                exact.check()
            finally:
                exact.remove()


def _sharpen_results(op: scf.If) -> bool:
    """A result has the type that both branches hide."""
    endings, changed = [region.entry.last for region in op.regions if not region.is_empty], False
    for result in op.results:
        sources: list[Value] = [uncast(ending.args[result.index]) for ending in endings]
        if sources[0].type is sources[1].type and sources[0].type is not result.type:
            for ending, source in zip(endings, sources):
                ending.set_arg(result.index, source)
            cast = result.home.insert(tensor.Cast.build(result, types=[result.type]), op.following)
            result.replace_uses(cast.result, lambda user: user is not cast)  # noqa: B023
            result.retype(sources[0].type)
            changed = True
    return changed
