"""Periods, the items of a CQL program's queues.

All inputs are cut at the same instants, and each operator gives one period for each that it takes.
So the periods of one rank, in any queues, are of the same instants. An instant at which nothing
changes takes no room and no time.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = tuple[Any, ...]
Bag: TypeAlias = dict[Row, int]

Change: TypeAlias = tuple[int, Row, int]
"""An instant, a row, and how many copies of it come. If that is negative they go, which they never
do in a stream. Only the sum of an instant's changes has a meaning: a row may go before it comes."""

instant_of = itemgetter(0)


class Period(NamedTuple):
    """The instants from `first` through `last`. The next period begins at ``last + 1``."""

    first: int
    last: int
    changes: list[Change]
    """In order of instant."""

    def _for_another_reader(self) -> "Period":
        """It never changes, so the readers on one worker may share it."""
        return self

    def having(self, changes: list[Change]) -> "Period":
        return Period(self.first, self.last, changes)


def merged(*periods: Period) -> Period:
    """The changes of several periods of the same instants."""
    changes = chain.from_iterable(period.changes for period in periods)
    return periods[0].having(sorted(changes, key=instant_of))


def net(changes: Iterable[Change]) -> list[Change]:
    """One change for each instant and row, unless they cancel.

    >>> net([(1, ("a",), 1), (1, ("b",), 1), (1, ("a",), -1), (2, ("b",), -1)])
    [(1, ('b',), 1), (2, ('b',), -1)]
    """
    sums: list[Change] = []
    for instant, together in groupby(changes, instant_of):
        bag: Bag = {}
        for _, row, copies in together:
            bag[row] = bag.get(row, 0) + copies
        sums += [(instant, row, copies) for row, copies in bag.items() if copies]
    return sums


def in_step(left: Period, right: Period) -> Iterator[tuple[list[Change], list[Change]]]:
    """The changes of both, for each instant at which either has some."""
    lefts, rights = (
        {instant: list(together) for instant, together in groupby(period.changes, instant_of)}
        for period in (left, right)
    )
    for instant in sorted(lefts.keys() | rights.keys()):
        yield lefts.get(instant, []), rights.get(instant, [])


def add(bag: dict[Any, int], member: Any, copies: int) -> int:
    """Returns how many there then are. A bag keeps nothing of what it has no copies of."""
    total = bag[member] = bag.get(member, 0) + copies
    if not total:
        del bag[member]
    return total


class PeriodPacking:
    """A period's records are its rows. Every part hears of every instant."""

    def split(self, item: Period, part_of: Callable[[Row], int], parts: int) -> list[Period]:
        shares: list[list[Change]] = [[] for _ in range(parts)]
        for change in item.changes:
            shares[part_of(change[1])].append(change)
        return [item.having(share) for share in shares]

    def join(self, items: Sequence[Period]) -> Period:
        return merged(*items)
