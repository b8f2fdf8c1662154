"""Gathering what the page shows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from hloopt.analysis import remarks
from hloopt.analysis.remarks import Remark
from hloopt.analysis.stages import stage_of
from hloopt.dialects.builtin import Module
from hloopt.driver.explain import place_of
from hloopt.driver.measure import Statistics
from hloopt.driver.observer import Outcome
from hloopt.driver.report.graph import GraphNode, graph_of
from hloopt.driver.report.page import packed, page
from hloopt.formats.text import write
from hloopt.pipeline.plan import Call, Plan
from hloopt.pipeline.specs import Bundle
from hloopt.pipeline.stages import Stage

LARGE = 5000
"""With more ops in the input, the IR is kept only after the outer steps."""
_OUTER_DEPTH = 2
_CONSTANT_ELEMENTS = 16
_PLACES = 20


class Report(Statistics):
    """Once the passes have run, it gives the page to `save`."""

    def __init__(self, save: Callable[[str], None]) -> None:
        super().__init__()
        self._save = save
        self._bundles: list[str] = []
        self._steps: list[dict[str, Any]] = []
        self._is_unseen = True
        """Whether the IR has changed since it was last kept."""
        self._remarks: dict[tuple[str, str, tuple[str, ...]], list[Remark]] = defaultdict(list)
        self._graph: list[GraphNode] = []

    def start(self, plan: Plan, module: Module) -> None:
        super().start(plan, module)
        self._record("input", module)
        self._keep_ir(module)

    def during(self, call: Call) -> AbstractContextManager[object]:
        return remarks.listen(lambda r: self._remarks[call.name, r.subject, r.wants].append(r))

    def after(self, call: Call, module: Module, outcome: Outcome) -> None:
        super().after(call, module, outcome)
        self._record(call.flag, module)
        if self.rows[0].size.ops <= LARGE or not self._bundles:
            self._keep_ir(module)

    def enter(self, bundle: Bundle, module: Module) -> None:
        self._bundles.append(bundle.name)

    def leave(self, bundle: Bundle, module: Module) -> None:
        if len(self._bundles) <= _OUTER_DEPTH:
            self._keep_ir(module)
        self._bundles.pop()

    def finish(self, module: Module) -> None:
        facts = {
            "source": module.source.name if module.source else "",
            "steps": self._steps,
            "rules": list(self._rules(module)),
            "graph": [node._asdict() for node in self._graph],
        }
        self._save(page(facts))

    def _record(self, flag: str, module: Module) -> None:
        name, size, outcome = self.rows[-1]
        step = {"name": name, "flag": flag, "bundles": self._bundles.copy()}
        self._steps.append(step | size._asdict() | outcome._asdict())
        self._is_unseen |= outcome.changed
        if outcome.changed and stage_of(module) is Stage.INPUT:
            self._graph = graph_of(module)

    def _keep_ir(self, module: Module) -> None:
        if self._is_unseen:
            latest = next(step for step in reversed(self._steps) if step["changed"])
            latest["ir"] = packed(write(module, elide_larger_than=_CONSTANT_ELEMENTS))
            self._is_unseen = False

    def _rules(self, module: Module) -> Iterator[dict[str, Any]]:
        for (name, subject, wants), group in self._remarks.items():
            if wants:  # Every run of the pass says it again.
                group = list({remark.op.origin: remark for remark in group}.values())
            best = sorted(group, key=lambda r: -r.saved.flops - r.saved.bytes)[:_PLACES]
            yield {
                "pass": name,
                "name": subject,
                "wants": wants,
                "count": len(group),
                "flops": sum(remark.saved.flops for remark in group),
                "bytes": sum(remark.saved.bytes for remark in group),
                "places": [[place_of(r.op, module), r.op.name, r.detail] for r in best],
            }
