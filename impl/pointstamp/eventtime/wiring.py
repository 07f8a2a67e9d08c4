"""A stream of events as the builder sees it: two ordinary streams, and what is known of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pointstamp.dataflow.builder import Stateless
from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.dataflow.pacts import Broadcast
from pointstamp.dataflow.stream import Stream
from pointstamp.errors import FlowError
from pointstamp.eventtime.forms import from_branch
from pointstamp.eventtime.merging import Merge
from pointstamp.eventtime.timeline import Timeline
from pointstamp.operators.steps import Transform
from pointstamp_spec.plan import Pact
from pointstamp_spec.vertex import Vertex


@dataclass(frozen=True, eq=False)
class Wires:
    flow: Dataflow
    events: Stream[Any]
    reports: Stream[Any]
    timeline: Timeline
    inputs: frozenset[str]
    """Those that it comes from."""
    allowance: int
    """How far an event's timestamp may be behind its position."""
    columns: tuple[str, ...] | None
    """If the events travel as Arrow batches, the names of the columns that a user sees."""
    late: tuple[Stream[Any], ...]
    """What has been set aside on the way here."""
    open_columns: frozenset[str] = frozenset()
    """Those whose type may differ from batch to batch."""

    def name(self, given: str | None, default: str) -> str:
        return blueprint_of(self.flow).builder.name(given, default)

    def step(
        self, name: str, transform: Transform, columns: Sequence[str] | None = None
    ) -> "Wires":
        """Change each batch. It must keep every event's position, so the reports still hold."""
        events = self.events._step(name, Stateless(transform))
        return replace(self, events=events, columns=tuple(columns) if columns else None)

    def operate(
        self,
        name: str,
        factory: Callable[[], Vertex],
        pact: Pact | None = None,
        outputs: int = 1,
        columns: Sequence[str] | None = None,
    ) -> list["Wires"]:
        """Apply an `Operator`, to which `pact` routes the events. Returns each of its outputs."""
        events = self.events._routed(pact) if pact else self.events
        reports, *results = events._vertex(name, factory, [_to_all(self.reports)], outputs + 1)
        names = tuple(columns) if columns else None
        return [replace(self, events=each, reports=reports, columns=names) for each in results]


def merged(name: str, branches: Sequence[Wires]) -> Wires:
    """All their events. `branch_of` tells which branch each is from."""
    first = branches[0]
    first.events._check_alongside([branch.events for branch in branches], name)
    if any(branch.timeline != first.timeline for branch in branches):
        raise FlowError(f"{name!r} was given one stream whose times are dates, and one of integers")
    head, *rest = (
        branch.step(first.name(f"{name}/branch {n}", ""), partial(from_branch, n)).events
        for n, branch in enumerate(branches)
    )
    inputs = frozenset().union(*(branch.inputs for branch in branches))
    passes_idle = len(inputs) > 1
    reports, events, late = head.concat(*rest)._vertex(
        first.name(f"{name}/merge", ""),
        partial(Merge, len(branches), passes_idle),
        [_to_all(branch.reports) for branch in branches],
        outputs=3,
    )
    set_aside = [stream for branch in branches for stream in branch.late]
    if passes_idle:
        late.output(f"{name}.late")
        set_aside.append(late)
    return replace(
        first,
        events=events,
        reports=reports,
        inputs=inputs,
        allowance=max(branch.allowance for branch in branches),
        columns=first.columns if all(b.columns == first.columns for b in branches) else None,
        late=tuple(dict.fromkeys(set_aside)),
        open_columns=frozenset().union(*(branch.open_columns for branch in branches)),
    )


def _to_all(reports: Stream[Any]) -> Stream[Any]:
    return reports._routed(Broadcast())
