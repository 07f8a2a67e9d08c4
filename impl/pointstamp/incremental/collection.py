"""Collections, and the operators that make one from others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pointstamp as ps
from pointstamp.incremental import linear, reduce, reducers
from pointstamp.incremental.arrange import Arrange, Consolidate
from pointstamp.incremental.changes import DIFF, Names, Row, Shape
from pointstamp.incremental.checks import checked_function, checked_names
from pointstamp.incremental.delay import Delay, Postpone, WithEpoch
from pointstamp.incremental.groups import Groups
from pointstamp.incremental.iterate import fixed_point
from pointstamp.incremental.join import Join, Lookup
from pointstamp.incremental.selection import Selection, SpareOutput

Keys = str | Sequence[str]


class Collection:
    """A multiset of rows that changes from epoch to epoch. Its rows have named columns.

    What flows is the changes. Each operator's result is, at every epoch, what it would give for
    the whole of its inputs as they then are. A function gets a row's fields as its arguments.
    """

    def __init__(
        self,
        changes: ps.Stream[Any],
        columns: Names,
        depth: int = 0,
        is_consolidated: bool = False,
        spare: SpareOutput | None = None,
    ) -> None:
        self._changes = changes
        self._depth = depth
        self._is_consolidated = is_consolidated
        self._spare = spare
        self.columns = columns
        """The names of the fields."""

    # In and out

    @classmethod
    def from_changes(
        cls, stream: ps.Stream[Any] | ps.ColumnStream, columns: Sequence[str]
    ) -> "Collection":
        """From tuples of these fields and then a diff, or dictionaries with them and ``"diff"``."""
        return cls._admit(stream, columns, has_diffs=True)

    @classmethod
    def from_rows(
        cls, stream: ps.Stream[Any] | ps.ColumnStream, columns: Sequence[str]
    ) -> "Collection":
        """From records that have no diff. Each one is inserted, and stays."""
        return cls._admit(stream, columns, has_diffs=False)

    def changes(self) -> ps.Stream[Row]:
        """Each epoch's net changes: tuples of a row's fields and then its diff."""
        self._require_no_loop("changes")
        return self.consolidate()._changes

    def output(self, name: str, *, epoch_column: str | None = None) -> None:
        """Make `changes` an output of the flow. Its last column is ``diff``.

        With `epoch_column`, a first column of that name says when each change happened.
        """
        changes, columns = self.changes(), self.columns
        if epoch_column is not None:
            columns = checked_names([epoch_column, *columns])
            changes = changes.apply(partial(WithEpoch, epoch_column), name=f"{name}/epochs")
        changes.output(name, columns=[*columns, DIFF])

    # Linear operators

    def select(self, *columns: str | Mapping[str, str], name: str | None = None) -> "Collection":
        """Only these columns. ``{"new": "old"}`` selects one under a new name."""
        mappings = [each if isinstance(each, Mapping) else {_name(each): each} for each in columns]
        names = checked_names([name for mapping in mappings for name in mapping])
        sources = self._known([source for mapping in mappings for source in mapping.values()])
        if names == sources == self.columns:
            return self
        positions = [*map(self.columns.index, sources), len(self.columns)]
        step = linear.selecting(positions, names)
        if name is None and self._spare and self._spare.claim(step):
            return Collection(self._spare.stream, names, self._depth)
        return self._step(step, names, name)

    def map(
        self,
        function: Callable[..., Row],
        columns: Sequence[str],
        *,
        in_bulk: linear.InBulk | None = None,
        name: str | None = None,
    ) -> "Collection":
        """The function's result for each row: a tuple with these columns.

        `in_bulk` does the same to a ``pyarrow.RecordBatch``, and returns an array for each column.
        """
        names = checked_names(columns)
        return self._step(linear.mapping(checked_function(function), names, in_bulk), names, name)

    def flat_map(
        self,
        function: Callable[..., Iterable[Row]],
        columns: Sequence[str],
        *,
        name: str | None = None,
    ) -> "Collection":
        """All the tuples that the function gives for each row."""
        names = checked_names(columns)
        return self._step(linear.flat_mapping(checked_function(function), names), names, name)

    def filter(
        self,
        predicate: Callable[..., object],
        *,
        in_bulk: linear.InBulk | None = None,
        name: str | None = None,
    ) -> "Collection":
        """The rows for which the predicate is true. `in_bulk` gives a whole batch's mask."""
        step = linear.filtering(checked_function(predicate), in_bulk)
        return self._step(step, self.columns, name)

    def concat(self, *others: "Collection", name: str | None = None) -> "Collection":
        """The rows of all the collections, which must have the same columns."""
        streams = [self._alike(other, "concat")._changes for other in others]
        return Collection(self._changes.concat(*streams, name=name), self.columns, self._depth)

    def negate(self, *, name: str | None = None) -> "Collection":
        """Every count with the opposite sign. To subtract, `concat` this."""
        return self._step(linear.negate, self.columns, name)

    # Time

    def delay(self, epochs: int, *, name: str | None = None) -> "Collection":
        """The collection as it was that many epochs before."""
        self._require_no_loop("delay")
        if not isinstance(epochs, int) or epochs < 0:
            raise ps.FlowError(f"epochs must be a whole number of at least 0, not {epochs!r}")
        spread = self._exchanged(Shape(self.columns, self.columns))
        return Collection(spread.apply(partial(Delay, epochs), name=name), self.columns)

    def window(self, epochs: int, *, name: str | None = None) -> "Collection":
        """The changes of that many latest epochs: each one is undone when it gets older."""
        return self.concat(self.negate().delay(epochs, name=name))

    def postpone(
        self, column: str, rounds: Callable[[Any], int], *, name: str | None = None
    ) -> "Collection":
        """In a loop, each row ``rounds(its value in the column)`` rounds later."""
        if not self._depth:
            raise ps.FlowError("postpone counts rounds, so it must be in the body of iterate")
        shape = self._shape([column])
        # Waiting rows need a key, to move to other workers. Many may have one value in the column.
        others = [each for each in self.columns if each != column]
        spread = self._exchanged(self._shape(others or [column]))
        later = spread.apply(partial(Postpone, shape, checked_function(rounds)), name=name)
        return Collection(later, self.columns, self._depth)

    # Operators with an index

    def consolidate(self, *, name: str | None = None) -> "Collection":
        """The same collection, in which a row changes at most once at each time."""
        if self._is_consolidated:
            return self
        return self._operator(Consolidate, self.columns, self.columns, name)

    def arrange(self, *keys: str, name: str | None = None) -> "Collection":
        """The same collection, indexed once for all the operators that read it by these keys."""
        return self._operator(Arrange, keys, self.columns, name)

    def join(
        self, other: "Collection", on: Keys, *, suffix: str = "_right", name: str | None = None
    ) -> "Collection":
        """Each pair of rows that agree in `on`: these columns, then the other's that are not keys.

        A name in both gets `suffix`. Counts multiply. As in Python, None equals None.
        """
        return self._join(Join, other, on, suffix, name)

    def lookup(
        self, other: "Collection", on: Keys, *, suffix: str = "_right", name: str | None = None
    ) -> "Collection":
        """Join each change to the other as it is in that epoch, and never revise the result."""
        self._require_no_loop("lookup")
        return self._join(Lookup, other, on, suffix, name)

    def semijoin(self, other: "Collection", on: Keys, *, name: str | None = None) -> "Collection":
        """The rows whose key is in ``other.select(*on).distinct()``."""
        keys = _collection(other, "semijoin").select(*_keys(on))
        return self.join(keys.distinct(name=name and f"{name}/keys"), on, name=name)

    def antijoin(self, other: "Collection", on: Keys, *, name: str | None = None) -> "Collection":
        """The rows that `semijoin` leaves out."""
        return self.concat(self.semijoin(other, on, name=name).negate())

    def distinct(self, *, name: str | None = None) -> "Collection":
        """One copy of each row whose count is positive."""
        return self._reduced(reduce.Distinct, reducers.Distinct(), self.columns, (), name)

    def count(self, into: str = "count", *, name: str | None = None) -> "Collection":
        """One copy of each row whose count is not zero, with that count in one more column."""
        return self.group_by(*self.columns).count(into, name=name)

    def group_by(self, *keys: str) -> Groups:
        """The rows that agree in these columns, to be reduced. With none, all rows."""
        return Groups(self, checked_names(self._known(keys)))

    def iterate(
        self,
        body: "Callable[..., Collection]",
        *others: "Collection",
        start_empty: bool = False,
        max_rounds: int | None = 10_000,
        name: str | None = None,
    ) -> "Collection":
        """Apply ``body(collection, *others)`` to its own result until that no longer changes.

        The job fails if it still does after `max_rounds`, unless that is None. The body may use
        only the collections that it is given, and may call `iterate` itself. With `start_empty`,
        the first one starts with these columns and no rows.
        """
        entering = [_collection(other, "iterate") for other in others]
        return fixed_point(self, checked_function(body), entering, start_empty, max_rounds, name)

    # Wiring

    @classmethod
    def _admit(cls, stream: Any, columns: Sequence[str], has_diffs: bool) -> "Collection":
        records = stream.rows() if isinstance(stream, ps.ColumnStream) else stream
        if not isinstance(records, ps.Stream):
            raise ps.FlowError(f"a collection is made from a stream, not {stream!r}")
        names = checked_names(columns)
        return cls(records.map_batches(linear.admitting(names, has_diffs)), names)

    def _step(self, step: linear.Step, columns: Names, name: str | None = None) -> "Collection":
        return Collection(self._changes.map_batches(step, name=name), columns, self._depth)

    def _operator(
        self, kind: Callable[..., ps.Vertex], keys: Names, columns: Names, name: str | None
    ) -> "Collection":
        """The result of an operator with one input, which sends only net changes."""
        shape = self._shape(keys)
        changes, spare = self._applied(kind, [(self, shape)], name)
        return Collection(changes, columns, self._depth, is_consolidated=True, spare=spare)

    def _reduced(
        self,
        kind: Callable[..., ps.Vertex],
        reducer: reducers.Reducer,
        keys: Names,
        into: Sequence[str],
        name: str | None,
    ) -> "Collection":
        columns = checked_names([*keys, *into])
        return self._operator(partial(kind, reducer=reducer, columns=columns), keys, columns, name)

    def _join(
        self, kind: type[Join], other: "Collection", on: Keys, suffix: str, name: str | None
    ) -> "Collection":
        keys = _keys(on)
        left, right = self._shape(keys), _collection(other, "join")._shape(keys)
        extras = [column for column in other.columns if column not in keys]
        renamed = [column + suffix if column in self.columns else column for column in extras]
        columns = checked_names([*self.columns, *renamed])
        join = partial(kind, columns=columns)
        changes, spare = self._applied(join, [(self, left), (other, right)], name)
        return Collection(changes, columns, self._depth, spare=spare)

    def _applied(
        self,
        kind: Callable[..., ps.Vertex],
        inputs: "Sequence[tuple[Collection, Shape]]",
        name: str | None,
    ) -> tuple[ps.Stream[Any], SpareOutput]:
        selection = Selection()
        factory = partial(kind, [shape for _, shape in inputs], self._depth, selection)
        first, *others = (collection._exchanged(shape) for collection, shape in inputs)
        whole, selected = first.apply(factory, *others, outputs=2, name=name)
        return whole, SpareOutput(selection, selected)

    def _shape(self, keys: Sequence[str]) -> Shape:
        return Shape(self.columns, checked_names(self._known(keys)), self._is_consolidated)

    def _exchanged(self, shape: Shape) -> ps.Stream[Any]:
        return self._changes.exchange(shape.key_of, columns=shape.keys)

    def _known(self, names: Sequence[str]) -> Names:
        for name in names:
            if _name(name) not in self.columns:
                known = ", ".join(self.columns) or "none"
                raise ps.FlowError(f"there is no column {name!r}; there are: {known}")
        return tuple(names)

    def _alike(self, other: object, user: str) -> "Collection":
        """The other collection, with its columns in this one's order."""
        collection = _collection(other, user)
        if set(collection.columns) != set(self.columns):
            raise ps.FlowError(f"{user} needs the columns {self.columns}, not {collection.columns}")
        return collection.select(*self.columns)

    def _require_no_loop(self, user: str) -> None:
        if self._depth:
            raise ps.FlowError(f"{user} cannot be inside a loop")


def _keys(on: Keys) -> Names:
    return (on,) if isinstance(on, str) else checked_names(on)


def _name(value: Any) -> str:
    if not isinstance(value, str):
        raise ps.FlowError(f"{value!r} is not a column's name; give each as an argument")
    return value


def _collection(value: object, user: str) -> Collection:
    if not isinstance(value, Collection):
        raise ps.FlowError(f"{user} needs a collection, not {value!r}")
    return value
