"""The strategies as streams of trials, and how they share a check's effort.

Effort is counted in steps and not in seconds, so that a seed fixes the sequence of trials.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from pointstamp_checker.bench import Bench
from pointstamp_checker.exhaustive.helpers import available_cores
from pointstamp_checker.exhaustive.search import Resources, Search
from pointstamp_checker.options import Options
from pointstamp_checker.strategies import crashing, drilling, seeded
from pointstamp_checker.strategies.trial import Strategy, Trial
from pointstamp_checker.tally import Tally

_MEGABYTE = 1 << 20
_COST_OF_A_RUN = 10
_COST_OF_CHECKPOINTS = 3
_COST_OF_SOLVING = 200
_SHARE_OF_LOCK_STEP = 3
_GENERATED_SHARE = 24
# In the suite, the quick strategies and the small flows begin first, so that faults show soon.
_DELAY_OF_SLOW_STRATEGIES = 80
_SLOW_DELAY_PER_FLOW = 40
_SMALL_FLOW = 20
"""In steps of its fair run."""
_WEIGHT_OF_THE_SUITE = 14
"""Of its flows together, so that one more of them takes nothing from the drills."""


@dataclass(frozen=True)
class Suite:
    """Marks a check of the bundled suite, which generates flows and stops at one violation."""

    generated_workers: Sequence[int]


@dataclass
class Stream:
    bench: Bench | None
    trials: Iterator[Trial]
    share: float
    """Of the effort. So a small flow gets more schedules."""
    turn: float = 0
    """The effort that it has had, for each unit of its share."""
    search: Search | None = None

    def close(self) -> None:
        if isinstance(self.trials, Generator):
            self.trials.close()


def streams_for(
    benches: list[Bench], options: Options, suite: Suite | None, seed: int, tally: Tally
) -> list[Stream]:
    is_alone = options.strategies == {"exhaustive"} and options.schedules is None
    cores = (options.cores or available_cores()) if is_alone else 1
    resources = Resources(options.memory * _MEGABYTE, spare_cores=cores - 1)
    streams = []
    is_staggered = suite is not None and "random" in options.strategies
    weights = weights_of(benches) if is_staggered else dict.fromkeys(benches, 1.0)
    for number, (bench, weight) in enumerate(weights.items()):
        late = _DELAY_OF_SLOW_STRATEGIES + _SLOW_DELAY_PER_FLOW * number if is_staggered else 0
        for position, (name, strategy, share) in enumerate(_strategies(options, tally)):
            if name in options.strategies:
                trials = strategy(bench, Random(f"{seed} {number} {position}"))
                # A flow saves up for its first run, or every large one would begin with several.
                soon = _length(bench) / weight / _SHARE_OF_LOCK_STEP if is_staggered else 0
                turn = soon if name == "random" else late
                streams.append(Stream(bench, trials, share * weight, turn))
        if "exhaustive" in options.strategies:
            search = Search(bench, options.in_flight, options.reduction, resources)
            tally.searches.append(search)
            share = 2 if suite else 8
            streams.append(Stream(bench, search.trials(), share * weight, late, search))
    if "random" in options.strategies:
        streams += [Stream(*each) for each in drilling.streams(benches, bool(suite), seed)]
    if suite and benches and "hypothesis" in options.strategies:
        flows = _drawn_flows(benches[0], suite, Random(seed))
        streams.append(
            Stream(None, flows, _GENERATED_SHARE, _DELAY_OF_SLOW_STRATEGIES * is_staggered)
        )
    return streams


def weights_of(benches: Sequence[Bench]) -> dict[Bench, float]:
    """The longer a flow's runs, the less of the effort it gets. Short runs find more for it."""
    costs = {bench: max(_length(bench), _SMALL_FLOW) for bench in benches}
    total = sum(1 / cost for cost in costs.values())
    return {bench: _WEIGHT_OF_THE_SUITE / cost / total for bench, cost in costs.items()}


def _length(bench: Bench) -> int:
    return len(bench.baseline.steps) if bench.baseline else 0


def _strategies(options: Options, tally: Tally) -> list[tuple[str, Strategy, int]]:
    """Each with the option that names it, and its share."""
    strategies: list[tuple[str, Strategy, int]] = [
        ("random", seeded.lock_step_trials, _SHARE_OF_LOCK_STEP),
        ("random", seeded.policy_trials, 2),
        ("hypothesis", _drawn_schedules, 1),
        ("z3", partial(_solved_schedules, tally), 2),
    ]
    return strategies + ([("random", crashing.crash_trials, 8)] if options.crashes else [])


def take_turns(streams: list[Stream], running: list[Bench]) -> Iterator[Trial]:
    """The caller may take benches out of `running`, and streams out of `streams`, as this goes."""
    while live := [each for each in streams if each.bench is None or each.bench in running]:
        stream = min(live, key=lambda each: each.turn)
        trial = next(stream.trials, None)
        if trial is None:
            streams.remove(stream)
            continue
        stream.turn += _effort(trial) / stream.share
        yield trial


def _effort(trial: Trial) -> int:
    steps = len(trial.run.steps) + _COST_OF_A_RUN
    steps *= _COST_OF_CHECKPOINTS if trial.run.setting.checkpoints else 1
    return steps + trial.effort + _COST_OF_SOLVING * (trial.source == "z3")


# Hypothesis and Z3 are imported only when their turn comes, which a violation may well precede.


def _drawn_schedules(bench: Bench, random: Random) -> Iterator[Trial]:
    from pointstamp_checker.strategies import drawn

    yield from drawn.schedule_trials(bench, random)


def _drawn_flows(bench: Bench, suite: Suite, random: Random) -> Iterator[Trial]:
    from pointstamp_checker.strategies import drawn

    yield from drawn.flow_trials(bench.conditions, suite.generated_workers, random)


def _solved_schedules(tally: Tally, bench: Bench, random: Random) -> Iterator[Trial]:
    from pointstamp_checker.solver import Enumeration

    tally.enumerations.append(Enumeration(bench, random))
    yield from tally.enumerations[-1].trials()
