"""Stateless steps from batch to batch, and the vertex that runs a fused chain of them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from pointstamp.batches import as_rows
from pointstamp.errors import JobError, failure
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex, note_record

Transform = Callable[[Batch], Batch]


class Step(NamedTuple):
    name: str
    transform: Transform


class BuiltIn(Vertex):
    """A vertex whose attributes are only its code, which a resumed program supplies anew."""

    def checkpoint(self) -> Any:
        return None

    def restore(self, value: Any) -> None:
        pass


class Chain(BuiltIn):
    """Takes a batch in either form. Each step converts it if need be."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        for name, transform in self.steps:
            try:
                batch = transform(batch)
            except Exception as error:
                raise failure(f"operator {name!r}", error) from error
            if not len(batch):
                return
        self.send_batch(0, batch, time)


class Partition(BuiltIn):
    def __init__(self, parts: int, choose: Callable[[Any], int]) -> None:
        self.parts = parts
        self.choose = choose

    def on_recv(self, port: int, record: Any, time: Time) -> None:
        part = self.choose(record)
        if part not in range(self.parts):
            raise ValueError(f"the function gave {part!r}, not a part from 0 to {self.parts - 1}")
        self.send_by(int(part), record, time)


def apply_to_each(function: Callable[[Any], Any], records: list[Any]) -> list[Any]:
    """The function's result for each record. An error notes the record that caused it."""
    results: list[Any] = []
    for record in records:
        try:
            results.append(function(record))
        except Exception as error:
            note_record(error, record)
            raise
    return results


def mapping(function: Callable[[Any], Any]) -> Transform:
    return lambda batch: apply_to_each(function, as_rows(batch))


def batch_mapping(function: Transform) -> Transform:
    def transform(batch: Batch) -> Batch:
        result = function(batch)
        if not isinstance(result, (list, pa.RecordBatch)):
            kind = type(result).__name__
            raise JobError(f"its function returned a {kind}, not a list or a pyarrow.RecordBatch")
        return result

    return transform


def filtering(predicate: Callable[[Any], object]) -> Transform:
    def transform(batch: Batch) -> Batch:
        kept = []
        for record in as_rows(batch):
            try:
                if predicate(record):
                    kept.append(record)
            except Exception as error:
                note_record(error, record)
                raise
        return kept

    return transform


def flat_mapping(function: Callable[[Any], Iterable[Any]]) -> Transform:
    def transform(batch: Batch) -> Batch:
        results: list[Any] = []
        for record in as_rows(batch):
            try:
                results.extend(function(record))
            except Exception as error:
                note_record(error, record)
                raise
        return results

    return transform


def inspecting(function: Callable[[Any], object]) -> Transform:
    def transform(batch: Batch) -> Batch:
        apply_to_each(function, as_rows(batch))
        return batch

    return transform


def unchanged(batch: Batch) -> Batch:
    return batch


def nothing(batch: Batch) -> Batch:
    return []
