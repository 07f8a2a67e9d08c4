"""Where two runs with different outputs part: the vertex, and what it saw in each."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pointstamp_checker.columns import Column, side_by_side
from pointstamp_checker.history import Event, Notified, Published, Received, Sent, Step
from pointstamp_checker.snapshots import Records, difference, show
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan

Callback = Received | Notified | Sent
_Batch = Received | Sent | Published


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


class Parting(NamedTuple):
    """One vertex on one worker, in two runs."""

    stage: str
    worker: int
    here: list[Callback]
    there: list[Callback]

    @property
    def first(self) -> int:
        """The position of the first callbacks that differ."""
        pairs = enumerate(zip(self.here, self.there, strict=False))
        shorter = min(len(self.here), len(self.there))
        return next((n for n, pair in pairs if not self._is_same_row(*pair)), shorter)

    def lines(self, titles: tuple[str, str], endings: tuple[str, str] = ("", "")) -> list[str]:
        """An ending is a last row for a run, such as how it failed."""
        left, right = (
            Column(title, [*map(_row, events), *filter(None, [ending])])
            for title, events, ending in zip(titles, (self.here, self.there), endings, strict=True)
        )
        heading = f"The runs first differ at {self.stage}, on worker {self.worker}:"
        return [heading, *side_by_side(left, right, self.first)]

    @staticmethod
    def _is_same_row(left: Callback, right: Callback) -> bool:
        """The order in which records arrive may matter, but not that in which they are sent."""
        return are_alike(left, right) if isinstance(left, Sent) else left == right


def are_alike(left: Event, right: Event) -> bool:
    """Whether two events are the same, but for the order of their records and for rounding."""
    if isinstance(left, _Batch) and isinstance(right, _Batch):
        return _place(left) == _place(right) and not any(difference(left.records, right.records))
    return left == right


def _place(event: _Batch) -> object:
    if isinstance(event, Published):
        return event.worker, event.output, event.epoch
    return type(event), event.worker, event.stage, event.port, event.time


def _row(event: Callback) -> str:
    if isinstance(event, Notified):
        return f"is notified at {event.time}"
    verb = "sends" if isinstance(event, Sent) else "gets"
    port = f" on port {event.port}" if event.port else ""
    return f"{verb} {show(event.records)} at {event.time}{port}"


def parting_of(
    ours: History, theirs: History, outputs: Iterable[str], workers: int
) -> Parting | None:
    """None if no vertex of both plans differs."""
    stage = _first_to_differ(ours, theirs, outputs)
    if stage is None:
        return None
    worker = next(
        (w for w in range(workers) if differ(Sent, ours.at(stage, w), theirs.at(stage, w))), 0
    )
    return Parting(stage, worker, ours.at(stage, worker), theirs.at(stage, worker))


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
            if not differ(Sent, here, there):
                continue
            if not differ(Received, here, there):
                return stage
            farthest = stage
        edges = ours.plan.edges.values()
        sources = {edge.source.node for edge in edges if edge.target.node == stage}
        waiting += sorted(sources - seen)
        seen |= sources
    return farthest


def differ(kind: type[Sent] | type[Received], here: list[Callback], there: list[Callback]) -> bool:
    """Whether the records differ, whatever their order and batches."""

    def records(events: list[Callback]) -> Records:
        batches = (event for event in events if isinstance(event, kind))
        return tuple((e.port, str(e.time), record) for e in batches for record in e.records)

    return any(difference(records(here), records(there)))
