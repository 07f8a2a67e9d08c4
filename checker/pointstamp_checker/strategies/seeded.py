"""Random schedules from a seed, in lock step and under the production policy."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from random import Random

from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import UNFAIR_STEPS, Chooser
from pointstamp_checker.moves import Move
from pointstamp_checker.strategies.priorities import Prioritised, Starving, strand_of
from pointstamp_checker.strategies.trial import Trial, random_setting

# From less than one message, through room for two, to room for several batches of input.
BUDGETS = (1, 300, 700, 2_000, 50_000)


class Biased:
    """Gives each kind of move on each worker a weight, and now and then draws the weights anew.

    Under a uniform choice nothing stays behind for long, and most races need something that does.
    """

    def __init__(self, random: Random) -> None:
        self._random = random
        self._spread = random.choice([0, 4, 8, 16])
        self._weights: dict[object, float] = {}
        self._steps = 0

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        self._steps += 1
        if self._steps > UNFAIR_STEPS:
            return None
        if self._random.random() < 0.03:
            self._weights.clear()
        return self._random.choices(enabled, [self._weight(move) for move in enabled])[0]

    def _weight(self, move: Move) -> float:
        kind = strand_of(move)
        if kind not in self._weights:
            self._weights[kind] = 2 ** (self._spread * self._random.random())
        return self._weights[kind]


def lock_step_trials(bench: Bench, random: Random) -> Iterator[Trial]:
    for source in cycle(_CHOOSERS):
        setting = random_setting(bench.scenario, random)
        yield Trial(source, bench, bench.run(setting, _chooser(source, bench, random)))


def policy_trials(bench: Bench, random: Random) -> Iterator[Trial]:
    for source in cycle(_CHOOSERS):
        setting = random_setting(bench.scenario, random)._replace(budget=random.choice(BUDGETS))
        yield Trial("policy", bench, bench.run(setting, _chooser(source, bench, random)))


_CHOOSERS: dict[str, Callable[[Random, int], Chooser]] = {
    "random": lambda random, length: Biased(random),
    "priority": Prioritised,
    "starved": Starving,
}


def _chooser(source: str, bench: Bench, random: Random) -> Chooser:
    return _CHOOSERS[source](random, len(bench.baseline.steps) if bench.baseline else 20)
