"""JSON Lines: a record is a line's value."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.reading.columns import conform, folded, misfit
from pointstamp.io.reading.parser import LONE_CR, MalformedError, Parser, decoded
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.reading.text import line_list
from pointstamp.support.wording import counted, listed, shown
from pointstamp_spec.vertex import Batch

DEEPEST = 200
"""Python could parse a few times this, but could then not pickle it."""

_ONE_A_LINE = ". This looks like a JSON document, but JSON Lines has each record on one line"
_NO_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)++')


class JsonLinesParser(Parser):
    def __init__(self, schema: pa.Schema | None, spelling: Spelling) -> None:
        self._spelling = spelling
        self._schema = schema
        self._decoder = json.JSONDecoder(object_pairs_hook=_object)

    def is_skipped(self, record: bytes) -> bool:
        return record.decode(errors="replace").isspace()

    def is_suspect(self, record: bytes) -> bool:
        try:
            value = self._value(decoded(record))
            if self._schema is not None:
                row_of(value, self._schema.names)
        except MalformedError:
            return True
        return False

    def convert(self, data: bytes) -> Batch:
        values = [self._value(line) for line in line_list(data) if line and not line.isspace()]
        if self._schema is None or not values:
            return [tuple(value) if type(value) is list else value for value in values]
        names = self._schema.names
        rows = [row_of(value, names) for value in values]
        columns = [[row[position] for row in rows] for position in range(len(names))]
        arrays = [
            column_of(column, field, self._spelling)
            for column, field in zip(columns, self._schema, strict=True)
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)

    def _value(self, line: str) -> Any:
        if len(line) > DEEPEST and _is_too_deep(line):
            raise MalformedError(f"the JSON is nested too deeply: the limit is {DEEPEST} levels")
        try:
            # This is `decode` without its two searches for white space.
            if line[0] in '[{"':
                value, end = self._decoder.raw_decode(line)
                if end == len(line):
                    return value
            return self._decoder.decode(line)
        except json.JSONDecodeError as error:
            if "\r" in line.strip():
                raise MalformedError(LONE_CR) from None
            cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            advice = _ONE_A_LINE if line.strip() in ("[", "{", "[{") else ""
            raise MalformedError(f"not one JSON value ({cause}): {shown(line)}{advice}") from None
        except ValueError:
            raise MalformedError("an integer has too many digits") from None


def _is_too_deep(line: str) -> bool:
    if line.count("[") + line.count("{") <= DEEPEST:
        return False
    brackets = np.frombuffer(_NO_BRACKET.sub("", line).encode(), np.uint8)
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    return bool(steps.cumsum(dtype=np.int32).max(initial=0) > DEEPEST)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise MalformedError(f"an object repeats the key {shown(key)}")
    return members


def row_of(
    value: Any, names: list[str], may_lack: Callable[[str], bool] = lambda name: False
) -> Sequence[Any]:
    if isinstance(value, dict):
        try:
            return [value[name] for name in names]
        except KeyError:
            return [_member(value, name, may_lack) for name in names]
    row = value if isinstance(value, list | tuple) else [value]
    if len(row) != len(names):
        expected = counted(len(names), "value")
        raise MalformedError(f"expected {expected} ({listed(names)}), found {len(row)}")
    return row


def _member(members: dict[Any, Any], name: str, may_lack: Callable[[str], bool]) -> Any:
    if name in members:
        return members[name]
    # A key in another letter case is a misspelling, and null would lose its value.
    if may_lack(name) and folded(name) not in map(folded, members):
        return None
    keys = listed(list(members)) or "none"
    raise MalformedError(f"there is no key {shown(name)}; there are: {keys}") from None


def column_of(values: Sequence[Any], field: pa.Field, spelling: Spelling) -> pa.Array:
    """Each JSON type is converted apart, or Arrow would take true among numbers for 1."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1:
        apart = [[value if type(value) is kind else None for value in values] for kind in kinds]
        return pc.coalesce(*[column_of(some, field, spelling) for some in apart])
    try:
        # As text, integers can be of any width.
        if kinds == {int} and field.type in (pa.uint64(), pa.float64(), pa.string()):
            values = [None if value is None else str(value) for value in values]
        array = pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        raise misfit(values[0], field) from None
    return conform(array, field, spelling)
