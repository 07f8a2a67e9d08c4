"""Streams of batches: joining small ones, and folding them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import pyarrow as pa

Batches: TypeAlias = Iterator[pa.RecordBatch]

WORTHWHILE_ROWS = 32_768
"""Below about this size, calling a kernel costs more than running it."""

_FOLD_BYTES = 4 << 20
PARTIAL_BYTES = 16 << 20
"""A worker passes on a partial result that has grown so large, and begins another."""


def joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def coalesced(batches: Batches) -> Batches:
    """The same rows in the same order, in batches that are worth a kernel's while."""
    held, rows, size = [], 0, 0
    for batch in batches:
        if len(batch):
            held.append(batch)
            rows += len(batch)
            size += batch.get_total_buffer_size()
        if rows >= WORTHWHILE_ROWS or size >= _FOLD_BYTES:
            yield joined(held)
            held, rows, size = [], 0, 0
    if held:
        yield joined(held)


def folded(
    batches: Batches, shrink: Callable[[pa.RecordBatch], pa.RecordBatch], is_partial: bool
) -> Batches:
    """`shrink` of all the rows, without holding them all. A partial result may come in pieces.

    What is held is shrunk each time that it has doubled, so the work is linear.
    """
    held, size, shrunk_size = [], 0, 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size > max(2 * shrunk_size, _FOLD_BYTES):
            held = [shrink(joined(held))]
            size = shrunk_size = held[0].get_total_buffer_size()
            if is_partial and size > PARTIAL_BYTES:
                yield held.pop()
                size = shrunk_size = 0
    if held:
        yield shrink(joined(held))


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return batch if batch.schema == schema else batch.cast(schema)


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)
