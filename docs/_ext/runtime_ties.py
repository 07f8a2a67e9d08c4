"""Which code of the runtime performs each rule, and which mutants are planted in it.

Only the functions are listed by hand, and real runs are watched to hold the list to account. A
mutant belongs to a rule if it replaces one of those functions, or one that they were seen to call.
"""

import inspect
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from random import Random
from types import CodeType, FrameType

import exercises
import running_example

from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import Following, no_preference
from pointstamp_checker.mutants import MUTANTS
from pointstamp_checker.mutants.mutant import Mutant
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies import drilling
from pointstamp_checker.tally import PROPERTY_NAMES
from pointstamp_spec.actions import Start

_CORE = "pointstamp.worker.core:WorkerCore"
_RECOVERABLE = "pointstamp.recovery.core:RecoverableCore"
_REQUESTS = "pointstamp.worker.notifications:Requests"
_TRACKER = "pointstamp.progress.tracker:Tracker"
_ACCUMULATOR = "pointstamp.progress.accumulator:Accumulator"
_SWITCHBOARD = "pointstamp.worker.switchboard:Switchboard"
_COORDINATOR = "pointstamp.recovery.coordinator:Coordinator"
_LEDGER = "pointstamp.recovery.ledger:Ledger"
_SENDER = "pointstamp.streams.sender:Sender"
_RECEIVER = "pointstamp.streams.receiver:Receiver"
_TABLE = "pointstamp.streams.duplicates:DuplicateTable"
_PARTITIONS = "pointstamp.eventtime.partitions:Ledger"
_INJECTOR = "pointstamp.eventtime.injector:Injector"
_OPERATOR = "pointstamp.eventtime.reports:Operator"
_MERGE = "pointstamp.eventtime.merging:Merge"
_TURN = "pointstamp.eventtime.turns:Turn"
_FIRING = "pointstamp.river.firing"
_CQL = "pointstamp.river.cql"

PERFORMED_BY = {
    "start": [f"{_CORE}._start"],
    "feed": [f"{_CORE}._feed"],
    "receive": [f"{_CORE}._receive", f"{_CORE}.deliver"],
    "notify": [f"{_CORE}._notify", f"{_CORE}._find_due", f"{_REQUESTS}.__init__"],
    "flush": [f"{_CORE}._flush"],
    "learn": [f"{_CORE}._learn", f"{_TRACKER}.apply"],
    "pause": [f"{_RECOVERABLE}.take", f"{_RECOVERABLE}.deliver"],
    "snapshot": [f"{_RECOVERABLE}._snapshot", f"{_RECOVERABLE}.has_every_marker"],
    "commit": [f"{_COORDINATOR}.commit"],
    "publish": [f"{_COORDINATOR}.publish"],
    "crash": [],
    "recover": [
        "pointstamp.recovery.resuming:recover",
        f"{_RECOVERABLE}.begin",
        f"{_COORDINATOR}.recover",
    ],
    "apply": [f"{_TRACKER}.apply"],
    "propagate": [f"{_TRACKER}._propagate"],
    "announce": [f"{_SWITCHBOARD}.announce"],
    "overhear": [f"{_SWITCHBOARD}.hear"],
    "accumulate": [f"{_ACCUMULATOR}.add"],
    "dispatch": [f"{_SWITCHBOARD}.end_turn", f"{_ACCUMULATOR}.take"],
    "forward": [f"{_SWITCHBOARD}._pass_on"],
    "digest": [f"{_SWITCHBOARD}.hear"],
    "claim": [f"{_LEDGER}._claim_run"],
    "inherit": ["pointstamp.recovery.ledger:newest_manifest"],
    "takeover": [f"{_LEDGER}.claim"],
    "confirm": [f"{_LEDGER}.check_fence"],
    "upload": ["pointstamp.recovery.vault:Vault.put_new"],
    "checkpoint": [f"{_LEDGER}.commit"],
    "amend": [f"{_COORDINATOR}.amend"],
    "prune": [f"{_LEDGER}._collect"],
    "discard": [f"{_LEDGER}._collect"],
    "write": ["pointstamp.io.writing.committed_sink:CommittedSink._write"],
    "produce": [f"{_SENDER}.produce"],
    "seal": [f"{_SENDER}.outstanding", f"{_SENDER}.seal"],
    "send": [f"{_SENDER}.due"],
    "accept": [f"{_RECEIVER}.receive", f"{_TABLE}.__contains__"],
    "refilter": [f"{_TABLE}.add", f"{_TABLE}._build_filter"],
    "secure": [f"{_RECEIVER}.applied", f"{_RECEIVER}.secure"],
    "acknowledge": [f"{_RECEIVER}.take_acknowledgement"],
    "forget": [f"{_SENDER}.hear", f"{_SENDER}.release"],
    "vouch": [f"{_SENDER}.safe"],
    "promise": [f"{_SENDER}.due"],
    "collect": [f"{_RECEIVER}.hear", f"{_TABLE}.collect"],
    "lose": [],
    "mislay": [],
    "relapse": [f"{_SENDER}.__init__"],
    "revert": [f"{_RECEIVER}.__init__"],
    "join": [f"{_PARTITIONS}._advance"],
    "read": [f"{_INJECTOR}._positions", f"{_PARTITIONS}._hear_peaks"],
    "excuse": [f"{_INJECTOR}._positions"],
    "divert": [f"{_INJECTOR}.close"],
    "declare": [f"{_PARTITIONS}._hear_mark"],
    "rest": [f"{_PARTITIONS}._advance"],
    "wake": [f"{_PARTITIONS}._advance"],
    "end": [f"{_PARTITIONS}._advance"],
    "release": [f"{_PARTITIONS}._release"],
    "finish": [f"{_PARTITIONS}._release"],
    "gather": ["pointstamp.eventtime.reports:EpochVertex.on_batch", f"{_MERGE}.close"],
    "advance": ["pointstamp.eventtime.reports:combined"],
    "merge": [f"{_MERGE}._low"],
    "linger": [f"{_MERGE}._low"],
    "process": ["pointstamp.eventtime.keyed:_release", f"{_TURN}._handle"],
    "absorb": ["pointstamp.eventtime.keyed:KeyedOperator.advance", f"{_MERGE}.close"],
    "fire": [f"{_TURN}._fire_timers"],
    "resume": [f"{_TURN}._fire_alarms"],
    "schedule": [f"{_TURN}.set_timer"],
    "cancel": ["pointstamp.eventtime.timers:Timers.cancel"],
    "hold": [f"{_TURN}.set_alarm"],
    "emit": [f"{_TURN}.produce"],
    "report": [f"{_OPERATOR}.close"],
    "invoke": [f"{_FIRING}:_fire"],
    "dequeue": [f"{_FIRING}:Machine._drain"],
    "lock": [],
    "operate": [f"{_FIRING}:_fire"],
    "unlock": [],
    "enqueue": ["pointstamp.river.stations:Station.send"],
    "arrive": [f"{_CQL}.feeding:Cut.on_batch"],
    "tick": [f"{_CQL}.feeding:Cut.on_notify"],
    "slide": [f"{_CQL}.operators.windows:range_window"],
    "istream": [f"{_CQL}.operators.streams:istream"],
}
"""A crash, or a loss on a channel, is no code's doing. Nor is a lock: its class is one vertex."""

