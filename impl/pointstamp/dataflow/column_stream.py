"""Streams of Arrow columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, overload

import pyarrow as pa

from pointstamp.batches import names_of
from pointstamp.dataflow.base_stream import BaseStream
from pointstamp.dataflow.builder import Stateless
from pointstamp.dataflow.pacts import ColumnExchange
from pointstamp.dataflow.stream import Factory, Stream
from pointstamp.errors import FlowError
from pointstamp.operators import column_steps
from pointstamp.operators.aggregates import (
    Aggregate,
    AggregateCombiner,
    Aggregation,
    GroupAggregate,
)
from pointstamp.operators.column_join import ColumnJoin
from pointstamp.operators.column_steps import Formula
from pointstamp.operators.rebatch import Rebatch
from pointstamp.worker.rounds import DEFAULT_MAX_ROUNDS

_NAME_IS_TAKEN = 'name= names the operator; for a column, write {operator}({{"name": ...}})'


class ColumnStream(BaseStream):
    """Rows that travel as Arrow batches, from `Stream.to_columns`. No Python runs for each row.

    A *formula* is an expression such as ``ps.column("price") * 2``, or a function that takes a
    ``pyarrow.RecordBatch`` and returns an array.
    """

    def select(self, *columns: str | Mapping[str, str], name: str | None = None) -> "ColumnStream":
        """Only these columns. ``{"new": "old"}`` selects one under a new name."""
        sources: dict[str, str] = {}
        for column in columns:
            sources |= {column: column} if isinstance(column, str) else dict(column)
        if not sources:
            raise FlowError("select needs at least one column")
        select = partial(column_steps.select, sources=sources)
        return self._transform("select", name, select, list(sources))

    def filter(self, condition: Formula, *, name: str | None = None) -> "ColumnStream":
        """The rows for which the formula is true."""
        keep = partial(column_steps.keep_rows, condition=condition)
        return self._transform("filter_rows", name, keep, self._layout)

    def derive(
        self,
        formulas: Mapping[str, Formula] | None = None,
        /,
        *,
        name: str | None = None,
        **more: Formula,
    ) -> "ColumnStream":
        """Add or replace columns, given as keywords or as a dictionary.

        A formula may use the columns derived before it.
        """
        if not isinstance(name, str | None):
            raise FlowError(_NAME_IS_TAKEN.format(operator="derive"))
        formulas = {**(formulas or {}), **more}
        known = names_of(self._layout)
        layout = None if known is None else list(dict.fromkeys([*known, *formulas]))
        derive = partial(column_steps.derive, formulas=formulas)
        return self._transform("derive", name, derive, layout)

    def split_words(self, column: str, into: str, *, name: str | None = None) -> "ColumnStream":
        """One row for each word of a text column, split as by `str.split`, in place of it."""
        split = partial(column_steps.split_words, column=column, into=into)
        return self._transform("split_words", name, split)

    def map_batches(
        self, function: Callable[[pa.RecordBatch], Any], *, name: str | None = None
    ) -> "ColumnStream":
        """The function's result for each ``pyarrow.RecordBatch``.

        It may return an Arrow batch or table, a dictionary of NumPy or Arrow arrays, or anything
        that exports an Arrow stream, as Polars frames and DuckDB relations do. Where batches
        begin and end is up to the runtime, so the result for a row should not depend on others.
        """
        return self._transform(
            "map_batches", name, lambda batch: column_steps.as_record_batch(function(batch))
        )

    def rebatch(self, rows: int = 131_072, *, name: str | None = None) -> "ColumnStream":
        """The same rows, with small batches of one time joined until they have so many."""
        if not isinstance(rows, int) or rows < 1:
            raise FlowError(f"rows must be a whole number above 0, not {rows!r}")
        (result,) = self._vertex(self._builder.name(name, "rebatch"), partial(Rebatch, rows))
        return result._like(result._taps, self._layout)

    def exchange(self, *keys: str, name: str | None = None) -> "ColumnStream":
        """Bring rows that agree in these columns to the same worker's copy of the next operator."""
        return self._routed(ColumnExchange(self._builder.name(name, "exchange"), keys))

    def group_by(self, *keys: str) -> "Groups":
        """The rows that agree in these columns, to be aggregated. With none, all rows."""
        return Groups(self, keys)

    def join(
        self,
        other: "ColumnStream",
        on: str | Sequence[str],
        *,
        suffix: str = "_right",
        name: str | None = None,
    ) -> "ColumnStream":
        """The inner join, per time. As in SQL, a null key matches nothing.

        The result has this stream's columns, then the other's. A name in both gets `suffix`.
        """
        keys = (on,) if isinstance(on, str) else tuple(on)
        name = self._builder.name(name, "join_columns")
        if not keys or not isinstance(other, ColumnStream):
            raise FlowError(f"{name!r} needs another stream of columns, and at least one key")
        left, right = (side._routed(ColumnExchange(name, keys)) for side in (self, other))
        return left._vertex(name, partial(ColumnJoin, keys, suffix), [right])[0]

    def rows(self) -> Stream[tuple[Any, ...]]:
        """The rows as tuples."""
        return Stream(self._builder, self._scope, self._taps, self._layout)

    @overload
    def apply(
        self,
        factory: Factory,
        *others: BaseStream,
        outputs: Literal[1] = 1,
        name: str | None = None,
    ) -> "ColumnStream": ...

    @overload
    def apply(
        self, factory: Factory, *others: BaseStream, outputs: int, name: str | None = None
    ) -> Any: ...

    def apply(
        self, factory: Factory, *others: BaseStream, outputs: int = 1, name: str | None = None
    ) -> Any:
        """As `Stream.apply`, for a vertex that sends Arrow batches."""
        return self._apply(factory, others, outputs, name)

    def iterate(
        self,
        body: "Callable[..., tuple[ColumnStream, ColumnStream]]",
        *others: BaseStream,
        name: str | None = None,
        max_rounds: int | None = DEFAULT_MAX_ROUNDS,
    ) -> "ColumnStream":
        """As `Stream.iterate`."""
        result: ColumnStream = self._iterate(body, others, name, max_rounds)
        return result

    def _transform(
        self, kind: str, name: str | None, function: Callable[[Any], Any], layout: Any = None
    ) -> "ColumnStream":
        behaviour = Stateless(column_steps.on_columns(function))
        return self._step(self._builder.name(name, kind), behaviour, layout)


