"""Schedules, graphs and inputs that Hypothesis draws.

Hypothesis only draws here. The runs happen outside it, so that the checker keeps the budget, and
shrinks what any strategy finds in the same way. Every integer stays below 100: Hypothesis mixes
larger constants from the loaded modules into its draws, and a seed would then not fix them.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from random import Random
from typing import Any, TypeVar

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st

from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import UNFAIR_STEPS
from pointstamp_checker.moves import Move
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.seeded import BUDGETS
from pointstamp_checker.strategies.trial import Trial, batch_sizes
from pointstamp_checker.suite import generated
from pointstamp_checker.suite.recipes import PLAIN_OPERATORS, Recipe, growth

Drawn = TypeVar("Drawn")

_DRAWS_AT_A_TIME = 40
_MOST_GROWTH = 12

patterns = st.lists(st.integers(0, 59), min_size=1, max_size=60)
epochs = st.lists(st.lists(st.integers(0, 9), max_size=3), min_size=1, max_size=3).filter(any)


class Patterned:
    """Reads each number of a repeating pattern as a position among the enabled moves."""

    def __init__(self, pattern: Sequence[int]) -> None:
        self._positions = islice(cycle(pattern), UNFAIR_STEPS)

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        position = next(self._positions, None)
        return None if position is None else enabled[position % len(enabled)]


def recipes(depth: int = 0, room: int = 3) -> st.SearchStrategy[Recipe]:
    """Chains of operators inside `depth` loops, with `room` more levels of loops and forks."""
    kinds = [kind for kind in PLAIN_OPERATORS if depth or kind != "drain"]
    operators: list[st.SearchStrategy[Any]] = [st.tuples(st.sampled_from(kinds))]
    if room:
        operators.append(st.tuples(st.just("loop"), recipes(depth + 1, room - 1)))
    if room > 1:
        operators.append(st.tuples(st.just("fork"), recipes(depth, room - 2)))
    return st.lists(st.one_of(operators), min_size=1, max_size=3 if room == 3 else 2)


def schedule_trials(bench: Bench, random: Random) -> Iterator[Trial]:
    settings = _settings(batch_sizes(bench.scenario))
    for setting, pattern in _draws(st.tuples(settings, patterns), random):
        yield Trial("hypothesis", bench, bench.run(setting, Patterned(pattern)))


def flow_trials(conditions: Conditions, workers: Sequence[int], random: Random) -> Iterator[Trial]:
    """Each generated flow runs once in lock step, and once under the production policy."""
    shapes = st.tuples(recipes(), st.sampled_from(workers))
    shapes = shapes.filter(lambda shape: growth(*shape) <= _MOST_GROWTH)
    settings = _settings([None, 1])
    cases = st.tuples(shapes, epochs, settings, st.sampled_from(BUDGETS), patterns)
    for (recipe, count), numbers, setting, budget, pattern in _draws(cases, random):
        scenario = generated.scenario(recipe, count, {"numbers": numbers})
        bench = Bench(scenario, conditions)
        for each in (setting, setting._replace(budget=budget)):
            yield Trial("generated", bench, bench.run(each, Patterned(pattern)))


def _settings(sizes: list[int | None]) -> st.SearchStrategy[Setting]:
    return st.tuples(st.booleans(), st.sampled_from(sizes)).map(lambda drawn: Setting(*drawn))


def _draws(strategy: st.SearchStrategy[Drawn], random: Random) -> Iterator[Drawn]:
    while True:
        # The first draw is always the simplest, whatever the seed.
        drawn = _draw_some(strategy, random.getrandbits(64))[1:]
        random.shuffle(drawn)
        yield from drawn


def _draw_some(strategy: st.SearchStrategy[Drawn], seed: int) -> list[Drawn]:
    drawn: list[Drawn] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=_DRAWS_AT_A_TIME,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def collect(value: Drawn) -> None:
        drawn.append(value)

    with _scratch_home(), _no_search_for_constants():
        collect()
    return drawn


@contextmanager
def _scratch_home() -> Iterator[None]:
    """Even without a database, Hypothesis keeps caches in its home, in the user's folder."""
    home = getattr(configuration, "__hypothesis_home_directory", None)
    with tempfile.TemporaryDirectory() as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(home)


@contextmanager
def _no_search_for_constants() -> Iterator[None]:
    """Hypothesis would parse the user's modules for constants, which takes seconds, and use none.

    It has no setting for this. A version with other names is left as it is.
    """
    names = vars(sys.modules.get("hypothesis.internal.conjecture.providers", hypothesis))
    if not {"_get_local_constants", "_local_constants"} <= names.keys():
        yield
        return
    search = names["_get_local_constants"]
    names["_get_local_constants"] = lambda: names["_local_constants"]
    try:
        yield
    finally:
        names["_get_local_constants"] = search
