"""Checking that a module is well formed, in time linear in its size."""

from collections.abc import Mapping

from hloopt.analysis.dominance import dominator_tree
from hloopt.analysis.symbols import symbol_table
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.protocol import protocol
from hloopt.dialects.builtin import Module
from hloopt.errors import MALFORMED, NONSENSE, Error
from hloopt.formats.text import room_to_work
from hloopt.pipeline import plugins

Visible = dict[Value, None]
"""The values in reach, as a stack."""
_SMALL_BODY = 16
"""The most values in a body that is remembered as valid."""
_MOST_BODIES = 64
"""For one form."""


def verify(module: Module) -> None:
    """Raise a located `Error` for the first op that is invalid."""
    try:
        with room_to_work():
            _check_op(module, {}, {})
            if plugins.active().has_dialects:
                protocol().verify_loaded(module)
    except Error as error:
        error.source = error.source or module.source
        raise


def verify_in_place(op: Op, *, with_regions: bool = True) -> None:
    """Like `verify`, for any op. The values that it takes from outside count as defined."""
    scope = op.enclosing
    while scope is not None and not isinstance(scope, Module):
        scope = scope.enclosing
    is_contextual = type(op).check_context is not Op.check_context
    needs_symbols = is_contextual or (with_regions and op.regions)
    symbols = symbol_table(scope) if scope is not None and needs_symbols else {}
    try:
        if with_regions:
            _check_op(op, dict.fromkeys(op.captures()), symbols)
        else:
            check_counts(op)
            op.check()
        if scope is not None:
            op.check_context(symbols)
        if plugins.active().has_dialects:
            protocol().verify_loaded(op, with_regions=with_regions)
    except NONSENSE as fault:
        raise op.error(MALFORMED) from fault


def _check_op(op: Op, visible: Visible, symbols: Mapping[str, Op]) -> None:
    check_counts(op)
    if op.regions:
        if isinstance(op, Module):
            op.check()
            symbols = symbol_table(op)
        elif not (op.defined or op.regions[0].is_empty) and (own := symbol_table(op)):
            symbols = {**symbols, **own}
        for region in op.regions:
            _check_region(op, region, {} if op.isolated else visible, symbols)
    op.check()


def check_counts(op: Op) -> None:
    """Whether it has as many operands, results, successors and regions as its class says."""
    sizes, fields = op.group_sizes(), op.operand_fields
    fits = len(sizes) == len(fields) and sum(sizes) == len(op.args)
    if not fits or any(not f.least <= size <= f.most for f, size in zip(fields, sizes)):
        names = ", ".join(field.name for field in fields) or "none"
        raise op.error(f"has {len(op.args)} operands, which do not fit its own: {names}")
    regions = max(len(op.region_names), len(op.regions) * op.more_regions)
    for what, wanted, found in (
        ("results", op.result_count, len(op.results)),
        ("successors", op.successor_count, len(op.targets)),
        ("regions", regions, len(op.regions)),
    ):
        if wanted not in (None, found):
            raise op.error(f"has {found} {what}, not {wanted}")


def _check_region(owner: Op, region: Region, visible: Visible, symbols: Mapping[str, Op]) -> None:
    blocks = list(region)
    for block in blocks:
        _check_ending(owner, block)
    tree = dominator_tree(region) if len(blocks) > 1 else {block: [] for block in blocks}
    depth = len(visible)
    pending = [(block, depth) for block in blocks[:1]]
    while pending:
        block, reach = pending.pop()
        _pop_to(visible, reach)
        _check_block(block, visible, symbols)
        pending += [(child, len(visible)) for child in reversed(tree[block])]
    if unreachable := [block for block in blocks if block not in tree]:
        # Every value of the region dominates code that never runs.
        for block in blocks:
            visible.update(dict.fromkeys([*block.args, *(r for op in block for r in op.results)]))
        for block in unreachable:
            _check_block(block, visible, symbols)
    _pop_to(visible, depth)


def _pop_to(visible: Visible, size: int) -> None:
    if not size:
        visible.clear()
    for _ in range(len(visible) - size):
        visible.popitem()


def _check_ending(owner: Op, block: Block) -> None:
    if owner.ends_with == () or not owner.defined:
        return
    if block.first is None:
        raise owner.error("has an empty block, where a terminator is needed")
    last = block.last
    if owner.ends_with and not isinstance(last, owner.ends_with):
        raise owner.error(f"has a block that does not end in '{owner.ends_with[0].name}'")
    if last.defined and not last.terminator:
        raise last.error("ends a block, but is not a terminator")


def _check_block(block: Block, visible: Visible, symbols: Mapping[str, Op]) -> None:
    visible.update(dict.fromkeys(block.args))
    op = block.first
    try:
        while op is not None:
            for value in op.args:
                if value not in visible:
                    raise op.error("uses a value whose definition does not dominate the use")
            form = op.known_form or op.form
            if not form.verified or op.regions or op.targets:
                _check_in_place(op, block, visible, symbols)
            for result in op.results:
                visible[result] = None
            op = op.following
    except NONSENSE as fault:
        assert op is not None
        raise op.error(MALFORMED) from fault
    except Error as error:
        assert op is not None
        error.offset = op.origin if error.offset is None else error.offset
        raise


def _check_in_place(op: Op, block: Block, visible: Visible, symbols: Mapping[str, Op]) -> None:
    form, body = op.form, _small_body(op) if op.regions else None
    if body is None or body not in form.verified_bodies:
        _check_op(op, visible, symbols)
        if body is not None and len(form.verified_bodies) < _MOST_BODIES:
            form.verified_bodies |= {body}
    if (op.terminator or op.targets) and op is not block.last:
        raise op.error("must be the last op of its block")
    if block.parent is not None and block.parent.entry in op.targets:
        raise op.error("branches to the entry block")
    op.check_context(symbols)
    contextual = op.terminator or type(op).check_context is not Op.check_context
    form.verified = not (contextual or op.regions or op.targets or op.region_names)


def _small_body(op: Op) -> tuple[object, ...] | None:
    """All that decides whether a body like a reducer's is valid for an op of this form: one that
    is short and flat, and uses nothing from outside. None for any other."""
    region = op.regions[0]
    if op.isolated or not op.defined or len(op.regions) > 1:
        return None
    if region.is_empty or region.entry.next_block is not None:
        return None
    inner, values = region.entry.first, list[Value](region.entry.args)
    key: list[object] = [spell(value.type) for value in values]
    while inner is not None:
        form = inner.known_form or inner.form
        is_plain = form.verified or inner.terminator
        if inner.regions or inner.targets or not is_plain or len(values) > _SMALL_BODY:
            return None
        key.append(form)
        for value in inner.args:
            if value not in values:
                return None
            key.append(values.index(value))
        values += inner.results
        inner = inner.following
    return tuple(key)
