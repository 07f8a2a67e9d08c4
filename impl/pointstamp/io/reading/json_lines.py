"""JSON Lines: a record is a line's value."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.reading.columns import conform, misfit
from pointstamp.io.reading.parser import LONE_CR, MalformedError, Parser
from pointstamp.io.reading.text import line_list
from pointstamp.io.wording import counted, listed, shown
from pointstamp_spec.vertex import Batch


class JsonLinesParser(Parser):
    def __init__(self, schema: pa.Schema | None) -> None:
        self._schema = schema
        self._decoder = json.JSONDecoder(object_pairs_hook=_object)

    def convert(self, data: bytes) -> Batch:
        values = [self._value(line) for line in line_list(data) if line and not line.isspace()]
        if self._schema is None or not values:
            return [tuple(value) if type(value) is list else value for value in values]
        names = self._schema.names
        rows = [_row(value, names) for value in values]
        columns = [[row[position] for row in rows] for position in range(len(names))]
        return pa.RecordBatch.from_arrays(
            list(map(_column, columns, self._schema)), schema=self._schema
        )

    def _value(self, line: str) -> Any:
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
            raise MalformedError(f"not one JSON value ({cause}): {shown(line)}") from None
        except RecursionError:
            raise MalformedError("the JSON is nested too deeply") from None
        except ValueError:
            raise MalformedError("an integer has too many digits") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise MalformedError(f"an object repeats the key {shown(key)}")
    return members


def _row(value: Any, names: list[str]) -> list[Any]:
    if isinstance(value, dict):
        try:
            return [value[name] for name in names]
        except KeyError as error:
            missing, keys = shown(error.args[0]), listed(list(value)) or "none"
            raise MalformedError(f"there is no key {missing}; there are: {keys}") from None
    row = value if isinstance(value, list) else [value]
    if len(row) != len(names):
        expected = counted(len(names), "value")
        raise MalformedError(f"expected {expected} ({listed(names)}), found {len(row)}")
    return row


def _column(values: Sequence[Any], field: pa.Field) -> pa.Array:
    """Each JSON type is converted apart, or Arrow would take true among numbers for 1."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1:
        apart = [[value if type(value) is kind else None for value in values] for kind in kinds]
        return pc.coalesce(*[_column(some, field) for some in apart])
    try:
        # As text, integers can be of any width.
        if kinds == {int} and field.type in (pa.uint64(), pa.float64(), pa.string()):
            values = [None if value is None else str(value) for value in values]
        array = pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        raise misfit(values[0], field) from None
    return conform(array, field)
