"""The engine: it rebuilds each function in one walk, and touches each op once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

from hloopt.analysis.dominance import reverse_postorder
from hloopt.conversion.to_llvm.code import Code, Unit
from hloopt.conversion.to_llvm.values import Buffer, IndexSum, Lowered, flat_types
from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Form, Op, Region, Value
from hloopt.dialects import cf, llvm, omp
from hloopt.dialects.builtin import Module, UnrealizedCast
from hloopt.dialects.common.functions import FunctionLike
from hloopt.errors import Error

Rule = Callable[["Conversion", Any], Lowered | list[Lowered] | None]
"""Emits an op's code, and returns what its result becomes, or a list for any other number."""
Rules = dict[type[Op], Rule]

_ADVICE = {
    "scf": "--convert-scf-to-cf",
    "affine": "--lower-affine",
    "arith": "--arith-expand",
    "math": "--math-expand-ops",
    "vector": "--convert-vector-to-scf",
    "linalg": "--partial-lowering",
    "xsmm": "--partial-lowering",
}


def rules_into(table: Rules) -> Callable[..., Callable[[Rule], Rule]]:
    """A decorator that enters a rule for the given kinds of op."""

    def for_kinds(*kinds: type[Op]) -> Callable[[Rule], Rule]:
        def enter(rule: Rule) -> Rule:
            table.update(dict.fromkeys(kinds, rule))
            return rule

        return enter

    return for_kinds


def unsupported(op: Op, reason: str = "") -> Error:
    flag = _ADVICE.get(dialect := op.name.partition(".")[0])
    notes = [f"if {flag} has not run, run it first; --lowering does"] if flag else []
    notes += ["choose a back end, with --gpu-to-cuda or --gpu-to-vulkan"] * (dialect == "gpu")
    return op.error(f"cannot be converted to the LLVM dialect{reason}", *notes)


class Converter(Unit):
    """Converts a module by these rules. Unless `completely`, it keeps the ops that have none."""

    def __init__(self, module: Module, rules: Mapping[type[Op], Rule], completely: bool) -> None:
        super().__init__(module)
        self.rules, self.completely = rules, completely
        self.plans: dict[Form, Any] = {}
        """For rules to keep what they have worked out about a form."""

    def run(self) -> bool:
        changed = False
        for op in self.module.block:
            if type(op) in self.rules or self._has_work(op):
                holder = Block()
                Conversion(self, Code(self, holder, "")).convert([op])
                self.module.block.insert(holder.last, op)
                op.unlink()
                changed = True
        return changed

    def keeps(self, op: Op) -> bool:
        final = op.name.startswith("llvm.") or type(op) is UnrealizedCast
        return type(op) not in self.rules and (final or not self.completely)

    def _has_work(self, op: Op) -> bool:
        return not (self.keeps(op) and all(map(self.keeps, op.descendants())))