# None of these has event time, whose operators would claim the worker's mutants.
_DRILLS = "moving-life", "life", "editing", "store"
"""The first few are those that use checkpoints most."""


class StaleTieError(Exception):
    """The list of functions no longer fits the rules or the runtime."""


@dataclass
class Sightings:
    """Watches calls, as the function of `sys.setprofile`."""

    rules_of: dict[CodeType, list[str]]
    patched: set[CodeType]
    ran: set[CodeType] = field(default_factory=set)
    beneath: defaultdict[CodeType, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a function that a mutant replaces, the rules of its nearest listed callers."""

    def __call__(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            self.ran.add(frame.f_code)
            if frame.f_code in self.patched:
                listed = (self.rules_of[code] for code in _stack(frame) if code in self.rules_of)
                self.beneath[frame.f_code].update(next(listed, ()))


def functions_of(rule: str) -> list[CodeType]:
    """Raises `StaleTieError` unless each exists, and has been seen to run."""
    if rule not in PERFORMED_BY:
        raise StaleTieError(f"runtime_ties.py does not say what performs the rule {rule!r}")
    for name in PERFORMED_BY[rule]:
        if code_of(name) not in _sightings().ran:
            raise StaleTieError(f"{name} is said to perform {rule}, but was never called")
    return [code_of(name) for name in PERFORMED_BY[rule]]


def mutants_of(rule: str) -> list[Mutant]:
    return [each for each in MUTANTS.values() if rule in _sightings().beneath[_replaced_by(each)]]


def code_of(name: str) -> CodeType:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        raise StaleTieError(f"the runtime has no {name}") from None
    code: CodeType = inspect.unwrap(getattr(found, "fget", found)).__code__
    return code


def _replaced_by(mutant: Mutant) -> CodeType:
    return code_of(f"{mutant.owner}{'.' if ':' in mutant.owner else ':'}{mutant.attribute}")


@cache
def _sightings() -> Sightings:
    rules_of = defaultdict(list)
    for rule, names in PERFORMED_BY.items():
        for name in names:
            rules_of[code_of(name)].append(rule)
    sightings = Sightings(rules_of, set(map(_replaced_by, MUTANTS.values())))
    previous = sys.getprofile()
    sys.setprofile(sightings)
    try:
        _exercise_the_runtime()
        # Operators call the worker's code, but its mutants are none of theirs.
        sightings.patched.clear()
        exercises.keep_event_time()
        of_river = (each for each in MUTANTS.values() if each.owner.startswith("pointstamp.river"))
        sightings.patched.update(map(_replaced_by, of_river))
        exercises.answer_a_query()
    finally:
        sys.setprofile(previous)
    return sightings


def _exercise_the_runtime() -> None:
    """The running example with its crash, a few drills, a delivery and two nodes."""
    conditions = Conditions(frozenset(PROPERTY_NAMES), crashes=1)
    bench = Bench(running_example.scenario(), conditions)
    moves = [each for each in running_example.schedules()["recovery"] if type(each) is not Start]
    bench.run(Setting(), no_preference, lock_step=False)
    bench.run(Setting(checkpoints="log"), Following(moves), lock_step=False)
    for name, builds, _ in drilling.BUNDLED:
        if name in _DRILLS:
            own = [Bench(drilling.scenario_of(build, 2), conditions) for build in builds]
            list(islice(drilling.trials(name, own, Random(f"0 {name}")), 2))
    exercises.deliver_a_production()
    exercises.cross_nodes()


def _stack(frame: FrameType | None) -> Iterator[CodeType]:
    while frame is not None:
        yield frame.f_code
        frame = frame.f_back
