"""The exhaustive search of one scenario, as a stream of trials.

The search only detects. Each trial is a plain run on the bench, of the way to where the walk then
is; so a violation is always confirmed, and explained, by code that remembers nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from pointstamp.support.wording import counted
from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import UNFAIR_STEPS, Following
from pointstamp_checker.exhaustive.explorer import Ending, Explorer, Findings
from pointstamp_checker.exhaustive.helpers import Helpers, SharedKeys
from pointstamp_checker.exhaustive.space import Bounds, Space
from pointstamp_checker.moves import Move
from pointstamp_checker.strategies.trial import Trial

_STATES_BEFORE_HELP = 3_000
_TABLE_SHARE = 16
_LARGEST_TABLE = 2 << 30
# What the search does, counted in steps of a plain run, so that a seed fixes its turns.
_TRANSITIONS_PER_STEP = 8
_COST_OF_A_RUNTIME_STEP = 4
_EFFORT_PER_TRIAL = 10
"""As a multiple of the length of the run that ends it."""


@dataclass(frozen=True)
class Searched:
    """What the search of one flow covered."""

    flow: str
    is_complete: bool
    bounds: str
    states: int
    transitions: int
    """Those from the states whose every successor was explored."""
    runtime_steps: int
    """The different steps of a worker or the supervisor, in each process, that those came to."""
    depth: int
    processes: int
    stopped_because: str | None


@dataclass
class Resources:
    """What the searches of one check share."""

    memory: int
    """In bytes."""
    spare_cores: int = 0


@dataclass
class Progress:
    states: int = 0
    steps: int = 0
    taken: Counter[type[Move]] = field(default_factory=Counter)
    reached: set[str] = field(default_factory=set)
    situations: set[str] = field(default_factory=set)


class Search:
    def __init__(self, bench: Bench, in_flight: int, reduces: bool, resources: Resources) -> None:
        self.bench = bench
        self.progress = Progress()
        """All but its states and steps are filled in when it closes."""
        self.ending: Ending | None = None
        self._bounds = Bounds(in_flight, bench.conditions.crashes)
        self._reduces = reduces
        self._resources = resources
        self._explorer: Explorer | None = None
        self._helpers: Helpers[Findings] | None = None
        self._borrowed_cores = self._capacity = 0
        self._findings: list[Findings] = []

    def trials(self) -> Iterator[Trial]:
        """Ends when the search does. Close it to stop the search sooner."""
        try:
            while self.ending is None:
                yield self._trial()
        finally:
            self._close()

    def summary(self) -> Searched:
        keys = np.concatenate([np.zeros(0, np.int64), *(each.done for each in self._findings)])
        degrees = np.concatenate([np.zeros(0, np.int64), *(f.degrees for f in self._findings)])
        done, firsts = np.unique(keys, return_index=True)
        unfinished = np.array([key for f in self._findings for key in f.unfinished], np.int64)
        return Searched(
            self.bench.scenario.name,
            self.ending is Ending.COMPLETE,
            self._describe_bounds(),
            states=len(np.union1d(done, unfinished)),
            transitions=int(degrees[firsts].sum()),
            runtime_steps=sum(each.runtime_steps for each in self._findings),
            depth=max((each.deepest for each in self._findings), default=0),
            processes=len(self._findings),
            stopped_because=(self.ending or Ending.BUDGET).value or None,
        )

    def _trial(self) -> Trial:
        explorer = self._explorer = self._explorer or self._new_explorer()
        before = _effort(explorer)
        length = len(self.bench.baseline.steps) if self.bench.baseline else 1
        while self._ended(explorer) is None:
            if _effort(explorer) - before > _EFFORT_PER_TRIAL * length * (
                1 + 9 * bool(self._helpers)
            ):
                break
            self._advance(explorer)
        ended = self._ended(explorer)
        moves, cycle = (ended.moves, ended.cycle) if ended else (explorer.walk.moves(), 0)
        if ended is None or ended.ending is not Ending.FINDING:
            moves = moves[:UNFAIR_STEPS]
        run = self.bench.run(explorer.space.setting, Following(moves, cycle))
        if cycle and run.breach:
            run.lasso = run.schedule._replace(moves=moves, cycle=cycle)
        if ended:
            self._end(ended.ending, is_confirmed=run.breach is not None)
        return Trial("exhaustive", self.bench, run, effort=_effort(explorer) - before)

    def _new_explorer(self) -> Explorer:
        space = Space(self.bench, self._bounds, self._reduces)
        return Explorer(space, self.bench, self._resources.memory, None)

    def _advance(self, explorer: Explorer) -> None:
        explorer.advance()
        self.progress.states, self.progress.steps = len(explorer.walk.keys), explorer.walk.steps
        if self._helpers:
            self._findings += self._helpers.results()
            self.progress.states += self._helpers.states
            self.progress.steps += (
                self._helpers.states * explorer.walk.steps // len(explorer.walk.keys)
            )
            if self.progress.states > self._capacity:
                explorer.ending = explorer.ending or Ending.MEMORY
        elif self.progress.states > _STATES_BEFORE_HELP and self._resources.spare_cores:
            self._call_helpers(explorer)

    def _ended(self, explorer: Explorer) -> Findings | None:
        """A helper that has seen everything leaves little to do, so only this walk completes."""
        if explorer.ending:
            return explorer.findings()
        return next((f for f in self._findings if f.ending is not Ending.COMPLETE), None)

    def _end(self, ending: Ending | None, is_confirmed: bool) -> None:
        if ending is Ending.CYCLE:
            # To postpone a step all the way round a cycle would be to ignore it.
            self._close()
            self._reduces, self._findings, self.progress = False, [], Progress()
        elif ending is Ending.FINDING and not is_confirmed:
            self.ending = Ending.UNCONFIRMED
        else:
            self.ending = ending

    def _call_helpers(self, explorer: Explorer) -> None:
        count = self._borrowed_cores = self._resources.spare_cores
        self._resources.spare_cores = 0
        table_size = min(self._resources.memory // _TABLE_SHARE, _LARGEST_TABLE)
        done = explorer.walk.done = SharedKeys(table_size, explorer.walk.keys)
        self._capacity = done.capacity
        # Each process is charged for the pages of the table that it touches.
        explorer.memory = (self._resources.memory - table_size) // (count + 1) + table_size

        def work(number: int, may_go_on: Callable[[int], bool]) -> Findings:
            explorer.space.forget_counts()
            helper = Explorer(explorer.space, self.bench, explorer.memory, Random(number))
            helper.walk.done = done
            while helper.ending is None and may_go_on(len(helper.walk.keys)):
                helper.advance()
            return helper.findings()

        self._helpers = Helpers(count, work)

    def _close(self) -> None:
        if self._helpers:
            helpers, self._helpers = self._helpers, None
            self._findings += helpers.stop()
            self._resources.spare_cores += self._borrowed_cores
        if self._explorer:
            self._findings.append(self._explorer.findings())
            self._explorer = None
        for each in self._findings:
            self.progress.taken += each.taken
            self.progress.reached |= each.reached
            self.progress.situations |= each.situations

    def _describe_bounds(self) -> str:
        in_flight, crashes = self._bounds
        parts = ["simulated workers", "the optimised plan", "whole batches"]
        if in_flight:
            updates = counted(in_flight, "progress update")
            parts.append(f"at most {updates} in flight per channel")
        else:
            parts.append("unbounded channels")
        if crashes:
            some = f"{crashes} crash{'es' * (crashes > 1)}"
            parts.append(f"up to {some} between any two steps")
            parts.append(
                f"up to one checkpoint at any step before {'each' if crashes > 1 else 'it'}"
            )
            parts.append("checkpoints by snapshot, no disk fault")
        else:
            parts.append("no crash")
        if self._reduces:
            parts.append("with partial-order reduction")
        return ", ".join(parts)


def _effort(explorer: Explorer) -> int:
    runtime_steps = explorer.space.runtime.workers.steps
    return explorer.walk.steps // _TRANSITIONS_PER_STEP + runtime_steps * _COST_OF_A_RUNTIME_STEP
