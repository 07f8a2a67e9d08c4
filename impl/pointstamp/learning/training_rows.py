"""From a table's rows to matrices of numbers, in shards that do not depend on the workers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.learning.newton import Floats
from pointstamp.support.numbers import plain_numbers

SHARDS = 32
MAX_FEATURES = 1000
INTERCEPT = "(intercept)"
# Pandas and R save the numbers of the rows in a column without a name.
_ROW_NUMBERS = ""

Row = Mapping[str, Any]

DecimalMark = Literal["point", "comma"]
MARKS = {"point": ".", "comma": ","}

_TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Reading:
    """Which columns are the label and the features, and how they become numbers."""

    label: str
    features: Sequence[str] | None
    positive: object
    decimal: DecimalMark | None

    def names(self, row: Row) -> tuple[str, ...]:
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            raise ps.InputError(f"a training row must have named columns, unlike {row!r}")
        others = set(row) - {_as_spelt(row, self.label), _ROW_NUMBERS}
        names = sorted(others if self.features is None else self.features)
        if len(names) > MAX_FEATURES:
            raise ps.InputError(f"there are {len(names):,} features; the limit is {MAX_FEATURES:,}")
        if INTERCEPT in names:
            raise ps.InputError(f"a feature cannot be called {INTERCEPT!r}")
        return tuple(names)

    def matrix(self, rows: list[Row], names: tuple[str, ...]) -> Floats:
        """The labels, and then the features."""
        try:
            columns = [self._numbers(name, _column(rows, name)) for name in names]
            labels = list(map(self._label, _column(rows, self.label)))
        except KeyError as missing:
            found = ", ".join(next(row for row in rows if missing.args[0] not in row))
            raise ps.InputError(f"there is no column {missing} in a row of: {found}") from None
        if self.features is None and _width(widest := max(rows, key=_width)) > len(names) + 1:
            raise differing_features(names, self.names(widest))
        return np.column_stack([labels, *columns])

    def _numbers(self, name: str, values: list[Any]) -> Floats:
        plain = values if self.decimal is None else _respelt(values, MARKS[self.decimal])
        numbers = np.fromiter(map(_number, plain), np.float64, len(values))
        if not (is_finite := np.isfinite(numbers)).all():
            value = values[int(is_finite.argmin())]
            raise ps.InputError(f"the feature {name!r} has the value {value!r}, {_advice(value)}")
        return numbers

    def _label(self, value: object) -> float:
        text = str(value).strip()
        if value is None or text.lower() in ("", "nan"):
            raise ps.InputError(f"a row has no label in the column {self.label!r}")
        if self.positive is not None:
            is_alike = text.casefold() == str(self.positive).casefold()
            return is_alike or _number(value) == _number(self.positive)
        if (number := _number(value)) not in (0, 1):
            raise ps.InputError(
                f"the column {self.label!r} has the label {value!r}. Labels must be 0 and 1, or "
                "false and true, unless `positive` says which label counts as 1"
            )
        return number


def differing_features(some: Sequence[str], others: Sequence[str]) -> ps.InputError:
    return ps.InputError(f"only some rows have the column {min(set(some) ^ set(others))!r}")


def _width(row: Row) -> int:
    return len(row) - (_ROW_NUMBERS in row)


def _as_spelt(row: Row, name: str) -> str:
    """The row's own name for a column, which may differ in case."""
    alike = [] if name in row else [own for own in row if own.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _column(rows: list[Row], name: str) -> list[Any]:
    spelling = _as_spelt(rows[0], name)
    return [row[spelling] for row in rows]


def _number(value: Any) -> float:
    """NaN if it is not one."""
    try:
        return math.nan if isinstance(value, str) and "_" in value else float(value)
    except (TypeError, ValueError, OverflowError):
        return _TRUTHS.get(str(value).strip().lower(), math.nan)


def _respelt(values: list[Any], mark: str) -> list[Any]:
    """Text as a program would write it. Under a decimal comma, ``1.5`` is no number."""
    texts = [each.strip() if isinstance(each, str) else "" for each in values]
    numbers = plain_numbers(pa.array(texts), mark).to_pylist()
    return [
        number or (None if "." in text else value)
        for value, text, number in zip(values, texts, numbers, strict=True)
    ]


def _advice(value: Any) -> str:
    fitting = [
        f"decimal={name}"
        for name, mark in MARKS.items()
        if math.isfinite(_number(_respelt([value], mark)[0]))
    ]
    if fitting:
        return f"which is a number only with the parameter {' or '.join(fitting)}"
    return (
        "which is not a finite number. Encode text and fill gaps first, or leave it out of "
        "`features`"
    )


def as_batch(shards: Any, matrix: Floats) -> pa.RecordBatch:
    rows = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    return pa.record_batch({"shard": shards, "row": rows})


def matrix_of(batch: pa.RecordBatch) -> Floats:
    matrix: Floats = batch["row"].flatten().to_numpy().reshape(len(batch), -1)
    return matrix


def sharded(matrix: Floats) -> pa.RecordBatch:
    return as_batch(np.fromiter(map(crc32, matrix), np.int64, len(matrix)) % SHARDS, matrix)


def by_shard(batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A batch for each shard. Its rows are sorted, so that sums ignore the order of arrival."""
    shards = np.concatenate([batch["shard"].to_numpy() for batch in batches])
    matrix = np.concatenate([matrix_of(batch) for batch in batches])
    for shard in np.unique(shards):
        rows = matrix[shards == shard]
        order = rows.view(f"V{rows[0].nbytes}").ravel().argsort()
        yield as_batch(np.full(len(rows), shard), rows[order])
