"""Gives all the ids of one graph one type: 64-bit integers, wider ones, or text.

Each batch takes the narrowest type that loses nothing. The batches are then held until the widest
of their time is known, so where they were cut makes no difference.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import pointstamp as ps
from pointstamp.graph.arrays import WIDE_INTEGER, Array
from pointstamp.graph.parsing import INTEGER, doubtful_row, parsed

ID_TYPES = [pa.int64(), WIDE_INTEGER, pa.string()]
"""Each can hold the ids of those before it."""

EDGES, WIDTHS, VERTICES = 0, 1, 2
_ID_COLUMNS = {EDGES: ["src", "dst"], VERTICES: ["node"]}


class Width(NamedTuple):
    """What some ids need. The greatest of several serves them all."""

    place: int = 0
    """In `ID_TYPES`."""
    is_sure: bool = True
    doubt: str = ""
    """If it is not sure, a row that may be a spoilt one of integers."""


def narrowed(batch: pa.RecordBatch, port: int, values: Sequence[str], parse: bool) -> Any:
    """A batch of edges or vertices, checked, and with the narrowest type for its ids."""
    what = "an edge" if port == EDGES else "a vertex"
    columns = {}
    for name in [*_ID_COLUMNS[port], *values]:
        if name not in batch.schema.names:
            raise ps.InputError(f"{what} needs the column {name!r}; it has {batch.schema.names}")
        column = batch.column(name)
        column = column if name in values else _as_ids(column, name, parse)
        if column.null_count:
            row = batch.filter(column.is_null()).slice(0, 1).to_pylist()[0]
            raise ps.InputError(f"{what} lacks its {name}: {row}")
        columns[name] = column
    width = max(ID_TYPES.index(columns[name].type) for name in _ID_COLUMNS[port])
    batch = _widened(pa.record_batch(columns), port, width)
    if parse and port == EDGES and ID_TYPES[width] == pa.string():
        _refuse_header(batch)
    return batch


def width_of(batch: pa.RecordBatch, port: int, parse: bool) -> list[Width]:
    ids = [batch.column(name) for name in _ID_COLUMNS[port]]
    doubt = doubtful_row(ids) if parse and ids[0].type == pa.string() else None
    return [Width(ID_TYPES.index(ids[0].type), doubt is None, doubt or "")]


def is_id(ids: Array, wanted: int | str) -> Array:
    """Which of the ids is the wanted one, whether that is given as a number or as text."""
    text = str(wanted).strip()
    found: Array = ids == text if ids.dtype == object else np.zeros(len(ids), np.bool_)
    return found | (ids == int(text)) if re.match(INTEGER, text) else found


class UnifyIds(ps.Vertex):
    """Holds edges and vertices, and hears the width of every batch on every worker."""

    wants_arrow = None

    def __init__(self) -> None:
        self.widths: dict[ps.Time, Width] = {}

    def on_batch(self, port: int, batch: Any, time: ps.Time) -> None:
        if port == WIDTHS:
            self._hear(max(batch), time)
        else:
            self._held(port, time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        width = self.widths.pop(time, Width())
        if not width.is_sure:
            raise ps.InputError(
                f"the row {width.doubt!r} looks like a header, a gap or a number in another "
                "spelling, and would turn all the ids into text. Mend it, or say what they are: "
                "ids=int or ids=text"
            )
        for output, port in enumerate([EDGES, VERTICES]):
            for batch in self._held(port, time):
                self.send_batch(output, _widened(batch, port, width.place), time)
        self.context.discard_state(time)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, width in earlier.widths.items():
            self._hear(width, time)

    def _hear(self, width: Width, time: ps.Time) -> None:
        self.widths[time] = max(width, self.widths.get(time, width))

    def _held(self, port: int, time: ps.Time) -> Any:
        key = _ID_COLUMNS[port][0]
        return self.context.column_state(f"by {key}", [key], time)


def _widened(batch: pa.RecordBatch, port: int, width: int) -> pa.RecordBatch:
    for position, name in enumerate(_ID_COLUMNS[port]):
        if batch.column(position).type != ID_TYPES[width]:
            batch = batch.set_column(position, name, batch.column(position).cast(ID_TYPES[width]))
    return batch


def _refuse_header(edges: pa.RecordBatch) -> None:
    """Even among ids that are text, this one is no edge."""
    src, dst = (pc.equal(pc.ascii_lower(edges[name]), name) for name in _ID_COLUMNS[EDGES])
    if pc.and_(src, dst).true_count:
        raise ps.InputError("the edge from 'src' to 'dst' is a header; in .txt, put # before it")


def _as_ids(column: pa.Array, name: str, parse: bool) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_integer(column.type) or column.type == WIDE_INTEGER:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
        return column.cast(WIDE_INTEGER)
    if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
        raise ps.InputError(f"an id is an integer or text, but {name!r} holds {column.type}")
    column = parsed(column.cast(pa.string())) if parse else column.cast(pa.string())
    if column.type != pa.string():
        return column
    return pc.if_else(pc.equal(column, ""), None, column)
