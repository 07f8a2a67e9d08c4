"""Gives columns the names and types that an input declares, without changing a value."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.wording import listed, shown

_NO_TEXT = pa.scalar(None, pa.string())
_ENDS_IN_ZONE = r"[T ].*(Z|[+-]\d\d(:?\d\d)?)$"


def positions_of(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted column is among a file's. It must be there exactly once."""
    counts = Counter(names)
    for name in wanted:
        if counts[name] == 0:
            raise MalformedError(f"there is no column {shown(name)}; there are: {listed(names)}")
        if counts[name] > 1 and not name:
            raise MalformedError(f"{counts[name]} columns have no name, among {listed(names)}")
        if counts[name] > 1:
            raise MalformedError(f"{counts[name]} columns are named {shown(name)}")
    positions = {name: position for position, name in enumerate(names)}
    return [positions[name] for name in wanted]


def conform(values: pa.Array, field: pa.Field) -> pa.Array:
    """The values as the field's type. Text is parsed; other types convert only if none is lost."""
    if values.type == field.type:
        return values
    try:
        values = plain(values)
        if values.null_count == len(values):
            return pa.nulls(len(values), field.type)
        if types.is_string(values.type) and not _is_text(field.type):
            return _from_text(values, field.type)
        if _converts(values.type, field.type):
            return values.cast(field.type)
    except pa.ArrowException:
        pass
    raise misfit(values[0].as_py(), field)


def misfit(value: object, field: pa.Field) -> MalformedError:
    return MalformedError(
        f"column {shown(field.name)} holds {shown(value)}, which is not {_described(field.type)}"
    )


def plain(values: pa.Array) -> pa.Array:
    """The values without the storage choices of the program that wrote them."""
    if types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if types.is_large_string(values.type) or types.is_string_view(values.type):
        return values.cast(pa.string())
    return values


def _from_text(text: pa.Array, kind: pa.DataType) -> pa.Array:
    text = pc.ascii_trim(text, " \t")
    text = pc.if_else(pc.equal(text, ""), _NO_TEXT, text)
    if types.is_integer(kind) and not pc.all(pc.ascii_is_decimal(text)).as_py():
        # Arrow would read hexadecimal, wrapping it to a negative number, and would refuse a plus.
        if not pc.all(pc.match_substring_regex(text, r"^[+-]?\d+$"), min_count=0).as_py():
            raise pa.ArrowInvalid("not decimal")
        text = pc.ascii_ltrim(text, "+")
    if types.is_timestamp(kind):
        zoned = pc.match_substring_regex(text, _ENDS_IN_ZONE)
        with_zone = pc.if_else(zoned, text, _NO_TEXT).cast(pa.timestamp(kind.unit, "UTC"))
        without_zone = pc.if_else(zoned, _NO_TEXT, text).cast(pa.timestamp(kind.unit))
        return pc.coalesce(with_zone.cast(kind), without_zone.cast(kind))
    return text.cast(kind)


def _converts(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether Arrow's checked cast keeps the meaning. It would also make 2 true, or cut a time."""
    if _is_text(target):
        return _is_text(source) or bool(types.is_integer(source))
    if types.is_timestamp(target) and types.is_date(source):
        return True
    families = (
        _is_number,
        types.is_timestamp,
        types.is_date,
        types.is_time,
        types.is_duration,
        types.is_nested,
    )
    return source == target or any(family(source) and family(target) for family in families)


def _is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def _is_text(kind: pa.DataType) -> bool:
    if types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _described(kind: pa.DataType) -> str:
    if types.is_integer(kind):
        return f"an integer ({kind})"
    if types.is_floating(kind):
        return "a number like 1234.5"
    if types.is_boolean(kind):
        return "true or false"
    if types.is_date(kind):
        return "a date like 2024-01-31"
    if types.is_timestamp(kind):
        return "a time like 2024-01-31T12:00:00Z"
    return "text" if _is_text(kind) else f"of type {kind}"
