"""Streams of Python records."""

import operator
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast, overload

from pointstamp.batches import Columns, as_rows, schema_of
from pointstamp.dataflow.base_stream import BaseStream
from pointstamp.dataflow.builder import Stateless
from pointstamp.dataflow.pacts import Exchange, Gather
from pointstamp.errors import FlowError
from pointstamp.operators import column_steps, combiners, keyed, steps
from pointstamp.operators.async_calls import DEFAULT_CONCURRENCY, AsyncCalls
from pointstamp.operators.async_map import AsyncMap
from pointstamp.worker.rounds import DEFAULT_MAX_ROUNDS
from pointstamp_spec.vertex import Batch, Vertex

if TYPE_CHECKING:
    from pointstamp.dataflow.column_stream import ColumnStream

Record = TypeVar("Record", covariant=True)
Result = TypeVar("Result")
Key = TypeVar("Key")
Value = TypeVar("Value")
Other = TypeVar("Other")
Factory = Callable[[], Vertex]


class Stream(BaseStream, Generic[Record]):
    """Records, each with a time. *Per time* means per epoch outside loops, and per round inside."""

    # One record at a time

    def map(
        self, function: Callable[[Record], Result], *, name: str | None = None
    ) -> "Stream[Result]":
        """The function's result for each record."""
        return self._each("map", function, steps.mapping, name)

    def map_async(
        self,
        function: Callable[..., Awaitable[Result]],
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float | None = None,
        retries: int = 0,
        client: Callable[[], Any] | None = None,
        name: str | None = None,
    ) -> "Stream[Result]":
        """An async function's result for each record, in the records' order. See :doc:`joins`.

        :param concurrency: the most calls that a worker has in flight.
        :param timeout: after how many seconds an attempt is cancelled, and counts as failed.
        :param retries: how often a failed call is tried again before the job fails.
        :param client: makes something once on each worker, such as an HTTP session, which the
            function gets as its second argument.
        """
        name = self._name_for("map_async", function, name)
        calls = AsyncCalls(function, concurrency, timeout, retries, client)
        return cast("Stream[Result]", self._vertex(name, partial(AsyncMap, calls))[0])

    def flat_map(
        self, function: Callable[[Record], Iterable[Result]], *, name: str | None = None
    ) -> "Stream[Result]":
        """All the items of the function's result for each record."""
        return self._each("flat_map", function, steps.flat_mapping, name)

    def filter(
        self, predicate: Callable[[Record], object], *, name: str | None = None
    ) -> "Stream[Record]":
        """The records for which the predicate is true."""
        return self._each("filter", predicate, steps.filtering, name, self._layout)

    def inspect(
        self, function: Callable[[Record], object] = print, *, name: str | None = None
    ) -> "Stream[Record]":
        """The same records, after calling the function with each on its worker."""
        return self._each("inspect", function, steps.inspecting, name, self._layout)

    def partition(
        self, parts: int, choose: Callable[[Record], int], *, name: str | None = None
    ) -> "tuple[Stream[Record], ...]":
        """`parts` streams. Each record goes to the one whose index `choose` gives."""
        _check_positive("parts", parts)
        factory = partial(steps.Partition, parts, choose)
        streams = self._vertex(self._builder.name(name, "partition"), factory, outputs=parts)
        return tuple(stream._like(stream._taps, self._layout) for stream in streams)

    def map_batches(
        self, function: Callable[[Batch], Batch], *, name: str | None = None
    ) -> "Stream[Any]":
        """The function's result for each batch, in the form in which that was sent.

        Both may be a list of records or a ``pyarrow.RecordBatch``. Where batches begin and end is
        up to the runtime, so the result for a record should not depend on others.
        """
        return self._each("map_batches", function, steps.batch_mapping, name)

    def exchange(
        self,
        key: Callable[[Record], object],
        *,
        columns: Sequence[str] | None = None,
        name: str | None = None,
    ) -> "Stream[Record]":
        """Bring records with equal keys to the same worker's copy of the next operator.

        With `columns`, an Arrow batch stays one, and its rows go by those columns. They must hold
        the same key: one column's value, or a tuple of several.
        """
        if not callable(key):
            raise FlowError(
                f"exchange takes a function that gives a record's key, such as "
                f"lambda record: record[0], not {key!r}"
            )
        if isinstance(columns, str):
            raise FlowError(f"columns must be a list of names, not {columns!r}")
        keys = None if columns is None else tuple(columns)
        return self._routed(Exchange(self._builder.name(name, "exchange"), key, columns=keys))

    def gather(self, key: object = 0, *, name: str | None = None) -> "Stream[Record]":
        """Bring all records to the worker that has `key`. Batches stay whole, and as they are."""
        return self._routed(Gather(self._builder.name(name, "gather"), lambda record: key))

    # Per time

    def distinct(self, *, name: str | None = None) -> "Stream[Record]":
        """Each record once per time, as soon as it is first seen."""
        name = self._builder.name(name, "distinct")
        (fresh,) = self._routed(Exchange(name, _itself))._vertex(name, keyed.Distinct)
        return fresh._like(fresh._taps, self._layout)

    def count(self, *, name: str | None = None) -> "Stream[tuple[Record, int]]":
        """``(record, n)`` for each distinct record, per time."""
        name = self._builder.name(name, "count")
        ones = Stateless(steps.mapping(_with_one), combiners.CountCombiner)
        return self._prepared(name, ones)._keyed(name, partial(keyed.ReduceByKey, operator.add))

    def reduce_by_key(
        self: "Stream[tuple[Key, Value]]",
        reducer: Callable[[Value, Value], Value],
        *,
        name: str | None = None,
    ) -> "Stream[tuple[Key, Value]]":
        """One ``(key, value)`` for each key, per time.

        The reducer must be associative and commutative: it is applied before the exchange too.
        """
        name = self._builder.name(name, "reduce_by_key")
        combine = Stateless(steps.unchanged, partial(combiners.ReduceCombiner, reducer))
        return self._prepared(name, combine)._keyed(name, partial(keyed.ReduceByKey, reducer))

    def group_by(
        self,
        key: Callable[[Record], Key],
        reducer: Callable[[Key, list[Record]], Result],
        *,
        name: str | None = None,
    ) -> "Stream[Result]":
        """``reducer(key, records)`` for each key, per time. The records come sorted."""
        name = self._builder.name(name, "group_by")
        pair_up = Stateless(steps.mapping(lambda record: (key(record), record)))
        return self._prepared(name, pair_up)._keyed(name, partial(keyed.GroupBy, reducer))

    def join(
        self: "Stream[tuple[Key, Value]]",
        other: "Stream[tuple[Key, Other]]",
        *,
        name: str | None = None,
    ) -> "Stream[tuple[Key, tuple[Value, Other]]]":
        """``(key, (left, right))`` for each pair of records with equal keys, per time."""
        return self._keyed(self._builder.name(name, "join"), keyed.Join, other)

    def min(
        self, key: Callable[[Record], Any] | None = None, *, name: str | None = None
    ) -> "Stream[Record]":
        """The least record per time. Of those that tie, the one that sorts first."""
        return self._best(self._builder.name(name, "min"), 1, key, greatest=False)

    def max(
        self, key: Callable[[Record], Any] | None = None, *, name: str | None = None
    ) -> "Stream[Record]":
        """The greatest record per time. Of those that tie, the one that sorts first."""
        return self._best(self._builder.name(name, "max"), 1, key, greatest=True)

    def top_k(
        self, k: int, key: Callable[[Record], Any] | None = None, *, name: str | None = None
    ) -> "Stream[Record]":
        """The `k` greatest records per time, greatest first. Ties are broken as by `max`."""
        _check_positive("k", k)
        return self._best(self._builder.name(name, "top_k"), k, key, greatest=True)

    # Across epochs

    def accumulate_by_key(
        self: "Stream[tuple[Key, Value]]",
        initial: Callable[[], Result],
        fold: Callable[[Result, Value], Result],
        *,
        name: str | None = None,
    ) -> "Stream[tuple[Key, Result]]":
        """In each epoch, ``(key, total)`` for the keys that had records in it.

        A key's total starts as ``initial()`` and lives on from epoch to epoch. Epochs are
        folded into it in order, and one epoch's values in sorted order.
        """
        name = self._builder.name(name, "accumulate_by_key")
        if self._scope:
            raise FlowError(f"{name!r} cannot be inside a loop, where times have no one order")
        if not callable(initial):
            raise FlowError(f"{name!r} needs a function for `initial`, such as int or list")
        return self._keyed(name, partial(keyed.AccumulateByKey, initial, fold))

    # Vertices, loops and columns

    @overload
    def apply(
        self,
        factory: Factory,
        *others: BaseStream,
        outputs: Literal[1] = 1,
        name: str | None = None,
    ) -> "Stream[Any]": ...

    @overload
    def apply(
        self, factory: Factory, *others: BaseStream, outputs: int, name: str | None = None
    ) -> Any: ...

    def apply(
        self, factory: Factory, *others: BaseStream, outputs: int = 1, name: str | None = None
    ) -> Any:
        """Run ``factory()`` on each worker. This stream is its port 0, and the others follow.

        Returns the vertex's output stream, or a tuple of them if `outputs` is not 1.
        """
        return self._apply(factory, others, outputs, name)

    def iterate(
        self,
        body: "Callable[..., tuple[Stream[Any], Stream[Result]]]",
        *others: BaseStream,
        name: str | None = None,
        max_rounds: int | None = DEFAULT_MAX_ROUNDS,
    ) -> "Stream[Result]":
        """Loop until no record goes round.

        ``body(stream, *others)`` returns ``(again, done)``. `again` is the next round's stream,
        and `done` leaves the loop as the result. The others enter once, at round 0.
        The job fails if an epoch goes round more than `max_rounds` times. None is no limit.
        """
        return cast("Stream[Result]", self._iterate(body, others, name, max_rounds))

    def to_columns(
        self, columns: Columns | None = None, *, name: str | None = None
    ) -> "ColumnStream":
        """The records as Arrow columns.

        `columns` may be left out if the input declared some, or is a table that is read only here.
        Dictionaries and declared columns are matched by name, and other tuples by position.
        """
        from pointstamp.dataflow.column_stream import ColumnStream  # Each converts to the other.

        layout = self._layout if columns is None else schema_of(columns)
        convert = Stateless(
            partial(column_steps.to_columns, known=self._layout, wanted=layout), wants_arrow=True
        )
        converted = self._step(self._builder.name(name, "to_columns"), convert)
        return ColumnStream(self._builder, self._scope, converted._taps, layout)

    def _each(
        self,
        kind: str,
        function: Callable[[Any], Any],
        make_transform: Callable[[Any], steps.Transform],
        name: str | None,
        layout: Any = None,
    ) -> "Stream[Any]":
        name = self._name_for(kind, function, name)
        return self._step(name, Stateless(make_transform(function)), layout)

    def _name_for(self, kind: str, function: Callable[[Any], Any], given: str | None) -> str:
        if not callable(function):
            raise FlowError(f"{kind} takes a function, not {function!r}")
        label = getattr(function, "__name__", type(function).__name__).strip("<>")
        return self._builder.name(given, f"{kind}({label})")

    def _prepared(self, name: str, behaviour: Stateless) -> "Stream[Any]":
        """The part of operator `name` that runs before its exchange."""
        return self._step(self._builder.name(f"{name}/prepare", ""), behaviour)

    def _keyed(self, name: str, factory: Factory, *others: "Stream[Any]") -> "Stream[Any]":
        self._check_alongside(others, name)
        first, *rest = (stream._routed(Exchange(name, keyed.key_of)) for stream in (self, *others))
        return first._vertex(name, factory, rest)[0]

    def _best(
        self, name: str, count: int, key: Callable[[Any], Any] | None, greatest: bool
    ) -> "Stream[Any]":
        select = partial(keyed.best, count=count, key=key, greatest=greatest)
        finalists = self._prepared(name, Stateless(lambda batch: select(as_rows(batch))))
        gathered = finalists._routed(Exchange(name, no_key))
        (best,) = gathered._vertex(name, partial(keyed.Best, select))
        return best._like(best._taps, self._layout)


def _itself(record: Any) -> Any:
    return record


def no_key(record: Any) -> None:
    return None


def _with_one(record: Any) -> tuple[Any, int]:
    return record, 1


def _check_positive(what: str, number: int) -> None:
    if not isinstance(number, int) or number < 1:
        raise FlowError(f"{what} must be a whole number of at least 1, not {number!r}")