class Conversion:
    """The state of one new function: what each old value and block has become."""

    def __init__(self, converter: Converter, code: Code) -> None:
        self.converter, self.code = converter, code
        self.values: dict[Value, Lowered] = {}
        self.blocks: dict[Block, Block] = {}
        self._kept: dict[Value, Value] = {}
        """The copies of the values that were not converted."""
        self.end_iteration: Callable[[], None] | None = None
        """What ends the body of the shared loop that the function runs."""

    # Operands

    def lowered(self, old: Value) -> Lowered:
        if (found := self.values.get(old)) is not None:
            return found
        kept, flat = self._kept[old], flat_types([old.type])
        if flat[0] is old.type:
            return kept
        parts = self.code.add(UnrealizedCast.build([kept], types=flat)).results
        return self.code.assemble(old.type, iter(parts))

    def value(self, old: Value) -> Value:
        """A scalar or a vector."""
        found = self.values.get(old) or self.lowered(old)
        return self.code.number(found) if type(found) is IndexSum else cast(Value, found)

    def index(self, old: Value | int) -> IndexSum:
        return IndexSum(None, old) if isinstance(old, int) else cast(IndexSum, self.lowered(old))

    def buffer(self, old: Value) -> Buffer:
        return cast(Buffer, self.lowered(old))

    def flat(self, olds: Iterable[Value]) -> list[Value]:
        return [part for old in olds for part in self.code.flatten(self.lowered(old), old.type)]

    def address(self, memref: Value, indices: Iterable[Value]) -> Value:
        return self.code.address(self.buffer(memref), [*map(self.index, indices)], memref.element)

    def bind(self, olds: Iterable[Value], flat: Iterable[Value]) -> None:
        parts = iter(flat)
        for old in olds:
            self.values[old] = self.code.assemble(old.type, parts)

    # The walk

    def convert(self, ops: Iterable[Op]) -> None:
        rules, code, values = self.converter.rules, self.code, self.values
        for op in ops:
            code.like = op
            try:
                result = rules.get(type(op), Conversion._keep)(self, op)
            except Error as error:
                error.offset = op.origin if error.offset is None else error.offset
                raise
            if type(result) is list:
                values.update(zip(op.results, result))
            elif result is not None:
                old, result = op.results[0], cast(Lowered, result)
                plain_index = old.type is types.index and type(result) is not IndexSum
                values[old] = IndexSum(cast(Value, result)) if plain_index else result

    def convert_body(self, region: Region) -> None:
        """Go on with a region's blocks. Its entry continues the current one, and has been bound."""
        code, order = self.code, reverse_postorder(region)
        converts_branches = cf.Br in self.converter.rules
        for block in order[1:]:
            originals = [value.type for value in block.args]
            self.blocks[block] = code.new_block(
                flat_types(originals) if converts_branches else originals
            )
        self.convert(order[0])
        for block in order[1:]:
            code.enter(self.blocks[block])
            if converts_branches:
                self.bind(block.args, code.block.args)
            else:
                self._kept.update(zip(block.args, code.block.args))
            self.convert(block)

    # Ops that stay

    def _original(self, old: Value) -> Value:
        if (kept := self._kept.get(old)) is not None:
            return kept
        parts = self.flat([old])
        if parts[0].type is old.type:
            return parts[0]
        return self.code.add(UnrealizedCast.build(parts, types=[old.type])).result

    def _keep(self, op: Op) -> None:
        if not self.converter.keeps(op):
            raise unsupported(op)
        twin = op.copy_with([self._original(value) for value in op.args])
        if op.regions:
            # A shared loop holds only its nest, so the casts of the bounds must come before it.
            bounds = op.block.last.args if isinstance(op, omp.Wsloop) else ()
            casts = {value: self._original(value) for value in bounds if value not in self._kept}
            self._kept.update(casts)
            twin.set_regions([self._keep_region(op, region) for region in op.regions])
            for value in casts:
                del self._kept[value]
        if op.targets:
            twin.successors = [self.blocks[block] for block in op.targets]
        self.code.block.append(twin)
        self._kept.update(zip(op.results, twin.results))

    def _keep_region(self, owner: Op, region: Region) -> Region:
        if region.is_empty:
            return Region()
        twin = Region(entry := Block(value.type for value in region.entry.args))
        inner = self
        if owner.isolated:
            name = owner.sym_name if isinstance(owner, FunctionLike) else ""
            inner = Conversion(self.converter, Code(self.converter, entry, name))
        inner._kept.update(zip(region.entry.args, entry.args))
        with inner.code.elsewhere(entry):
            inner.convert_body(region)
        return twin


def fast_math(flags: Sequence[str]) -> dict[str, Any]:
    """An LLVM op's field for arith's flags."""
    spelling = f"#llvm.fastmath<{', '.join(word for word in llvm.FAST_MATH if word in flags)}>"
    return {"fastmath_flags": attributes.dialect_attribute(spelling)} if flags else {}
