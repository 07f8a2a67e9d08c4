"""Records as JSON, without pickle.

JSON's own values stand for themselves. Any other is an object with one key, which names its type.
"""

import dataclasses
import datetime
import importlib
import math
import sys
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from operator import attrgetter
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_NUMPY_KINDS = "biufcU"
_WIDEST_ITEM = 1 << 20
_MOST_BITS_IN_DECIMAL = 2_000
"""Python may refuse to read or write a number of over 640 decimal digits."""

_TEXTS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    int: (hex, lambda text: int(text, 16)),
    float: (repr, float),
    complex: (repr, complex),
    bytes: (bytes.hex, bytes.fromhex),
    bytearray: (bytearray.hex, bytearray.fromhex),
    Decimal: (str, Decimal),
    Fraction: (str, lambda text: Fraction(*map(int, text.split("/")))),
    UUID: (str, UUID),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.time: (datetime.time.isoformat, datetime.time.fromisoformat),
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
}
_PARSERS = {kind.__name__: parse for kind, (_, parse) in _TEXTS.items()}


def encode(value: Any) -> Any:
    """
    >>> encode([(1, "a"), {2: b"!"}])
    [{'tuple': [1, 'a']}, {'dict': [[2, {'bytes': '21'}]]}]
    """
    kind = type(value)
    if kind is int and value.bit_length() > _MOST_BITS_IN_DECIMAL:
        return {"int": hex(value)}
    if kind in (type(None), bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [encode(part) for part in value]
    if kind is dict:
        return {"dict": [[encode(key), encode(part)] for key, part in value.items()]}
    if kind in _COLLECTIONS.values():
        parts = [encode(part) for part in value]
        return {kind.__name__: parts if kind is tuple else sorted(parts, key=repr)}
    if kind is datetime.datetime and isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
        return {"zoned": [value.isoformat(), value.tzinfo.key]}
    if kind in _TEXTS:
        return {kind.__name__: _TEXTS[kind][0](value)}
    if kind is datetime.timedelta:
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _NUMPY_KINDS:
        return {"numpy": [value.dtype.str, encode(value.tolist())]}
    return _encode_instance(value)


def _encode_instance(value: Any) -> Any:
    kind: Any = type(value)
    contents: Any
    if isinstance(value, Enum):
        contents = value.value
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        contents = list(value)
    elif dataclasses.is_dataclass(kind):
        contents = {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    elif kind.__new__ == vars(object)["__new__"] and hasattr(value, "__dict__"):
        contents = vars(value)
    else:
        return {"unsaved": kind.__name__}
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return {"instance": [kind.__module__, Path(file).name, kind.__qualname__, encode(contents)]}


def decode(stored: Any) -> Any:
    """Raises `ValueError`, or another built-in error, if `stored` is malformed."""
    if isinstance(stored, list):
        return [decode(part) for part in stored]
    if not isinstance(stored, dict):
        return stored
    match list(stored.items()):
        case [("dict", list(pairs))]:
            return dict(decode(pairs))
        case [(tag, list(parts))] if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](decode(parts))
        case [(tag, str(text))] if tag in _PARSERS:
            return _PARSERS[tag](text)
        case [("zoned", [str(text), str(zone)])]:
            return datetime.datetime.fromisoformat(text).astimezone(ZoneInfo(zone))
        case [("timedelta", list(parts))]:
            return datetime.timedelta(*parts)
        case [("numpy", [str(dtype), contents])]:
            return np.array(decode(contents), _plain_dtype(dtype))[()]
        case [("instance", [str(module), str(file), str(name), contents])]:
            return _decode_instance(_find_class(module, file, name), decode(contents))
        case [("unsaved", name)]:
            raise ValueError(f"a record held a {name}, which a schedule file cannot store")
    raise ValueError(f"{stored!r:.200} is not a stored value")


def _plain_dtype(name: str) -> np.dtype[Any]:
    dtype = np.dtype(name)
    if dtype.kind not in _NUMPY_KINDS or dtype.itemsize > _WIDEST_ITEM:
        raise ValueError(f"an array cannot be of {name!r:.60}")
    return dtype


def _decode_instance(kind: Any, contents: Any) -> Any:
    if issubclass(kind, Enum):
        return kind(contents)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, contents)
    instance = object.__new__(kind)
    for name, value in contents.items():
        object.__setattr__(instance, name, value)
    return instance


def _find_class(module_name: str, file: str, name: str) -> Any:
    """A flow's file has one module name as a script and another as a FLOW, so its name leads."""
    loaded = [
        module
        for module in reversed(list(sys.modules.values()))
        if Path(getattr(module, "__dict__", {}).get("__file__") or "?").name == file
        and module.__name__.startswith("_flow_")
    ]
    try:
        return attrgetter(name)(loaded[0] if loaded else importlib.import_module(module_name))
    except (ImportError, AttributeError):
        raise ValueError(f"a record's class, {name} in {module_name}, cannot be found") from None
