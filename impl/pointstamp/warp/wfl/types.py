"""WFL's types: those of Arrow, and opaque ones such as areas."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

Type: TypeAlias = Any
"""A `pa.DataType` or an `Opaque`."""


@dataclass(frozen=True)
class Opaque:
    """The type of values that are Python objects. They can be used, but not put in a row."""

    description: str


AREA = Opaque("an area")


def is_list(type_: Type) -> bool:
    return family(type_) == "a list"


def is_record(type_: Type) -> bool:
    return isinstance(type_, pa.StructType)


def is_null(type_: Type) -> bool:
    return not isinstance(type_, Opaque) and bool(pa.types.is_null(type_))


def plain(type_: Type) -> Type:
    """The type that stands for all the ways in which Arrow can store the same values."""
    if isinstance(type_, Opaque):
        return type_
    if pa.types.is_dictionary(type_):
        return plain(type_.value_type)
    if pa.types.is_large_string(type_) or pa.types.is_string_view(type_):
        return pa.string()
    if pa.types.is_large_binary(type_) or pa.types.is_fixed_size_binary(type_):
        return pa.binary()
    return type_


def family(type_: Type) -> str:
    """A word for the type that leaves out its width, unit and parts."""
    if isinstance(type_, Opaque):
        return type_.description
    return _FAMILIES.get(plain(type_).id, "a value")


def describe(type_: Type) -> str:
    if is_list(type_):
        return f"a list (each {describe(type_.value_type)})"
    if is_record(type_):
        names = [field.name for field in type_]
        return f"a record {{{', '.join(names[:6])}{', ...' * (len(names) > 6)}}}"
    return f"a {type_}" if family(type_) == "a value" else family(type_)


def widened(type_: Type) -> Type:
    """The type in which arithmetic is done."""
    return {"an integer": pa.int64(), "a float": pa.float64()}.get(family(type_), plain(type_))


def instant(type_: Type) -> Type:
    """The type in which a time or date is computed with. One without a zone is in UTC."""
    return pa.timestamp("us", getattr(plain(type_), "tz", None) or "UTC")


def common(first: Type, second: Type) -> Type | None:
    """A type that holds the values of both."""
    first, second = plain(first), plain(second)
    if isinstance(first, Opaque) or isinstance(second, Opaque):
        return first if type(first) is type(second) and first == second else None
    if first == second or is_null(second):
        return first
    if is_null(first):
        return second
    if is_list(first) and is_list(second):
        element = common(first.value_type, second.value_type)
        return None if element is None else pa.list_(element)
    if is_record(first) and is_record(second):
        return _common_record(first, second)
    families = {family(first), family(second)}
    if families <= {"an integer", "a float"}:
        return pa.float64() if "a float" in families else pa.int64()
    if families <= {"a time", "a date"}:
        return instant(first if family(first) == "a time" else second)
    return pa.duration("us") if families == {"a duration"} else None


def extent(type_: Type) -> tuple[int, int]:
    """How deep a type is nested, and how many values it has side by side."""
    if is_list(type_):
        depth, width = extent(type_.value_type)
        return depth + 1, width
    if is_record(type_) and type_.num_fields:
        depths, widths = zip(*(extent(field.type) for field in type_), strict=True)
        return max(depths) + 1, sum(widths)
    return 0, 1


def _common_record(first: Type, second: Type) -> Type | None:
    names = [field.name for field in first]
    if names != [field.name for field in second]:
        return None
    types = [common(one.type, other.type) for one, other in zip(first, second, strict=True)]
    return (
        None if any(each is None for each in types) else pa.struct(zip(names, types, strict=True))
    )


_EXAMPLES = {
    "null": [pa.null()],
    "a Boolean": [pa.bool_()],
    "an integer": [
        *(pa.int8(), pa.int16(), pa.int32(), pa.int64()),
        *(pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
    ],
    "a float": [pa.float16(), pa.float32(), pa.float64(), pa.decimal128(1), pa.decimal256(1)],
    "text": [pa.string()],
    "bytes": [pa.binary()],
    "a time": [pa.timestamp("us")],
    "a date": [pa.date32(), pa.date64()],
    "a duration": [pa.duration("us")],
    "a list": [pa.list_(pa.null()), pa.large_list(pa.null()), pa.list_(pa.null(), 1)],
    "a map": [pa.map_(pa.string(), pa.null())],
    "a record": [pa.struct([])],
}
_FAMILIES = {example.id: name for name, examples in _EXAMPLES.items() for example in examples}
