"""Arranges a batch's records as named columns, and names the record that does not fit."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import pyarrow as pa

from pointstamp.batches import as_rows
from pointstamp.errors import JobError
from pointstamp.io.search import first_failure
from pointstamp.io.writing.late_columns import LateColumns
from pointstamp.io.writing.values import UnfitError, fields_of
from pointstamp.support.wording import counted, first_line, listed, shown
from pointstamp_spec.vertex import Batch

Names = tuple[str, ...]
Encoded = TypeVar("Encoded")


def encode_or_blame(encode: Callable[[Batch], Encoded], target: str, batch: Batch) -> Encoded:
    """Encode a batch, or raise a `JobError` that names the first record at fault."""

    def attempt(_start: int, stop: int) -> Encoded:
        # From the batch's start, since a record may be unfit only beside an earlier one.
        try:
            return encode(batch if stop == len(batch) else batch[:stop])
        except UnicodeError:
            raise UnfitError("it holds text that is not UTF-8") from None
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise UnfitError(first_line(error)) from None

    try:
        return attempt(0, len(batch))
    except UnfitError as error:
        index, own = first_failure(len(batch), attempt, error)
        raise unfit_record(shown_record(batch, index), target, str(own)) from None


def fitted(
    late: LateColumns | None, encode: Callable[[Batch], Encoded]
) -> Callable[[Batch], Encoded]:
    """An encoder that first gives late rows all their input's columns."""
    return partial(_encode_fitted, late, encode) if late else encode


def _encode_fitted(late: LateColumns, encode: Callable[[Batch], Encoded], batch: Batch) -> Encoded:
    return encode(late.fit(batch))


def unfit_record(record: str, target: str, cause: str) -> JobError:
    return JobError(f"cannot write the record {record} to {target}: {cause}")


def shown_record(batch: Batch, index: int) -> str:
    try:
        return shown(as_rows(batch[index : index + 1])[0])
    except (ValueError, OverflowError):  # Arrow has times that Python does not.
        return f"({', '.join(str(column[index : index + 1]) for column in batch.columns)})"


def named(batch: pa.RecordBatch, declared: Names | None) -> pa.RecordBatch:
    """An Arrow batch under the declared names: matched by name if it has them, else in order."""
    if declared is None:
        return batch
    _check_width(batch.num_columns, declared)
    if sorted(declared) == sorted(batch.schema.names):
        return batch.select(declared)
    return batch.rename_columns(declared)


def columns_of(batch: Batch, declared: Names | None) -> tuple[Names, list[Any]]:
    """A non-empty batch's column names, and each column as an Arrow array or a sequence."""
    if not isinstance(batch, list):
        batch = named(batch, declared)
        return tuple(batch.schema.names), batch.columns
    kinds = set(map(type, batch))
    if any(map(dataclasses.is_dataclass, kinds)):
        return columns_of(
            [fields_of(r) if dataclasses.is_dataclass(r) else r for r in batch], declared
        )
    names = declared or _names_in(batch)
    if not names:
        raise UnfitError("it has no fields")
    if all(issubclass(kind, dict) for kind in kinds):
        _check_keys(batch, names)
        return names, [[record.get(name) for record in batch] for name in names]
    if kinds - {tuple, list}:
        batch = [_row(record, names) for record in batch]
    for width in set(map(len, batch)):
        _check_width(width, names)
    return names, list(zip(*batch, strict=True))


def _names_in(records: list[Any]) -> Names:
    first = records[0]
    if isinstance(first, dict):
        dictionaries = (record for record in records if isinstance(record, dict))
        names = tuple(dict.fromkeys(chain.from_iterable(dictionaries)))
        if not all(isinstance(name, str) for name in names):
            raise UnfitError("a column's name must be text")
        return names
    if isinstance(first, tuple | list):
        numbered = tuple(f"column{number}" for number in range(1, len(first) + 1))
        return getattr(first, "_fields", numbered)
    return ("value",)


def _row(record: Any, names: Names) -> Sequence[Any]:
    if isinstance(record, dict):
        _check_keys([record], names)
        return [record.get(name) for name in names]
    fields = getattr(record, "_fields", names)
    if fields != names and set(fields) == set(names):
        return [getattr(record, name) for name in names]
    return record if isinstance(record, tuple | list) else (record,)


def _check_keys(records: list[dict[str, Any]], names: Names) -> None:
    for key in set(chain.from_iterable(records)).difference(names):
        raise UnfitError(f"{shown(key)} is not among the columns {listed(names)}")


def _check_width(width: int, names: Names) -> None:
    if width != len(names):
        expected = counted(len(names), "field")
        raise UnfitError(f"expected {expected} ({listed(names)}), found {width}")
