"""Batches of cells: how they are made from rows, sorted, merged and finished."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.batches import require_columns, table_of
from pointstamp.errors import JobError
from pointstamp.eventtime.forms import LOOSE_RANK, POSITION, RANK, visible
from pointstamp.eventtime.windows.columns.measures import EXTREME, MEASURES, Measure, Parts, Results
from pointstamp.eventtime.windows.columns.ranges import Ranges
from pointstamp.plain_types import operand
from pointstamp.support.arrays import Integers, Mask, canonical_keys

Cells: TypeAlias = pa.RecordBatch

# A cell's columns, besides its keys and parts. One that stands for a single row, whose place
# matters, also has that row's position and ranks.
EARLIEST, LATEST = "earliest", "latest"
ROWS = "rows"
DONE = "done"
"""Its windows that end by this time have been published."""
SEEN = "seen"
"""Whether what this very row completes or revises has been published."""


class CellLayout:
    """The keys and the aggregates of one operator. In cells they go by number."""

    def __init__(
        self,
        keys: Sequence[str],
        aggregates: Mapping[str, tuple[str | None, str]],
        open_columns: Iterable[str],
    ) -> None:
        self.keys = {f"key {number}": key for number, key in enumerate(keys)}
        self.names = list(aggregates)
        self.measures: dict[str, Measure] = {
            f"{number}: ": MEASURES[function](name, column, function, column in open_columns)
            for number, (name, (column, function)) in enumerate(aggregates.items())
            if column is not None
        }

    def of_rows(self, batch: pa.RecordBatch, **more: Any) -> Cells:
        read = [*self.keys.values(), *(measure.column for measure in self.measures.values())]
        require_columns(visible(batch).schema, read)
        columns = {
            name: canonical_keys(operand(batch.column(key))) for name, key in self.keys.items()
        }
        for prefix, measure in self.measures.items():
            columns |= _prefixed(prefix, measure.parts(operand(batch.column(measure.column))))
        return pa.record_batch({**columns, ROWS: np.ones(len(batch), np.int64), **more})

    def codes(self, cells: Cells) -> Integers:
        """A number for each cell's key. It means nothing in another batch."""
        codes = np.zeros(len(cells), np.int64)
        for number, name in enumerate(self.keys):
            if pa.types.is_nested(kind := cells.column(name).type):
                raise JobError(f"a column of type {kind} cannot be a key")
            own = _codes(cells.column(name))
            codes = _codes(pa.array(codes * len(cells) + own)) if number else own
        return codes

    def merged(self, cells: Cells, order: Integers, ranges: Ranges, **more: Any) -> Cells:
        """One cell for each range of the cells when they are taken in this order."""
        first = order[ranges.since]
        columns = {name: cells.column(name).take(first) for name in self.keys}
        for prefix, measure in self.measures.items():
            parts = {name: part.take(order) for name, part in _parts(cells, prefix).items()}
            columns |= _prefixed(prefix, measure.merged(parts, ranges))
        return pa.record_batch({**columns, ROWS: ranges.sums(integers(cells, ROWS)[order]), **more})

    def results(self, cells: Cells) -> Iterator[tuple[Mask | None, dict[str, pa.Array]]]:
        """The cells' aggregates for each choice of types, and the cells for which it holds."""
        rows = integers(cells, ROWS)
        choices: dict[str, Results] = {name: [(None, cells.column(ROWS))] for name in self.names}
        for prefix, measure in self.measures.items():
            results = measure.results(_parts(cells, prefix), rows)
            choices[measure.name] = [each for each in results if each[0] is None or each[0].any()]
        for choice in product(*choices.values()):
            masks = [mask for mask, _ in choice if mask is not None]
            columns = {name: column for name, (_, column) in zip(choices, choice, strict=True)}
            yield np.logical_and.reduce(masks) if masks else None, columns

    def united(self, batches: Sequence[Cells]) -> Cells:
        """A column that some of them lack is null there."""
        if len(batches) == 1:
            return batches[0]
        try:
            table = table_of(batches)
        except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
            raise JobError(self._clash(batches) or str(error)) from None
        return pa.concat_batches(table.to_batches())

    def _clash(self, batches: Sequence[Cells]) -> str | None:
        extremes = {prefix + EXTREME: each.column for prefix, each in self.measures.items()}
        for name, column in (self.keys | extremes).items():
            found = {str(b.column(name).type) for b in batches if name in b.schema.names} - {"null"}
            if len(found) > 1:
                return (
                    f"the column {column!r} has values of the types {' and '.join(sorted(found))}"
                )
        return None


def integers(cells: Cells, name: str) -> Integers:
    column = cells.column(name)
    values: Integers = (column.fill_null(0) if column.null_count else column).to_numpy()
    return values


def flags(cells: Cells, name: str) -> Mask:
    values: Mask = cells.column(name).fill_null(False).to_numpy(zero_copy_only=False)
    return values


def with_column(cells: Cells, name: str, values: Any) -> Cells:
    return cells.set_column(cells.schema.get_field_index(name), name, pa.array(values))


def where(cells: pa.RecordBatch, mask: Mask) -> pa.RecordBatch:
    return cells if mask.all() else cells.take(np.flatnonzero(mask))


def place_of_rows(batch: pa.RecordBatch) -> dict[str, Any]:
    """Rows' positions and ranks, under names that agree among the branches of a merged stream."""
    ranks = [batch.column(n) for n in batch.schema.names if n.startswith((RANK, LOOSE_RANK))]
    named = {f"{LOOSE_RANK}{number:03} {rank.type}": rank for number, rank in enumerate(ranks)}
    return {POSITION: batch.column(POSITION), SEEN: np.zeros(len(batch), np.bool_), **named}


def ranks_of(cells: Cells) -> dict[str, pa.Array]:
    names = sorted(name for name in cells.schema.names if name.startswith(LOOSE_RANK))
    return {name: cells.column(name) for name in names}


def by_place(cells: Cells, codes: Integers, positions: Integers) -> Integers:
    """The order of cells by key, position and rank."""
    columns = [pa.array(codes), pa.array(positions)]
    for rank in ranks_of(cells).values():
        if rank.null_count < len(rank):
            columns += [rank.is_valid(), rank] if rank.null_count else [rank]
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    indices: Integers = order.to_numpy().view(np.int64)
    return indices


def _codes(column: pa.Array) -> Integers:
    encoded = column.dictionary_encode(null_encoding="encode")
    codes: Integers = encoded.indices.fill_null(0).to_numpy().astype(np.int64)
    return codes


def _prefixed(prefix: str, parts: Parts) -> Parts:
    return {prefix + name: part for name, part in parts.items()}


def _parts(cells: Cells, prefix: str) -> Parts:
    names = {
        name.removeprefix(prefix): name for name in cells.schema.names if name.startswith(prefix)
    }
    return {
        part: cells.column(name) if part.startswith(EXTREME) else integers(cells, name)
        for part, name in names.items()
    }
