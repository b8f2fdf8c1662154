"""Turning groups of ops into calls of private functions, one function for equal groups."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from hloopt.analysis.structural_keys import Structures
from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core import attributes
from hloopt.core.attribute_names import FUSION
from hloopt.core.nodes import Block, Op, Value
from hloopt.core.values import Replacements
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.common.functions import FunctionLike
from hloopt.schedule.fusion.summaries import FusionKind, OpSummaries

Reference = tuple[int, int]
"""Result j of step i, or with i = -1 parameter j."""
Fusion = tuple[FusionKind, Sequence[Op], Sequence[Value]]
"""Its kind, its ops in order, and the results that its call gives."""


def fuse(module: Op, choose: Callable[[Block, OpSummaries], list[Fusion]]) -> bool:
    """Replace the fusions that are chosen in each block with calls."""
    summaries = OpSummaries(module)
    outliner, changed = _Outliner(module, summaries), False
    for block in list(outliner.blocks()):
        absorbed: set[Op] = set()
        replacements = Replacements()
        for kind, ops, outputs in choose(block, summaries):
            replacements.add(outputs, outliner.outline(ops, outputs, kind).results)
            absorbed.update(ops)
        replacements.finish()
        for op in reversed(block):
            if op in absorbed and not any(result.used for result in op.results):
                op.remove()
        changed |= bool(absorbed)
    if changed:
        outliner.drop_unused()
    return changed


class ListedOp(NamedTuple):
    op: Op
    values: tuple[Value, ...]
    """Its operands, and the constants that its regions use."""
    operands: tuple[Reference, ...]


class _Outliner:
    def __init__(self, module: Op, summaries: OpSummaries) -> None:
        self._module, self._fusions = module, summaries.fusions
        self._names = Namer(symbol_table(module))
        self._by_key: dict[Hashable, func.Func] = {}
        self._structures, self._indexed = Structures(), False

    def blocks(self) -> Iterator[Block]:
        """The blocks that are worth fusing in, inner ones first."""
        for function in self._module.block:
            if isinstance(function, FunctionLike) and FUSION not in function.attributes:
                for op in reversed([function, *function.descendants()]):
                    if op is function or isinstance(op, hlo.ControlFlow):
                        yield from (block for region in op.regions for block in region)

    def outline(self, ops: Sequence[Op], outputs: Sequence[Value], kind: FusionKind) -> func.Call:
        """Put a call that computes `outputs` by `ops` after the last of them."""
        if not self._indexed:
            self._index_existing()
        listing = _Listing(self._fusions, self._structures)
        for op in ops:
            listing.add(op, listing.references)
        results = tuple(listing.references[value] for value in outputs)
        key = listing.key(results, kind.value)
        if (function := self._by_key.get(key)) is None:
            name = self._names.fresh("fused")
            function = func.Func.define(name, listing.block(results)).placed_like(ops[-1])
            function.set_attribute(FUSION, attributes.string(kind.value))
            self._by_key[key] = self._fusions[name] = self._module.block.append(function)
        call = func.Call.to(function, listing.parameters).placed_like(ops[-1])
        assert ops[-1].parent is not None
        return ops[-1].parent.insert(call, ops[-1].following)

    def drop_unused(self) -> None:
        called = {op.callee for op in self._module.find(func.Call)}
        for name in [name for name in self._fusions if name not in called]:
            if not self._fusions[name].is_public:
                self._fusions.pop(name).remove()

    def _index_existing(self) -> None:
        self._indexed = True
        for function in self._fusions.values():
            listing = _Listing(self._fusions, self._structures)
            for value in function.block.args:
                listing.reference(value, listing.references)
            *ops, last = function.block
            for op in ops:
                listing.add(op, listing.references)
            results = tuple(listing.references[value] for value in last.args)
            kind = getattr(function.attributes[FUSION], "data", "")
            self._by_key.setdefault(listing.key(results, kind), function)


class _Listing:
    """A group's ops in a flat list, with fusions expanded and repeats merged. Nothing is
    copied until the list turns out to be new."""

    def __init__(self, fusions: dict[str, func.Func], structures: Structures) -> None:
        self._fusions, self._structures = fusions, structures
        self.parameters: list[Value] = []
        self.references: dict[Value, Reference] = {}
        self._steps: list[ListedOp] = []
        self._numbers: dict[Hashable, int] = {}

    def reference(self, value: Value, scope: dict[Value, Reference]) -> Reference:
        if value not in scope:
            scope[value] = -1, len(self.parameters)
            self.parameters.append(value)
        return scope[value]

    def add(self, op: Op, scope: dict[Value, Reference]) -> None:
        pattern, constants = self._structures.of(op) if op.regions else (None, ())
        for value in constants:
            if value.op is not None and value not in scope:
                self.add(value.op, scope)
        operands = tuple([self.reference(value, scope) for value in op.args + constants])
        if isinstance(op, func.Call) and op.callee in self._fusions:
            body = self._fusions[op.callee].block
            inner: dict[Value, Reference] = dict(zip(body.args, operands))
            for step in body.contents()[:-1]:
                self.add(step, inner)
            scope.update(zip(op.results, [inner[value] for value in body.last.args]))
            return
        key = op.form, operands, pattern
        number = self._numbers.setdefault(key, len(self._steps))
        if number == len(self._steps):
            self._steps.append(ListedOp(op, op.args + constants, operands))
        for result in op.results:
            scope[result] = number, result.index

    def key(self, results: tuple[Reference, ...], kind: str) -> Hashable:
        return (*self._numbers, results, kind, *[id(value.type) for value in self.parameters])

    def block(self, results: Sequence[Reference]) -> Block:
        block = Block(value.type for value in self.parameters)
        made: dict[int, Sequence[Value]] = {-1: block.args}
        for number, (op, values, operands) in enumerate(self._steps):
            twin = op.copy(dict(zip(values, [made[i][j] for i, j in operands])))
            made[number] = block.append(twin).results
        block.append(func.Return.build([made[i][j] for i, j in results]))
        return block
