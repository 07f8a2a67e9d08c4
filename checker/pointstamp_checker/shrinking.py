"""Shrinking a counterexample: a simpler flow, fewer workers and records, and fewer steps.

A candidate is kept if it shows the same fault. In the bundled suite, whose flows are known to be
right, any breach shows the runtime's fault, and the model often shows it soonest. The work is
bounded in steps and not in seconds, so that a seed fixes the result.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from random import Random

from pointstamp_checker import suite
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import UNFAIR_STEPS, Chooser, Following, Skipping, flush_late
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.drills import DRILLS, keeper
from pointstamp_checker.exhaustive.search import Resources, Search
from pointstamp_checker.monitors.determinism import DIFFERENT
from pointstamp_checker.monitors.termination import ENDLESS
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.single_actions import actions_in
from pointstamp_checker.strategies import drilling
from pointstamp_checker.strategies.crashing import Disturbed, random_cues
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.suite import generated
from pointstamp_spec.properties import CONFORMANCE, DETERMINISM, LOW_WATERMARK

_WORK = 30_000
_COST_OF_A_SLOW_STEP = 5
_COST_OF_A_RUN = 10
_FRESH_SCHEDULES = 12
_SHORT_PREFIX = 20
_HASTE = 30
_LONGEST_READ = 25
_SMALLEST = [("last-word", 2, [[1]]), ("running-sum", 1, [[1], [2]])]
_MEMORY = 1 << 30


def shrink(
    found: Counterexample, conditions: Conditions, is_slow: bool, is_bundled: bool = False
) -> Counterexample:
    """`is_slow` says that steps are taken in other processes."""
    conditions = replace(conditions, deadline=math.inf)
    if is_bundled and found.breach.property == LOW_WATERMARK.name:
        found = next(_in_the_drill_of_reports(found, conditions), found)
    shrinker = _Shrinker(found, conditions, is_slow, is_bundled)
    if found.breach.fault == ENDLESS:
        return shrinker.prefix_of_endless_run()
    shrinker.shrink()
    best = shrinker.best
    is_too_long = is_bundled and len(best.schedule.moves) > _LONGEST_READ
    may_show_there = best.breach.property != LOW_WATERMARK.name
    for other in _in_the_smallest_flows(best, conditions) if is_too_long and may_show_there else ():
        shrinker = _Shrinker(other, conditions, is_slow, is_bundled)
        shrinker.shrink()
        best = min(best, shrinker.best, key=lambda each: len(each.schedule.moves))
        if len(best.schedule.moves) <= _LONGEST_READ:
            break
    return best


def _in_the_smallest_flows(
    found: Counterexample, conditions: Conditions
) -> Iterator[Counterexample]:
    """A fault of the runtime may well show on a record or two, where all can be tried."""
    conditions = replace(conditions, crashes=int(bool(found.schedule.setting.checkpoints)))
    for name, workers, epochs in _SMALLEST:
        scenario = next(each for each in suite.bundled(workers) if each.name == name)
        bench = Bench(scenario.with_inputs({"numbers": epochs}), conditions)
        search = Search(bench, in_flight=1, reduces=True, resources=Resources(_MEMORY))
        run = list(search.trials())[-1].run
        if run.breach and run.breach.property in conditions.properties:
            yield Counterexample(bench.scenario, run, run.breach, run.schedule, bench.baseline)


def _in_the_drill_of_reports(
    found: Counterexample, conditions: Conditions
) -> Iterator[Counterexample]:
    """In a flow, each epoch takes a round of reports through each operator on each worker."""
    bench = Bench(drilling.scenario_of(keeper.keeper, found.scenario.workers), conditions)
    for trial in islice(drilling.trials("reports", [bench], Random(0)), _FRESH_SCHEDULES):
        if trial.run.breach:
            yield Counterexample(bench.scenario, trial.run, trial.run.breach, trial.run.schedule)


class _Shrinker:
    def __init__(
        self, found: Counterexample, conditions: Conditions, is_slow: bool, is_bundled: bool
    ) -> None:
        self._is_bundled = is_bundled
        self.best = found
        self._conditions = conditions
        self._lock_step = is_bundled or found.breach.property == CONFORMANCE.name
        self._step_cost = _COST_OF_A_SLOW_STEP if is_slow else 1
        self._work_left = _WORK
        self._random = Random(0)

    def shrink(self) -> None:
        self.leave_the_scheduler()
        self.drop_moves(smallest=4)
        while self.simplify_scenario():
            pass
        while self.drop_moves(smallest=1):
            pass

    def leave_the_scheduler(self) -> None:
        """Prefer single actions to its turns, since the model can follow and draw only those."""
        setting = self.best.schedule.setting
        if self._is_bundled or setting.budget is None:
            return
        bench = self._bench(self.best.scenario)
        actions = actions_in(self.best.scenario, self.best.schedule)
        plainest, alike = Setting(checkpoints=setting.checkpoints), setting._replace(budget=None)
        settings = list(dict.fromkeys([plainest, alike]))
        attempts: list[tuple[Setting, Chooser]] = [(each, Skipping(actions)) for each in settings]
        attempts += [(each, choose) for each in settings for choose in self._fresh_choosers()]
        for each, choose in attempts:
            has_work_left = self._work_left > _WORK * 2 // 3
            if not bench or not has_work_left or self._attempt(bench, choose, setting=each):
                return

    def prefix_of_endless_run(self) -> Counterexample:
        """The first few moves, if the fair finish is endless from there too."""
        schedule = self.best.schedule
        if schedule.cycle:
            return self.best
        bench = Bench(self.best.scenario, self._conditions)
        short = schedule._replace(moves=schedule.moves[:_SHORT_PREFIX])
        if len(schedule.moves) > _SHORT_PREFIX and self._attempt(bench, Following(short.moves)):
            return replace(self.best, schedule=short)
        return replace(self.best, schedule=schedule._replace(moves=schedule.moves[:UNFAIR_STEPS]))

    def simplify_scenario(self) -> bool:
        """Records move to other workers as some go, so fresh schedules are tried too."""
        moves = self.best.schedule.moves
        for scenario in _simpler_scenarios(self.best):
            if self._work_left < _WORK // 2:
                break
            bench = self._bench(scenario)
            choosers: list[Chooser] = [Skipping(moves), *self._fresh_choosers()]
            if bench and any(self._attempt(bench, each, len(moves) * 3 // 2) for each in choosers):
                return True
        return False

    def drop_moves(self, smallest: int) -> bool:
        """Try fresh schedules, then leave out runs of moves, down to length `smallest`."""
        before = len(self.best.schedule.moves)
        bench = self._bench(self.best.scenario)
        for choose in self._fresh_choosers():
            if bench and self.best.schedule.moves and self._work_left > 0:
                self._attempt(bench, choose, cut=len(self.best.schedule.moves) - 1)
        length = before
        while bench and length >= smallest:
            start = 0
            while start < len(moves := self.best.schedule.moves) and self._work_left > 0:
                rest = moves[:start] + moves[start + length :]
                if not self._attempt(bench, Skipping(rest), cut=len(moves) - 1):
                    start += length
            length //= 2
        return len(self.best.schedule.moves) < before

    def _fresh_choosers(self) -> list[Chooser]:
        if self.best.schedule.setting.checkpoints:
            length, workers = len(self.best.schedule.moves) // 2, self.best.scenario.workers
            plans = [random_cues(length, workers, 1, self._random) for _ in range(_FRESH_SCHEDULES)]
            return [Disturbed(cues, flush_late, hurries=True) for cues in plans]
        return [flush_late, *(Biased(self._random) for _ in range(_FRESH_SCHEDULES))]

    def _bench(self, scenario: Scenario) -> Bench | None:
        """A bench on which the baseline has run, if there is one; None if that went wrong."""
        bench = Bench(scenario, self._conditions)
        if baseline := self.best.baseline:
            run = bench.run(baseline.setting, Skipping(baseline.moves), lock_step=False)
            self._charge(len(run.steps))
            return None if run.breach else bench
        return bench

    def _attempt(
        self, bench: Bench, choose: Chooser, cut: int | None = None, setting: Setting | None = None
    ) -> bool:
        baseline = bench.baseline if self.best.baseline else None
        bench.baseline = baseline
        run = bench.run(setting or self.best.schedule.setting, choose, self._lock_step, cut)
        self._charge(len(run.steps))
        breach, wanted = run.breach, self.best.breach
        if breach is None or breach.property not in (*self._conditions.properties, wanted.property):
            return False
        is_same = (breach.property, breach.fault) == (wanted.property, wanted.fault)
        if not is_same and not (self._is_bundled and breach.fault not in (ENDLESS, DIFFERENT)):
            return False
        self.best = Counterexample(bench.scenario, run, breach, run.schedule, baseline)
        return True

    def _charge(self, steps: int) -> None:
        setting, moves, _ = self.best.schedule
        cost = (steps + _COST_OF_A_RUN) * self._step_cost
        if setting.drill:
            cost += steps * DRILLS[setting.drill].cost
        # A fault of the runtime is looked into with a debugger, and only has to be short enough.
        is_short_enough = self._is_bundled and len(moves) <= _SHORT_PREFIX
        self._work_left -= cost * (_HASTE if is_short_enough else 1)


def _simpler_scenarios(found: Counterexample) -> Iterator[Scenario]:
    scenario = found.scenario
    # Each worker adds steps to every checkpoint. The right output may depend on their number.
    is_about_output = found.breach.property == DETERMINISM.name
    has_costly_workers = (
        found.schedule.setting.checkpoints or found.breach.property == LOW_WATERMARK.name
    )
    if has_costly_workers and scenario.workers > 1 and not is_about_output:
        yield replace(scenario, workers=scenario.workers - 1, expected=None, oracle=None)
    elif scenario.has_event_time and scenario.workers > 1 and scenario.oracle:
        yield replace(scenario, workers=scenario.workers - 1)
    yield from generated.simpler(scenario)
    for name, epochs in scenario.inputs.items():
        if scenario.has_event_time and len(epochs) > 1:
            yield scenario.with_inputs({**scenario.inputs, name: [list(chain(*epochs))]})
        for fewer in _fewer_records(epochs):
            yield scenario.with_inputs({**scenario.inputs, name: fewer})


def _fewer_records(epochs: list[list[object]]) -> Iterator[list[list[object]]]:
    if len(epochs) > 1:
        yield epochs[: len(epochs) // 2]
        yield from (epochs[:e] + epochs[e + 1 :] for e in reversed(range(len(epochs))))
    for e, records in enumerate(epochs):
        length = len(records)
        while length:
            for start in reversed(range(0, len(records), length)):
                rest = records[:start] + records[start + length :]
                yield [*epochs[:e], rest, *epochs[e + 1 :]]
            length //= 2
