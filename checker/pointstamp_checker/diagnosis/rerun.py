"""Experiments: one schedule run again and again, with probes at its callbacks.

A suspect is blamed only if changing it, and nothing else, changes the run.
"""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from pointstamp_checker.bench import Bench, Conditions, Run
from pointstamp_checker.choosers import Skipping
from pointstamp_checker.diagnosis.sources import Reading, Shift, Sources
from pointstamp_checker.divergence import History, Parting, are_alike
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Disturbance
from pointstamp_checker.scenario import Inputs, Scenario
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.systems.cluster import SimulatedCluster
from pointstamp_checker.userland.interception import intercepted
from pointstamp_checker.userland.places import Place, is_ours, outwards, place_of
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan, Stage
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState, Context, KeyedState, Vertex, attach


class Cause(NamedTuple):
    kind: str
    text: str
    steps: int | None = None
    """How many steps of the run it takes to show."""


class Call(NamedTuple):
    stage: Stage
    vertex: Vertex
    context: "Tap"
    callback: str
    arguments: tuple[Any, ...]


class Probe:
    def before(self, call: Call) -> None:
        """The callback is about to run."""

    def sending(self, call: Call, record: Any, place: Place | None) -> Any:
        """The record to send in place of this one."""
        return record

    def after(self, call: Call) -> None:
        """The callback has returned."""


class Difference(NamedTuple):
    steps: int
    lines: list[str]


class Rerun:
    """Each run begins with the flow's globals as they first were, and reads the same clock."""

    def __init__(
        self, scenario: Scenario, conditions: Conditions, schedule: Schedule, most_steps: int
    ) -> None:
        self.scenario = scenario
        self.setting = schedule.setting._replace(checkpoints=None, drill=None)
        self._moves = [move for move in schedule.moves if not isinstance(move, Disturbance)]
        self._most_steps = most_steps
        self._conditions = replace(
            conditions, properties=frozenset(), make_cluster=SimulatedCluster, deadline=math.inf
        )
        self._start = time.time()
        self.sources = Sources(self._start, {})
        """Those of the latest run."""
        self.control = self.run()
        self.readings = self.sources.readings

    def run(
        self,
        *probes: Probe,
        shifts: Mapping[Reading, Shift] | None = None,
        afresh: bool = True,
        inputs: Inputs | None = None,
    ) -> Run:
        """With other `inputs`, the run is not cut short, since it may rightly be much longer."""
        if afresh:
            self.scenario.shared.restore()
        self.sources = Sources(self._start, shifts or {})
        instrument = partial(_with_probes, probes, self.sources)
        scenario = replace(self.scenario, invariants=(), keeps_records=False, instrument=instrument)
        bench = Bench(replace(scenario, inputs=inputs) if inputs else scenario, self._conditions)
        cut = None if inputs else self._most_steps
        with self.sources.installed(scenario.shared.variables):
            return bench.run(self.setting, Skipping(self._moves), False, cut)

    def is_repeatable(self) -> bool:
        return self.difference(self.run(), ("", "")) is None

    def difference(self, other: Run, titles: tuple[str, str]) -> Difference | None:
        """Where another run first differs from the one without probes."""
        runs = self.control, other
        for number, steps in enumerate(zip_longest(*(run.steps for run in runs)), 1):
            for left, right in zip_longest(*(step.events if step else [] for step in steps)):
                if left is None or right is None or not are_alike(left, right):
                    return Difference(number, self._contrast(left or right, other, titles))
        if _ending(self.control) != _ending(other):
            endings = [_ending(run) or "goes on" for run in runs]
            lines = [f"{title}, the flow {e}" for title, e in zip(titles, endings, strict=True)]
            return Difference(len(other.steps), lines)
        return None

    def _contrast(self, event: Event, other: Run, titles: tuple[str, str]) -> list[str]:
        if not (stage := getattr(event, "stage", None)):
            return [f"Only in one of the runs, on worker {event.worker}, {event}."]
        plan = self.scenario.plan(self.setting.optimise)
        here, there = (
            History(plan, r.steps).at(stage, event.worker) for r in (self.control, other)
        )
        endings = _ending(self.control), _ending(other)
        return Parting(stage, event.worker, here, there).lines(titles, endings)


def _ending(run: Run) -> str:
    if run.breach is None:
        return ""
    lines = run.breach.explanation.splitlines()
    return "fails: " + next(s for s in reversed(lines) if not s.startswith("The record was"))


def _with_probes(probes: Sequence[Probe], sources: Sources, plan: Plan) -> Plan:
    stages = dict(plan.stages)
    for name, stage in plan.stages.items():
        if stage.role is Role.VERTEX:
            stages[name] = intercepted(stage, partial(_probed, probes, sources, stage))
    return Plan(stages, plan.edges)


def _probed(
    probes: Sequence[Probe],
    sources: Sources,
    stage: Stage,
    vertex: Vertex,
    callback: str,
    arguments: tuple[Any, ...],
    proceed: Callable[[], None],
) -> None:
    context = vertex.context
    tap = context if isinstance(context, Tap) else Tap(context, probes)
    attach(vertex, tap)
    call = tap.call = Call(stage, vertex, tap, callback, arguments)
    for probe in probes:
        probe.before(call)
    sources.enter(stage.name)
    proceed()
    sources.enter(None)
    for probe in probes:
        probe.after(call)


class Tap:
    """A vertex's context, which shows the probes what is sent, and knows the keyed state."""

    call: Call

    def __init__(self, context: Context, probes: Sequence[Probe]) -> None:
        self.name, self.worker, self.workers = context.name, context.worker, context.workers
        self.tables: dict[tuple[str, Time | None], KeyedState] = {}
        self._context = context
        self._probes = probes

    def __reduce__(self) -> str:
        return "context"  # So a copy or a snapshot of the vertex stops here.

    def keyed_state(self, name: str, time: Time | None = None) -> KeyedState:
        table = self.tables[name, time] = self._context.keyed_state(name, time)
        return table

    def column_state(self, name: str, keys: Sequence[str], time: Time | None = None) -> ColumnState:
        return self._context.column_state(name, keys, time)

    def discard_state(self, time: Time) -> None:
        self.tables = {key: table for key, table in self.tables.items() if key[1] != time}
        self._context.discard_state(time)

    def send(self, port: int, record: Any, time: Time) -> None:
        self._context.send(port, self._shown([record])[0], time)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        self._context.send_batch(port, self._shown(batch) if type(batch) is list else batch, time)

    def request(self, guarantee: Time, capability: Time | None) -> None:
        self._context.request(guarantee, capability)

    def _shown(self, records: list[Any]) -> list[Any]:
        place = _place_in_callback()
        for probe in self._probes:
            records = [probe.sending(self.call, record, place) for record in records]
        return records


def _place_in_callback() -> Place | None:
    for frame in outwards(sys._getframe()):
        if frame.f_code is _probed.__code__:
            break
        if not is_ours(frame.f_code.co_filename):
            return place_of(frame)
    return None
