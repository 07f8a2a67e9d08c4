"""The reductions of a collection by key."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pointstamp.incremental import reducers
from pointstamp.incremental.changes import Names, Row
from pointstamp.incremental.checks import checked_names
from pointstamp.incremental.reduce import Reduce

if TYPE_CHECKING:
    from pointstamp.incremental.collection import Collection


class Groups:
    """The result of `Collection.group_by`. Each reduction gives the keys, then its own columns."""

    def __init__(self, collection: "Collection", keys: Names) -> None:
        self._collection = collection
        self._keys = keys

    def count(self, into: str = "count", *, name: str | None = None) -> "Collection":
        """How many rows each key has, unless that is zero."""
        return self._reduce(self._with(), reducers.Count(), [into], name)

    def sum(self, column: str, *, name: str | None = None) -> "Collection":
        """The sum of a column, for each key that `count` has. With floats it is rounded once."""
        values = self._with(column)
        tallies = values._step(reducers.as_tallies, values.columns)
        return self._reduce(tallies, reducers.Sum(), [column], name)

    def min(self, column: str, *, name: str | None = None) -> "Collection":
        """The least value of a column. None counts only where there is nothing else."""
        return self._reduce(self._with(column), reducers.Extreme(min), [column], name)

    def max(self, column: str, *, name: str | None = None) -> "Collection":
        """The greatest value of a column. None counts only where there is nothing else."""
        return self._reduce(self._with(column), reducers.Extreme(max), [column], name)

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
        reducer = reducers.General(function, checked_names(columns))
        return self._reduce(self._with(*others), reducer, columns, name)

    def _with(self, *values: str) -> "Collection":
        return self._collection.select(*self._keys, *values)

    def _reduce(
        self, rows: "Collection", reducer: reducers.Reducer, into: Sequence[str], name: str | None
    ) -> "Collection":
        columns = checked_names([*self._keys, *into])
        reduce = partial(Reduce, reducer=reducer, columns=columns)
        return rows._operator(reduce, self._keys, columns, name)
