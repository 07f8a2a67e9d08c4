"""A whole check: the strategies take turns on the scenarios until the budget is spent.

The seed fixes the sequence of their runs, and the budget says where it is cut. In the suite, a
small budget also brings forward the runs without which the check would be inconclusive.
"""

import math
import os
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pointstamp.support.garbage import seldom_collecting
from pointstamp_checker.bench import Bench, Conditions, OutOfTimeError
from pointstamp_checker.choosers import flush_late, no_preference
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis import audit, audit_river, can_shrink, diagnose
from pointstamp_checker.goals import pursue_goals
from pointstamp_checker.mutants import planted
from pointstamp_checker.one_worker import notes_on_worker_count
from pointstamp_checker.options import Options
from pointstamp_checker.report import Report, Violation
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.shrinking import shrink
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies import crashing
from pointstamp_checker.strategies.trial import Trial
from pointstamp_checker.streams import Stream, Suite, streams_for, take_turns
from pointstamp_checker.systems.processes import ProcessPool
from pointstamp_checker.tally import Tally

__all__ = ["Suite", "prepared", "run_campaign"]

DEFAULT_SECONDS = 25.0
DEFAULT_SECONDS_TO_EXHAUST = 60.0
DEFAULT_SCHEDULES_PER_FLOW = 200
DEFAULT_STATES_PER_FLOW = 10_000
_OPENING_TURNS = 200
_TURNS_BEFORE_AUDITS = 60
_OPENING_SHARE_OF_THE_TIME = 0.15
"""Of what is left, for each of the opening's two parts."""
_RIVER_SHARE_OF_THE_TIME = 0.25


