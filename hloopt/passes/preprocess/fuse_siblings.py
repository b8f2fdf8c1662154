# /// pass
# summary = "Fuse loops over one shape: siblings that share an input, and the steps of a row."
# stage = "preprocess"
# ///
"""Softmax, a normalisation or an optimiser's update each become one function.

A group moves down to its last member. It stops growing at the first outside use of one of its
results, so no use is ever passed and no cycle can form.
"""

from dataclasses import dataclass, field
from math import prod

from hloopt.analysis import remarks
from hloopt.core.nodes import Block, Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.schedule.fusion.nodes import Kind, Node, Nodes, Reads, size_of
from hloopt.schedule.fusion.outline import Outliner

_MOST_MEMBERS = 8
"""More would stream more arrays at once than a prefetcher follows."""


@dataclass(eq=False)
class _Group:
    shape: Shape
    reduced: tuple[int, ...] | None = None
    ops: list[Op] = field(default_factory=list)
    open: bool = True

    @property
    def has_rows(self) -> bool:
        """Whether it reduces, if at all, only the last dimensions, and leaves several rows."""
        kept = len(self.shape) - len(self.reduced or ())
        return self.reduced is None or (min(self.reduced, default=0) == kept and self.rows > 1)

    @property
    def rows(self) -> int:
        return prod(size for dim, size in enumerate(self.shape) if dim not in (self.reduced or ()))


def run(module: Module) -> bool:
    nodes = Nodes(module)
    outliner, changed = Outliner(module, nodes), False
    for block in list(outliner.blocks()):
        for group in _groups(block, nodes):
            inside = set(group.ops)
            results = [result for op in group.ops for result in op.results]
            outputs = [value for value in results if not inside.issuperset(value.users)]
            call = outliner.outline(group.ops, outputs, Kind.GROUP)
            for old, new in zip(outputs, call.results):
                old.replace_uses(new)
            if remarks.listening():
                detail = f"{len(group.ops)} loops over {group.shape}, with {len(outputs)} results"
                remarks.remark(call, "fuse-siblings", detail)
            for op in reversed(group.ops):
                op.remove()
            changed = True
    if changed:
        outliner.drop_unused()
    return changed


def _groups(block: Block, nodes: Nodes) -> list[_Group]:
    groups: list[_Group] = []
    maker: dict[Value, _Group] = {}
    reader: dict[Value, _Group] = {}
    for op in block:
        node, joined = nodes(op), None
        if node is not None and (node.kind is Kind.LOOP or node.reduces):
            shape, reduced = node.reduces or (op.result.shape, None)
            streamed = [v for v, r in zip(op.args, node.reads) if v.shape == shape and _aligned(r)]
            related = [*map(maker.get, op.args), *map(reader.get, streamed)]
            joined = next((g for g in related if g and _fits(g, op, node, maker)), None)
            if joined is None:
                groups.append(joined := _Group(shape))
            joined.ops.append(op)
            joined.reduced = joined.reduced or reduced
            reader.update(dict.fromkeys(streamed, joined))
        for value in (*op.args, *(op.captures() if op.regions else ())):
            if (source := maker.get(value)) and source is not joined:
                source.open = False
        if joined:
            maker.update(dict.fromkeys(op.results, joined))
    return [group for group in groups if len(group.ops) > 1]


def _fits(group: _Group, op: Op, node: Node, maker: dict[Value, _Group]) -> bool:
    if not group.open or len(group.ops) == _MOST_MEMBERS:
        return False
    inner = [reads for value, reads in zip(op.args, node.reads) if maker.get(value) is group]
    if not all(map(_aligned, inner)):
        return False
    if node.reduces is None:
        per_row = group.reduced is not None and size_of(op.result) == group.rows
        return group.has_rows and (op.result.shape == group.shape or per_row)
    if node.reduces[0] != group.shape or group.reduced not in (None, node.reduces[1]):
        return False
    # Reductions of columns gain only from reading their inputs together.
    return _Group(*node.reduces).has_rows or (group.reduced is not None and not inner)


def _aligned(reads: Reads | None) -> bool:
    """Whether each row reads only its own row."""
    keeps_rows = (hlo.BroadcastInDim, hlo.Reshape, hlo.Reduce)
    return reads is not None and all(form.kind in keeps_rows for path in reads for form in path)
