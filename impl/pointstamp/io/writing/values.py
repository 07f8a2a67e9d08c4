"""How one value is written as text, the same in every text format."""

import dataclasses
import datetime
import decimal
import json
import uuid
from enum import Enum
from typing import Any

import numpy as np


class UnfitError(Exception):
    """A record does not fit a format. The encoder that catches this names the record."""


def text_of(value: Any) -> str:
    """A value as a field of a table. Nested values become JSON.

    >>> [text_of(value) for value in (None, True, 1.0, "007", (1, "a"))]
    ['', 'true', '1.0', '007', '[1, "a"]']
    """
    if value is None:
        return ""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, int | tuple | list | dict):
        return json_of(value)
    return text_of(_simpler(value))


def json_of(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        cause = str(error)
        if cause.startswith("Out of range float"):
            cause = "JSON has no NaN or infinity"
        raise UnfitError(cause) from None


def fields_of(record: Any) -> dict[str, Any]:
    """A dataclass instance's fields, by name."""
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _simpler(value: Any) -> Any:
    """The nearest thing to a value that JSON has."""
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        return value.astimezone(datetime.UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal) and value.as_tuple().exponent == 0:
        return int(value)  # This is how Arrow holds an integer beyond 64 bits.
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, np.generic | np.ndarray) and value.dtype.char not in "gGmM":
        return value.tolist()
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    raise UnfitError(f"the format cannot hold a value of type {type(value).__name__}")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_simpler)
