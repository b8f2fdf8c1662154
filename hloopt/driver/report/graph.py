"""The data flow between a StableHLO program's kernels: its fusions, and the ops left alone."""

from collections import Counter
from typing import NamedTuple

from hloopt.analysis.cost import flops
from hloopt.analysis.symbols import symbol_table
from hloopt.core.attribute_names import FUSION
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.schedule.fusion.summaries import FusionKind


class GraphNode(NamedTuple):
    name: str
    kind: str
    """A kind of fusion, "op" or "control"."""
    function: str
    ops: dict[str, int]
    """How many it holds of each op, those with the most arithmetic first."""
    types: list[str]
    flops: int
    inputs: list[int]
    """The positions of earlier nodes."""


def graph_of(module: Module) -> list[GraphNode]:
    """Arguments and constants are left out. A loop or branch feeds the nodes inside it."""
    symbols = symbol_table(module)
    nodes: list[GraphNode] = []
    makers: dict[Value, int] = {}

    def visit(block: Block, function: str) -> None:
        for op in block.contents()[:-1]:
            if op.is_constant:
                continue
            inputs = sorted({makers[value] for value in op.args if value in makers})
            name, kind, ops = _described(op, symbols)
            counts = Counter(map(_short_name, sorted(ops, key=flops, reverse=True)))
            types = [spell(result.type) for result in op.results]
            makers.update(dict.fromkeys(op.results, position := len(nodes)))
            nodes.append(
                GraphNode(name, kind, function, counts, types, sum(map(flops, ops)), inputs)
            )
            for inner in [b for region in op.regions for b in region] if kind == "control" else ():
                makers.update(dict.fromkeys(inner.args, position))
                visit(inner, function)

    for function in module.block:
        if isinstance(function, func.Func) and FUSION not in function.attributes:
            for block in function.regions[0]:
                visit(block, function.sym_name)
    return nodes


def _short_name(op: Op) -> str:
    return op.name.removeprefix("stablehlo.")


def _described(op: Op, symbols: dict[str, Op]) -> tuple[str, str, list[Op]]:
    """Its name, its kind, and the ops that it stands for."""
    if not isinstance(op, func.Call):
        kind = FusionKind.CONTRACTION.value if isinstance(op, hlo.Contraction) else "op"
        return _short_name(op), "control" if isinstance(op, hlo.ControlFlow) else kind, [op]
    callee = symbols.get(op.callee)
    if callee is None or FUSION not in callee.attributes or not callee.descendants():
        return f"@{op.callee}", "control", [op]
    body = [inner for inner in callee.block.contents()[:-1] if not inner.is_constant]
    return f"@{op.callee}", str(getattr(callee.attributes[FUSION], "data", "loop")), body
