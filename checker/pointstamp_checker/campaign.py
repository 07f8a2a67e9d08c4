"""A whole check: the strategies share the steps on the scenarios until the budget is spent.

The seed fixes the sequence of runs. The budget only says where the sequence is cut.
"""

import math
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from pointstamp_checker.bench import Bench, Conditions, OutOfTimeError
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.mutants import planted
from pointstamp_checker.one_worker import notes_on_worker_count
from pointstamp_checker.options import Options
from pointstamp_checker.report import Report, Violation
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.shrinking import shrink
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies import crashing, drawn, seeded, solved
from pointstamp_checker.strategies.trial import Strategy, Trial
from pointstamp_checker.systems.processes import ProcessPool
from pointstamp_checker.tally import Tally

DEFAULT_SECONDS = 25.0
DEFAULT_SCHEDULES_PER_FLOW = 200

# Each strategy's share of the steps on each flow. So a small flow gets more schedules.
_SHARES: list[tuple[str, Strategy, int]] = [
    ("random", seeded.lock_step_trials, 1),
    ("random", seeded.policy_trials, 2),
    ("hypothesis", drawn.schedule_trials, 1),
    ("z3", solved.solver_trials, 1),
]
_CRASH_SHARES: list[tuple[str, Strategy, int]] = [("random", crashing.crash_trials, 4)]
_GENERATED_SHARE = 24


@dataclass
class _Stream:
    bench: Bench | None
    trials: Iterator[Trial]
    share: int
    steps: int = 0


@dataclass(frozen=True)
class Suite:
    """Marks a check of the bundled suite, which generates flows and stops at one violation."""

    generated_workers: Sequence[int]


def run_campaign(
    scenarios: list[Scenario],
    options: Options,
    suite: Suite | None = None,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Report:
    began = time.monotonic()
    seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
    seconds, most = options.seconds or math.inf, options.schedules or math.inf
    if options.seconds is None and options.schedules is None:
        seconds = DEFAULT_SECONDS
        most = math.inf if suite else DEFAULT_SCHEDULES_PER_FLOW * len(scenarios)

    with prepared(options) as conditions:
        conditions = replace(conditions, deadline=began + seconds)
        benches = [Bench(scenario, conditions) for scenario in scenarios]
        tally = Tally(benches, options.processes)
        running = [bench for bench in benches if bench.scenario.inputs]
        found: list[Counterexample] = []
        failures: dict[Bench, Counterexample] = {}
        with suppress(OutOfTimeError):
            for trial in _trials(running, options, suite, seed):
                tally.add(trial)
                on_progress(tally)
                if counterexample := _counterexample(trial):
                    if counterexample.breach.property in options.properties:
                        found.append(counterexample)
                        running[:] = [b for b in running if b is not trial.bench and not suite]
                    else:
                        # A run that fails must not hide the properties that were asked for.
                        failures.setdefault(trial.bench, counterexample)
                if tally.schedules >= most or not running:
                    break
        found = found or list(failures.values())[: 1 if suite else None]
        violations = [_conclude(each, conditions, options) for each in found]
        # The suite has expected outputs, which say more. Coming last, this disturbs no schedule.
        sound = [] if suite else [bench for bench in running if bench not in failures]
        notes = [note for bench in sound for note in notes_on_worker_count(bench)]
        report = tally.report(options.properties, violations, seed, time.monotonic() - began)
        return replace(report, notes=report.notes + notes)


@contextmanager
def prepared(options: Options) -> Iterator[Conditions]:
    """Plants the mutant, provides the processes, and silences what the flow prints in each run."""
    conditions = Conditions(
        options.properties, max_steps=options.max_steps, crashes=options.crashes
    )
    with ExitStack() as stack:
        stack.enter_context(planted(options.mutant))
        stack.enter_context(redirect_stdout(stack.enter_context(Path(os.devnull).open("w"))))
        if options.processes:
            pool = stack.enter_context(ProcessPool(options.mutant))
            conditions = replace(conditions, make_cluster=pool.cluster)
        yield conditions


def _trials(
    running: list[Bench], options: Options, suite: Suite | None, seed: int
) -> Iterator[Trial]:
    """The caller may take benches out of `running` as this goes."""
    # Without the model, an endless loop reaches its bound ten times sooner.
    for bench in list(running):
        yield Trial("fair", bench, bench.run(Setting(), no_preference, lock_step=False))
    for bench in list(running) if options.crashes else ():
        yield crashing.first_crash(bench)
    strategies = _SHARES + (_CRASH_SHARES if options.crashes else [])
    streams = [
        _Stream(bench, strategy(bench, Random(f"{seed} {strategy.__name__} {number}")), share)
        for number, bench in enumerate(running)
        for name, strategy, share in strategies
        if name in options.strategies
    ]
    if suite and running and "hypothesis" in options.strategies:
        flows = drawn.flow_trials(running[0].conditions, suite.generated_workers, Random(seed))
        streams.insert(len(strategies), _Stream(None, flows, _GENERATED_SHARE))
    while streams := [each for each in streams if each.bench is None or each.bench in running]:
        stream = min(streams, key=lambda each: each.steps / each.share)
        trial = next(stream.trials)
        stream.steps += len(trial.run.steps) + 1
        yield trial


def _counterexample(trial: Trial) -> Counterexample | None:
    run, baseline = trial.run, trial.bench.baseline
    if run.breach is None:
        return None
    return Counterexample(trial.bench.scenario, run, run.breach, run.schedule, baseline)


def _conclude(found: Counterexample, conditions: Conditions, options: Options) -> Violation:
    small = shrink(found, conditions, is_slow=options.processes)
    file = schedule_file.save(small, options)
    steps = len(small.schedule.moves)
    explanation = small.explain()
    if small.scenario.reference is None:
        explanation += "\n  The flow is no module's global, so a replay needs --flow FLOW."
    return Violation(small.breach.property, steps, str(file), small.scenario.name, explanation)
