"""Where rows and changes come from outside: from a stream, or from a user's function."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Changes,
    Names,
    NotColumnar,
    Row,
    as_list,
    in_best_form,
    is_few,
    with_plain_types,
)

_PLAIN = frozenset({int, str, float})


def checked_function(value: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(value):
        raise ps.FlowError(f"{value!r} is not a function")
    return value


def checked_names(columns: Sequence[str]) -> Names:
    if not isinstance(columns, Iterable) or isinstance(columns, str):
        raise ps.FlowError(f"columns must be a list of names, not {columns!r}")
    names = tuple(columns)
    if not all(isinstance(name, str) for name in names):
        raise ps.FlowError(f"columns must be a list of names, not {columns!r}")
    for name in names:
        if name.partition("@")[0] == DIFF:
            raise ps.FlowError(f"a column cannot be called {name!r}: {DIFF!r} counts the rows")
        if names.count(name) > 1:
            raise ps.FlowError(f"there would be two columns called {name!r}")
    return names


def checked_row(row: Any, columns: Names) -> Row:
    if not isinstance(row, tuple | list) or len(row) != len(columns):
        raise ps.JobError(f"{row!r} is not a tuple with the columns {', '.join(columns)}")
    fields = tuple(row)
    try:
        hash(fields)
    except TypeError as error:
        raise ps.JobError(f"{row!r} cannot be a row, because of an {error}") from None
    if _holds_nan(fields):
        raise ps.JobError(f"{row!r} cannot be a row: NaN equals nothing, so it could never go")
    return fields


def _holds_nan(fields: Iterable[Any]) -> bool:
    for field in fields:
        if field != field or (type(field) not in _PLAIN and _is_nest_with_nan(field)):
            return True
    return False


def _is_nest_with_nan(field: Any) -> bool:
    return isinstance(field, tuple | frozenset) and _holds_nan(field)


def admitted(records: Any, columns: Names, has_diffs: bool) -> Changes:
    """A batch of a stream's records as changes. Without diffs, each is an insertion."""
    names = (*columns, DIFF) if has_diffs else columns
    if not isinstance(records, list):
        if not is_few(records) and _is_sound(records, names):
            batch = records.rename_columns(names)
            with suppress(NotColumnar):
                return with_plain_types(batch if has_diffs else kernels.once_each(batch))
        records = as_list(records)
    rows = [checked_row(_fields(record, names), names) for record in records]
    changes = [_with_whole_diff(row) if has_diffs else (*row, 1) for row in rows]
    return in_best_form(changes, columns)


def _is_sound(batch: pa.RecordBatch, names: Names) -> bool:
    """If it is not, the row path says what is wrong."""
    if batch.num_columns != len(names) or (DIFF in names and batch.columns[-1].null_count):
        return False
    floats = [column for column in batch.columns if pa.types.is_floating(column.type)]
    return not any(pc.any(pc.is_nan(column)).as_py() for column in floats)


def _fields(record: Any, names: Names) -> Any:
    if isinstance(record, tuple):
        return record
    if isinstance(record, Mapping):
        for name in names:
            if name not in record:
                raise ps.JobError(f"the record {record!r} has no {name!r}")
        return [record[name] for name in names]
    return (record,) if len(names) == 1 else record


def _with_whole_diff(change: Row) -> Row:
    if type(change[-1]) is int:
        return change
    if isinstance(change[-1], str):  # An input that declares no columns reads CSV as text.
        with suppress(ValueError):
            return (*change[:-1], int(change[-1]))
    if isinstance(change[-1], numbers.Integral) and not isinstance(change[-1], bool):
        return (*change[:-1], int(change[-1]))
    raise ps.JobError(f"the diff of {change!r} is not a whole number, such as 1 or -1")
