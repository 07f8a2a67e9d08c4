"""Runs of a program on the real runtime, with a note of each firing.

Only the operators' functions are wrapped, so the lowering and its vertices are those that ship.
"""

import copy
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import pyarrow as pa

from pointstamp.river.lowering import lower
from pointstamp.river.program import Operator, Program
from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import Chooser
from pointstamp_checker.history import Event, Published
from pointstamp_checker.moves import Ask, Move
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.snapshots import Records, difference, records_of, snapshot
from pointstamp_checker.strategies.crashing import Disturbed
from pointstamp_checker.systems.cluster import SimulatedCluster
from pointstamp_spec.actions import SUPERVISOR, Commit, Crash
from pointstamp_spec.properties import EXACTLY_ONCE, NOTIFICATION_SAFETY, TERMINATION

Outputs = dict[tuple[str, int], list[Hashable]]
"""By output and epoch, the records in the order in which they came."""

_BATCH_SIZES = (1, None, 2)
_OF_THE_RUNTIME = frozenset(each.name for each in (EXACTLY_ONCE, NOTIFICATION_SAFETY, TERMINATION))


class Firing(NamedTuple):
    operator: Operator
    port: int
    item: Any
    read: Records


@dataclass(frozen=True)
class Recording:
    program: Program
    firings: list[Firing]
    """Without those that a crash has undone."""
    outputs: Outputs
    failure: str | None
    """Why the run did not end well, if it did not."""


def record(program: Program, bench: Bench, seed: int, crashes: bool = False) -> Recording:
    """One run on the bench's inputs, under the random schedule that the seed fixes."""
    firings: list[Firing] = []
    operators = tuple(_recorded(operator, firings) for operator in program.operators)
    flow = lower(replace(program, operators=operators))
    scenario = Scenario(bench.scenario.name, flow, bench.scenario.inputs, bench.scenario.workers)
    conditions = replace(
        bench.conditions, properties=_OF_THE_RUNTIME, make_cluster=SimulatedCluster
    )
    batch_size = _BATCH_SIZES[seed % len(_BATCH_SIZES)]
    setting = Setting(batch_size=batch_size, checkpoints="snapshot" if crashes else None)
    choose = _crashing(Random(seed), bench) if crashes else Random(seed).choice
    starts: list[int] = []

    def choose_and_note_start(enabled: Sequence[Move]) -> Move | None:
        starts.append(len(firings))
        return choose(enabled)

    run = Bench(scenario, conditions).run(setting, choose_and_note_start, lock_step=False)
    if run.breach:
        return Recording(program, [], {}, run.breach.explanation)
    events = run.survivors.events if crashes else [e for step in run.steps for e in step.events]
    surviving = set(map(id, events))
    kept: list[Firing] = []
    for step, (start, end) in zip(run.steps, pairwise([*starts, len(firings)]), strict=True):
        if not crashes or not surviving.isdisjoint(map(id, step.events)):
            kept += firings[start:end]
    return Recording(program, kept, _published(events), None)


def _crashing(random: Random, bench: Bench) -> Chooser:
    """A checkpoint early in the run, and a crash that undoes some of what follows."""
    assert bench.baseline
    third = len(bench.baseline.steps) // 3 + 1
    before, after = random.randint(1, third), random.randint(1, third)
    return Disturbed([before, Ask(), Commit, after, Crash(SUPERVISOR)], random.choice, hurries=True)


def _published(events: Sequence[Event]) -> Outputs:
    outputs: Outputs = defaultdict(list)
    for event in events:
        if isinstance(event, Published):
            outputs[event.output, event.epoch] += event.records
    return dict(outputs)


def picture(value: Any) -> Hashable:
    """A snapshot, in which an Arrow batch is its rows."""
    return records_of(value) if isinstance(value, pa.RecordBatch) else snapshot(value)


def are_alike(left: Sequence[Hashable], right: Sequence[Hashable]) -> bool:
    """Whether they are equal in order, but for the rounding of floats."""
    return not any(difference([tuple(left)], [tuple(right)]))


def _recorded(operator: Operator, firings: list[Firing]) -> Operator:
    def function(item: Any, port: int, *read: Any) -> Sequence[Any]:
        firings.append(Firing(operator, port, copy.deepcopy(item), tuple(map(picture, read))))
        return operator.function(item, port, *read)

    return replace(operator, function=function)
