"""What the passes that expand ops share: the walk, and helper functions made once a type."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core import attributes
from hloopt.core.attribute_names import INLINE
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import func
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Term
from hloopt.targets.gpus import device_of
from hloopt.targets.target import Target, target_of

Expansion = Callable[["Expander", Any], Term | Sequence[Value] | None]
"""Emits what replaces an op, and returns its results; or returns None to leave it."""


class Expander:
    """Replaces ops by a table of expansions."""

    b: Builder
    """Stands before the op being expanded."""

    def __init__(self, module: Module, table: Mapping[type[Op], Expansion]) -> None:
        self.module, self.table = module, table
        self._namer = Namer(symbol_table(module))
        self._helpers: dict[tuple[Any, ...], func.Func] = {}

    @property
    def target(self) -> Target:
        return target_of(self.module)

    def run(self) -> bool:
        changed, before = False, self.module.attributes
        for function in self.module.block:
            if chosen := [op for op in function.descendants() if type(op) in self.table]:
                self.b = Builder.before(chosen[0])
                for op in chosen:
                    self.b.move_before(op)
                    if (results := self.table[type(op)](self, op)) is not None:
                        op.replace([results.value] if isinstance(results, Term) else results)
                        changed = True
        return changed or self.module.attributes is not before  # Asking may record the target.

    def terms(self, op: Op) -> list[Term]:
        return [Term(self.b, value) for value in op.args]

    def call(self, body: Callable[..., Term], *args: Term, **options: Any) -> Term:
        """`body(self, *args, **options)`, generated once as a function that LLVM inlines."""
        inputs = [term.type for term in args]
        key = (body, *map(id, inputs), *options.values())
        if key not in self._helpers:
            outer, block = self.b, Block(inputs)
            self.b = Builder(block)
            result = body(self, *(Term(self.b, value) for value in block.args), **options)
            self.b.add(func.Return.build([result.value]))
            self.b = outer
            shape = spell(inputs[0]).removeprefix("vector<").removesuffix(">")
            name = self._namer.fresh(f"{body.__name__.lstrip('_')}_{shape}")
            helper = self._helpers[key] = self.module.block.append(func.Func.define(name, block))
            helper.set_attribute(INLINE, attributes.unit)
        call = self.b.add(func.Call.to(self._helpers[key], [term.value for term in args]))
        return Term(self.b, call.result)


def expand_ops(module: Module, table: Mapping[type[Op], Expansion], *, kernels: bool) -> bool:
    """In the whole module; or with `kernels`, in each gpu.module, which has its own target."""
    if not kernels:
        return Expander(module, table).run()
    from hloopt.dialects import gpu  # Late, so that a CPU program does not load it.

    changed = False
    for inner in module.find(gpu.Module):
        device_of(inner)  # Without one, it would be given the host's.
        changed |= Expander(inner, table).run()
    return changed
