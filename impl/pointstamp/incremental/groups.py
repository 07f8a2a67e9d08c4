"""The reductions of a collection by key."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pointstamp as ps
from pointstamp.incremental import reduce, reducers
from pointstamp.incremental.changes import Names, Row
from pointstamp.incremental.checks import checked_function, checked_names

if TYPE_CHECKING:
    from pointstamp.incremental.collection import Collection


class Groups:
    """The result of `Collection.group_by`. Each reduction gives the keys, then its own columns."""

    def __init__(self, collection: "Collection", keys: Names) -> None:
        self._collection = collection
        self._keys = keys

    def count(self, into: str = "count", *, name: str | None = None) -> "Collection":
        """How many rows each key has, unless that is zero."""
        return self._with()._reduced(reduce.Count, reducers.Count(), self._keys, [into], name)

    def sum(self, column: str, *, name: str | None = None) -> "Collection":
        """The sum of a column, for each key that `count` has. With floats it is rounded once."""
        values = self._with(column)
        tallies = values._step(reducers.as_tallies, values.columns)
        return tallies._reduced(reduce.Sum, reducers.Sum(), self._keys, [column], name)

    def min(self, column: str, *, buckets: int = 1, name: str | None = None) -> "Collection":
        """The least value of a column. None counts only where there is nothing else.

        A change rereads its key's values unless it loses to the present result. With `buckets`,
        those are spread over that many, and it rereads one bucket and the best of each.
        """
        return self._best(reduce.Min, reducers.Extreme(min), column, buckets, name)

    def max(self, column: str, *, buckets: int = 1, name: str | None = None) -> "Collection":
        """As `min`, for the greatest value."""
        return self._best(reduce.Max, reducers.Extreme(max), column, buckets, name)

    def reduce(
        self,
        function: Callable[[Row, list[tuple[Row, int]]], Iterable[Row]],
        columns: Sequence[str],
        *,
        name: str | None = None,
    ) -> "Collection":
        """The tuples that ``function(key, rows)`` gives for each key, with these columns.

        `key` is a tuple. `rows` is a sorted list of pairs, never empty: a tuple of a row's other
        fields, and its count, which is positive.
        """
        others = [column for column in self._collection.columns if column not in self._keys]
        reducer = reducers.General(checked_function(function), checked_names(columns))
        return self._with(*others)._reduced(reduce.Reduce, reducer, self._keys, columns, name)

    def _best(
        self,
        kind: Callable[..., ps.Vertex],
        reducer: reducers.Extreme,
        column: str,
        buckets: int,
        name: str | None,
    ) -> "Collection":
        if not isinstance(buckets, int) or buckets < 1:
            raise ps.FlowError(f"buckets must be a whole number of at least 1, not {buckets!r}")
        values = self._with(column)
        if buckets > 1:
            keys = (*self._keys, f"bucket of {column}")
            bucketed = values.map(
                lambda *row: (*row[:-1], _bucket(ps.key_hash(row[-1]), buckets), row[-1]),
                [*keys, column],
                in_bulk=lambda rows: [
                    *rows.columns[:-1],
                    _bucket(ps.row_hashes(rows, [column]), buckets),
                    rows[column],
                ],
            )
            heats = bucketed._reduced(kind, reducer, keys, [column], name and f"{name}/buckets")
            values = heats.select(*self._keys, column)
        return values._reduced(kind, reducer, self._keys, [column], name)

    def _with(self, *values: str) -> "Collection":
        return self._collection.select(*self._keys, *values)


def _bucket(hashes: Any, buckets: int) -> Any:
    """An integer is its own hash, and round numbers are common. So the bits are stirred first."""
    return ((hashes * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF) >> 32) % buckets
