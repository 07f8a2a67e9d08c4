"""Where two runs with different outputs part: the vertex, and what it saw in each."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pointstamp_checker.history import Notified, Published, Received, Sent, Step
from pointstamp_checker.snapshots import Records, difference
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan

Callback = Received | Notified | Sent

_EVENTS_SHOWN = 12


class History(NamedTuple):
    plan: Plan
    steps: Sequence[Step]

    def at(self, stage: str, worker: int | None = None) -> list[Callback]:
        events = (e for step in self.steps for e in step.events if isinstance(e, Callback))
        return [e for e in events if e.stage == stage and worker in (None, e.worker)]

    def published(self, output: str) -> Records:
        events = (e for step in self.steps for e in step.events if isinstance(e, Published))
        return tuple(
            (e.epoch, record) for e in events if e.output == output for record in e.records
        )


def contrast(ours: History, theirs: History, outputs: Iterable[str], workers: int) -> list[str]:
    """Lines that set the runs side by side, or none if no vertex of both plans differs."""
    stage = _first_to_differ(ours, theirs, outputs)
    if stage is None:
        return []
    worker = next(
        (w for w in range(workers) if _differ(Sent, ours.at(stage, w), theirs.at(stage, w))), 0
    )
    here, there = ours.at(stage, worker), theirs.at(stage, worker)
    return [
        f"The runs first differ at {stage}, on worker {worker}. In this run:",
        *_excerpt(here, there),
        "In the other run:",
        *_excerpt(there, here),
    ]


def _first_to_differ(ours: History, theirs: History, outputs: Iterable[str]) -> str | None:
    """Follow the difference upstream, to a vertex that made different records of the same ones.

    In a loop, or after a combiner, there may be none. Then it is the farthest that differs.
    """
    waiting = deque(
        ours.plan.outputs[output].name
        for output in sorted(outputs)
        if any(difference(ours.published(output), theirs.published(output)))
    )
    seen = set(waiting)
    farthest = None
    while waiting:
        stage = waiting.popleft()
        if stage in theirs.plan.stages and ours.plan.stages[stage].role is Role.VERTEX:
            here, there = ours.at(stage), theirs.at(stage)
            if not _differ(Sent, here, there):
                continue
            if not _differ(Received, here, there):
                return stage
            farthest = stage
        edges = ours.plan.edges.values()
        sources = {edge.source.node for edge in edges if edge.target.node == stage}
        waiting += sorted(sources - seen)
        seen |= sources
    return farthest


def _differ(kind: type[Sent] | type[Received], here: list[Callback], there: list[Callback]) -> bool:
    """Whether the records differ, whatever their order and batches."""

    def records(events: list[Callback]) -> Records:
        batches = (event for event in events if isinstance(event, kind))
        return tuple((e.port, str(e.time), record) for e in batches for record in e.records)

    return any(difference(records(here), records(there)))


def _excerpt(events: list[Callback], others: list[Callback]) -> list[str]:
    """All of a short history. Of a long one, the part from just before the runs part."""
    pairs = enumerate(zip(events, others, strict=False))
    parting = next((n for n, (a, b) in pairs if a != b), min(len(events), len(others)))
    start = max(0, min(parting - 2, len(events) - _EVENTS_SHOWN))
    end = start + _EVENTS_SHOWN
    lines = [str(event) for event in events[start:end]] or ["nothing happens there"]
    if start:
        lines.insert(0, f"({start:,} earlier, the same in both)")
    if end < len(events):
        lines.append(f"({len(events) - end:,} more)")
    return [f"    {line}" for line in lines]
