"""Hypothesis strategies for graphs, inputs and schedules, for users' own ``@given`` tests."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from hypothesis import strategies as st

from pointstamp import Dataflow
from pointstamp.recovery.options import MODES
from pointstamp_checker.single_run import DrawnSchedule
from pointstamp_checker.strategies import drawn
from pointstamp_checker.strategies.seeded import BUDGETS
from pointstamp_checker.suite import generated
from pointstamp_checker.suite.recipes import Recipe, growth

__all__ = ["DrawnSchedule", "Graph", "epochs", "graphs", "inputs", "schedules"]

Record = TypeVar("Record")

_MOST_GROWTH = 12
_LONGEST_WAIT = 40


def schedules(*, crashes: int = 0) -> st.SearchStrategy[DrawnSchedule]:
    """Schedules for `run_schedule`, which fit any flow and shrink towards the fair one.

    :param crashes: the most in one schedule. Each comes some steps after a checkpoint.
    """
    waits = st.integers(0, _LONGEST_WAIT)
    return st.builds(
        DrawnSchedule,
        choices=st.lists(st.integers(0, 59), max_size=60).map(tuple),
        optimise=st.sampled_from([True, False]),
        batch_size=st.sampled_from([None, 1, 2]),
        budget=st.none() | st.sampled_from(BUDGETS),
        crashes=st.lists(st.tuples(waits, waits), max_size=crashes).map(tuple),
        checkpoints=st.sampled_from(MODES if crashes else MODES[:1]),
    )


def epochs(
    records: st.SearchStrategy[Record], *, max_epochs: int = 3, max_records: int = 4
) -> st.SearchStrategy[list[list[Record]]]:
    """The epochs of one input, each with up to `max_records` records. Some may be empty."""
    return st.lists(st.lists(records, max_size=max_records), min_size=1, max_size=max_epochs)


def inputs(
    records: Mapping[str, st.SearchStrategy[Any]], *, max_epochs: int = 3, max_records: int = 4
) -> st.SearchStrategy[dict[str, list[list[Any]]]]:
    """The epochs of each named input, as `run_schedule`, `check` and ``run`` take them."""
    each = {
        name: epochs(strategy, max_epochs=max_epochs, max_records=max_records)
        for name, strategy in records.items()
    }
    return st.fixed_dictionaries(each)


@dataclass(frozen=True)
class Graph:
    """A flow from the input ``numbers`` to the output ``results``, both of integers."""

    _recipe: Recipe

    @property
    def flow(self) -> Dataflow:
        """A new copy of it."""
        return generated.build(json.dumps(self._recipe))

    def expected(
        self, inputs: Mapping[str, list[list[int]]], *, workers: int = 2
    ) -> Mapping[str, Mapping[int, list[int]]]:
        """Its output by epoch, worked out without a dataflow."""
        return generated.scenario(self._recipe, workers, inputs).expected or {}


def graphs(*, workers: int = 2) -> st.SearchStrategy[Graph]:
    """Flows with nested loops, forks, exchanges, broadcasts and vertices that are notified.

    :param workers: how many will run them. On so many, one record becomes at most 12.
    """
    return drawn.recipes().filter(lambda recipe: growth(recipe, workers) <= _MOST_GROWTH).map(Graph)
