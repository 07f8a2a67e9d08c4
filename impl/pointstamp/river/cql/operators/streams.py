"""From relations to streams, and from both to the records of an output."""

from itertools import groupby

from pointstamp import InputError
from pointstamp.river.cql.periods import Bag, Change, Period, Row, add, instant_of, net

MAX_REPEATS = 20_000_000
"""How many rows `rstream` may give between two changes. They are all in memory at once."""


def istream(period: Period) -> Period:
    """At each instant, what the relation has more of than it had at the one before."""
    return period.having([change for change in net(period.changes) if change[2] > 0])


def dstream(period: Period) -> Period:
    """At each instant, what the relation has fewer of than it had at the one before."""
    changes = net(period.changes)
    return period.having(
        [(instant, row, -copies) for instant, row, copies in changes if copies < 0]
    )


def rstream(relation: Bag, period: Period) -> Period:
    """At each instant, all that the relation has."""
    rows: list[Change] = []
    since = period.first
    for instant, together in groupby(period.changes, instant_of):
        rows += _repeated(relation, since, instant)
        for _, row, copies in together:
            add(relation, row, copies)
        since = instant
    return period.having(rows + _repeated(relation, since, period.last + 1))


def stream_records(period: Period) -> list[Row]:
    return [(instant, *row) for instant, row, copies in period.changes for _ in range(copies)]


def relation_records(period: Period) -> list[Row]:
    return [(instant, copies, *row) for instant, row, copies in net(period.changes)]


def _repeated(relation: Bag, start: int, end: int) -> list[Change]:
    if not relation:
        return []
    if (end - start - 1) * sum(relation.values()) > MAX_REPEATS:
        raise InputError(
            f"rstream would repeat its rows at every instant from {start} to {end - 1}, which "
            f"makes more than {MAX_REPEATS:,}; istream gives only what changes"
        )
    rows = list(relation.items())
    return [(instant, row, copies) for instant in range(start, end) for row, copies in rows]