def run_campaign(
    scenarios: list[Scenario],
    options: Options,
    suite: Suite | None = None,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Report:
    with prepared(options) as conditions:
        campaign = _Campaign(scenarios, options, suite, conditions)
        report = campaign.run(on_progress)
    if not report.violations:
        return report
    # The explorer is built on this module, and plants the mutant itself.
    from pointstamp_checker.explorer.page.failures import with_replays

    return with_replays(report, campaign.concluded, options)


@contextmanager
def prepared(options: Options) -> Iterator[Conditions]:
    """Plants the mutant, provides the processes, and silences what the flow prints in each run."""
    conditions = Conditions(
        options.properties, max_steps=options.max_steps, crashes=options.crashes
    )
    with ExitStack() as stack:
        stack.enter_context(planted(options.mutant))
        # Runs make little garbage, and to look for it as often as usual takes a sixth of the time.
        stack.enter_context(seldom_collecting())
        stack.enter_context(redirect_stdout(stack.enter_context(Path(os.devnull).open("w"))))
        if options.processes:
            pool = stack.enter_context(ProcessPool(options.mutant))
            conditions = replace(conditions, make_cluster=pool.cluster)
        yield conditions


class _Campaign:
    def __init__(
        self, scenarios: list[Scenario], options: Options, suite: Suite | None, setup: Conditions
    ) -> None:
        self._options = options
        self._suite = suite
        self._conditions = setup
        self._benches = [Bench(scenario, setup) for scenario in scenarios]
        self._running = [bench for bench in self._benches if bench.scenario.inputs]
        seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
        self._tally = Tally(self._benches, options, seed)
        self._found: list[Counterexample] = []
        self.concluded: list[Counterexample] = []
        """One for each of the report's violations."""
        self._failures: dict[Bench, Counterexample] = {}
        """Breaches of properties that were not asked for, which must not hide those that were."""
        self._has_no_limit = options.seconds is None and options.schedules is None
        self._only_exhausts = options.strategies == {"exhaustive"}

    def run(self, on_progress: Callable[[Tally], None]) -> Report:
        tally, suite = self._tally, self._suite
        with suppress(OutOfTimeError), closing(self._trials()) as trials:
            for trial in trials:
                tally.add(trial)
                on_progress(tally)
                self._judge(trial)
                if tally.schedules >= (self._options.schedules or math.inf) or not self._running:
                    break
        found = self._found or list(self._failures.values())[: 1 if suite else None]
        violations = [self._conclude(each) for each in found]
        # The suite has expected outputs, which say more. Coming last, this disturbs no schedule.
        sound = [] if suite else [bench for bench in self._running if bench not in self._failures]
        notes = [note for bench in sound for note in notes_on_worker_count(bench)]
        return tally.report(violations, notes)

    def _trials(self) -> Generator[Trial, None, None]:
        options, running, tally = self._options, self._running, self._tally
        self._start_clock()
        # Without the model, an endless loop reaches its bound several times sooner.
        with self._unhurried():
            for bench in list(running):
                yield Trial("fair", bench, bench.run(Setting(), no_preference, lock_step=False))
        if not self._suite:
            began = time.monotonic()
            self._audit()
            self._audit_river_further(time.monotonic() - began)
        if options.goals:
            yield from pursue_goals(running, options, bool(self._suite), tally.goals)
            if options.seconds is None:
                self._start_clock()

        streams = streams_for(running, options, self._suite, tally.seed, tally)
        turns = take_turns(streams, running)
        with ExitStack() as stack:
            for stream in streams:
                stack.callback(stream.close)
            if self._suite:
                yield from self._open(turns, _TURNS_BEFORE_AUDITS)
                with self._unhurried():
                    self._audit()
                yield from self._open(turns, _OPENING_TURNS - _TURNS_BEFORE_AUDITS)
            with self._unhurried():
                yield from self._reach_premises()
            for trial in turns:
                yield trial
                if self._has_no_limit and not self._suite and not self._only_exhausts:
                    self._wind_down(streams)

    def _audit(self) -> None:
        for bench in list(self._running):
            if bench in self._running and (found := audit(bench, trusts_flow=bool(self._suite))):
                self._note(bench, found)

    def _audit_river_further(self, seconds_so_far: float) -> None:
        """A brief audit has reached the premises, so this one may be cut short."""
        now, deadline = time.monotonic(), self._conditions.deadline
        share = (deadline - now) * _RIVER_SHARE_OF_THE_TIME
        if share < seconds_so_far:
            return  # It would only repeat the brief one.
        self._set_deadline(now + share)
        with suppress(OutOfTimeError):
            for bench in list(self._running):
                if found := audit_river(bench):
                    self._note(bench, found)
        self._set_deadline(deadline)

    def _open(self, turns: Iterator[Trial], most: int) -> Iterator[Trial]:
        """Most faults show in a few small runs, long before each large flow has had one."""
        schedules = self._options.schedules or math.inf
        to_spare = schedules - self._tally.schedules - len(self._running)
        now = time.monotonic()
        end = now + (self._conditions.deadline - now) * _OPENING_SHARE_OF_THE_TIME
        with suppress(OutOfTimeError):
            for trial in islice(turns, int(max(0, min(to_spare, most)))):
                yield trial
                if time.monotonic() > end:
                    return

    @contextmanager
    def _unhurried(self) -> Iterator[None]:
        """A slow machine makes the bare check late, and not inconclusive."""
        deadline = self._conditions.deadline
        if self._suite and self._has_no_limit:
            self._set_deadline(math.inf)
        yield
        self._set_deadline(deadline)

    def _reach_premises(self) -> Iterator[Trial]:
        """One run of each flow that is made to count, so that a short check is not inconclusive."""
        for bench in list(self._running):
            if self._options.crashes:
                yield crashing.first_crash(bench)
            elif self._suite:
                yield Trial("fair", bench, bench.run(Setting(), flush_late))

    def _start_clock(self) -> None:
        default = DEFAULT_SECONDS_TO_EXHAUST if self._only_exhausts else DEFAULT_SECONDS
        seconds = self._options.seconds or (default if self._has_no_limit else math.inf)
        self._set_deadline(time.monotonic() + seconds)

    def _set_deadline(self, deadline: float) -> None:
        self._conditions = replace(self._conditions, deadline=deadline)
        for bench in self._benches:
            bench.conditions = self._conditions

    def _wind_down(self, streams: list[Stream]) -> None:
        """Once there have been enough schedules, only the searches that are still small go on."""
        if self._tally.schedules >= DEFAULT_SCHEDULES_PER_FLOW * len(self._benches):
            streams[:] = [
                each
                for each in streams
                if each.search and each.search.progress.states < DEFAULT_STATES_PER_FLOW
            ]

    def _judge(self, trial: Trial) -> None:
        run, bench = trial.run, trial.bench
        if run.breach is not None:
            schedule = run.lasso or run.schedule
            self._note(
                bench, Counterexample(bench.scenario, run, run.breach, schedule, bench.baseline)
            )

    def _note(self, bench: Bench, found: Counterexample) -> None:
        is_asked_for = found.breach.property in self._tally.selected
        if is_asked_for:
            self._found.append(found)
        else:
            self._failures.setdefault(bench, found)
        # To meet a stuck callback again would only waste as much time again.
        if is_asked_for or not can_shrink(found.breach):
            self._running[:] = [b for b in self._running if b is not bench and not self._suite]

    def _conclude(self, found: Counterexample) -> Violation:
        conditions, options = replace(self._conditions, deadline=math.inf), self._options
        if can_shrink(found.breach):
            found = shrink(found, conditions, options.processes, is_bundled=bool(self._suite))
        if not self._suite and not options.mutant:
            found = diagnose(found, conditions)
        self.concluded.append(found)
        file = schedule_file.save(found, options)
        explanation = found.explain()
        if found.scenario.reference is None:
            explanation += "\n  The flow is no module's global, so a replay needs --flow FLOW."
        steps = len(found.schedule.moves)
        return Violation(found.breach.property, steps, str(file), found.scenario.name, explanation)
