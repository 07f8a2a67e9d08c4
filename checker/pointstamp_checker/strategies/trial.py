"""What strategies yield, and the settings that they choose from."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from pointstamp_checker.bench import Bench, Run
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting


class Trial(NamedTuple):
    source: str
    """The kind of schedule, as the report's coverage names it."""
    bench: Bench
    run: Run
    solver_steps: int = 0
    """How many of its steps followed the order that a solver gave."""
    effort: int = 0
    """What it took to find the schedule, counted in steps."""


Strategy = Callable[[Bench, Random], Iterator[Trial]]


def batch_sizes(scenario: Scenario) -> list[int | None]:
    """Whole epochs, and sizes that cut a worker's share of one into a few batches."""
    longest = max((len(e) for epochs in scenario.inputs.values() for e in epochs), default=0)
    small = longest // (6 * scenario.workers) + 1
    return [None, small, small, 2 * small]


def random_setting(scenario: Scenario, random: Random) -> Setting:
    return Setting(random.random() < 0.7, random.choice(batch_sizes(scenario)))
