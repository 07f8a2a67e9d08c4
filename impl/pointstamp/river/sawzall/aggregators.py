"""The exact kinds of table. Each one's result is the same in whatever order the values come.

For each index, the mapper gathers a block's values and summarises them. The reducer merges
summaries into a state, which it never shares with a summary, and makes rows from that.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, LiteralString

from pointstamp.river.expressions.types import FLOAT, Type
from pointstamp.support.exact import exact_sum, rounded

_WORTH_SORTING = 32
_OFFER: LiteralString = """
if len(pairs := entry) < full or weight {reaches} pairs[last][0]:
    pairs.append((weight, value))
    if len(pairs) % full == 0:
        pairs.sort(reverse={descending})
        del pairs[full:]
"""

Row = tuple[Any, ...]
"""A value, be it a tuple, and then whatever else the kind of table reports."""


@dataclass(frozen=True)
class Aggregator:
    size: int
    types: tuple[Type, ...]
    """Of the value's columns."""

    gather: ClassVar[LiteralString] = "entry.append(value)"
    """What `emit` does, to the index's entry in a table from `gathering`."""
    reports: ClassVar[tuple[str, ...]] = ()
    """The columns after the value and its weight."""

    @property
    def constants(self) -> dict[str, int]:
        """Further names that `gather` uses."""
        return {}

    def gathering(self) -> dict[Any, Any]:
        return defaultdict(list)

    def summarise(self, gathered: Any) -> Any:
        return gathered

    def merge(self, state: Any, summary: Any) -> Any:
        """The new state. The first is None."""
        raise NotImplementedError

    def rows(self, state: Any) -> Sequence[Row]:
        raise NotImplementedError


class IntegerSum(Aggregator):
    gather = "entry += value"

    def gathering(self) -> dict[Any, Any]:
        return defaultdict(int)

    def merge(self, state: int | None, summary: int) -> int:
        return summary if state is None else state + summary

    def rows(self, state: int) -> Sequence[Row]:
        return [(state,)]


class Sum(Aggregator):
    """Of floats or tuples. Floats are added exactly, and rounded once at the end."""

    def summarise(self, gathered: list[Any]) -> list[int | Fraction]:
        columns = zip(*gathered, strict=True) if len(self.types) > 1 else [gathered]
        return [
            exact_sum(column) if kind == FLOAT else sum(column)
            for kind, column in zip(self.types, columns, strict=True)
        ]

    def merge(self, state: list[Any] | None, summary: list[Any]) -> list[Any]:
        return [old + new for old, new in zip(state or [0] * len(summary), summary, strict=True)]

    def rows(self, state: list[int | Fraction]) -> Sequence[Row]:
        totals = tuple(rounded(total) if isinstance(total, Fraction) else total for total in state)
        return [(totals if len(totals) > 1 else totals[0],)]


class Maximum(Aggregator):
    """Pairs compare by weight, and then by value.

    A full entry starts with its best pairs in order, so most others need only one comparison.
    """

    gather = _OFFER.format(reaches=">=", descending="True")

    @property
    def constants(self) -> dict[str, int]:
        return {"full": max(self.size, _WORTH_SORTING), "last": self.size - 1}

    def summarise(self, gathered: list[Row]) -> list[Row]:
        return heapq.nlargest(self.size, gathered)

    def merge(self, state: list[Row] | None, summary: list[Row]) -> list[Row]:
        """It is cut down only when it has doubled, or a large table would cost much each time."""
        state = state or []
        state += summary
        return state if len(state) <= 2 * self.size else self.summarise(state)

    def rows(self, state: list[Row]) -> Sequence[Row]:
        return [(value, weight) for weight, value in self.summarise(state)]


class Minimum(Maximum):
    gather = _OFFER.format(reaches="<=", descending="False")

    def summarise(self, gathered: list[Row]) -> list[Row]:
        return heapq.nsmallest(self.size, gathered)


class Sample(Minimum):
    """The weight is a hash of the record, and of how many values it has offered to samples."""

    def rows(self, state: list[Row]) -> Sequence[Row]:
        return [(value,) for _, value in self.summarise(state)]


class Set(Aggregator):
    """The least values. It keeps more than it reports, to know whether that is all of them."""

    gather = "entry.add(value)"
    reports = ("complete",)

    def gathering(self) -> dict[Any, Any]:
        return defaultdict(set)

    def summarise(self, gathered: set[Any]) -> set[Any]:
        return set(heapq.nsmallest(self.size + 1, gathered))

    def merge(self, state: set[Any] | None, summary: set[Any]) -> set[Any]:
        state = state or set()
        state |= summary
        return state if len(state) <= 2 * self.size else self.summarise(state)

    def rows(self, state: set[Any]) -> Sequence[Row]:
        return [(value, len(state) <= self.size) for value in sorted(state)[: self.size]]