class Groups:
    """The result of `ColumnStream.group_by`."""

    def __init__(self, stream: ColumnStream, keys: tuple[str, ...]) -> None:
        self._stream = stream
        self._keys = keys

    def aggregate(
        self,
        aggregates: Mapping[str, Aggregate] | None = None,
        /,
        *,
        name: str | None = None,
        **more: Aggregate,
    ) -> ColumnStream:
        """One row for each group, per time: its keys, then the aggregates.

        ``n="count"`` counts rows. ``total=("price", "sum")`` applies ``count``, ``sum``, ``min``,
        ``max`` or ``mean`` to a column's values that are not null. A dictionary of them serves too.
        """
        if name == "count" or not isinstance(name, str | None):
            raise FlowError(_NAME_IS_TAKEN.format(operator="aggregate"))
        aggregates = {**(aggregates or {}), **more}
        if not self._keys and not aggregates:
            raise FlowError("aggregate needs a key or an aggregate")
        builder = self._stream._builder
        name = builder.name(name, "aggregate")
        aggregation = Aggregation(self._keys, aggregates)
        prepare = Stateless(aggregation.partial, partial(AggregateCombiner, aggregation))
        partials = self._stream._step(builder.name(f"{name}/prepare", ""), prepare)
        exchanged = partials._routed(ColumnExchange(name, self._keys))
        (result,) = exchanged._vertex(name, partial(GroupAggregate, aggregation))
        return result._like(result._taps, [*self._keys, *aggregates])
