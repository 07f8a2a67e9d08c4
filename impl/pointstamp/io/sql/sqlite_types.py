"""Which values a SQLite column keeps as they are.

A column takes any value, but converts it in silence towards its *affinity*, which follows from
words in the name of its type.
"""

import decimal
import math
import re
from typing import Any

from pointstamp.io.sql.chunks import NUMBERS, SPELLED, Kinds
from pointstamp.io.sql.database import Misfit
from pointstamp.support.wording import shown

_TYPES = {"boolean": "BOOLEAN", "integer": "INTEGER", "float": "REAL", "bytes": "BLOB"}
_AFFINITIES = {
    "INT": "integer",
    "CHAR|CLOB|TEXT": "text",
    "BLOB|^$": "none",
    "REAL|FLOA|DOUB": "real",
}
_NUMBER = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*(\0|\Z)", re.ASCII | re.IGNORECASE)
_KEPT_DIGITS = 15


def type_for(kinds: Kinds) -> str:
    """A new column's type. One without a type keeps every value as it is."""
    if kinds and kinds <= SPELLED - {"decimal"}:
        return "TEXT"
    return _TYPES.get(min(kinds), "") if len(kinds) == 1 else ""


def affinity_of(column_type: str) -> str:
    """
    >>> [affinity_of(name) for name in ("bigint", "VARCHAR(9)", "", "DOUBLE", "DATE")]
    ['integer', 'text', 'none', 'real', 'numeric']
    """
    for words, affinity in _AFFINITIES.items():
        if re.search(words, column_type.upper()):
            return affinity
    return "numeric"


def misfit(column_type: str, kinds: Kinds, values: list[Any]) -> Misfit | None:
    affinity = affinity_of(column_type)
    if kinds <= _always_kept(affinity):
        return None
    for position, value in enumerate(values):
        if cause := _change(affinity, value, is_number=kinds <= NUMBERS):
            return Misfit(position, cause)
    return None


def _always_kept(affinity: str) -> Kinds:
    if affinity == "text":
        return SPELLED | {"bytes"}
    if affinity == "none":
        return SPELLED | {"bytes", "boolean", "integer"}
    return frozenset(
        {"bytes", "boolean"} if affinity == "real" else {"bytes", "boolean", "integer"}
    )


def _change(affinity: str, value: Any, is_number: bool) -> str | None:
    """What would become of a value, if it would not be kept."""
    if isinstance(value, int | float):
        if isinstance(value, float) and math.isnan(value):
            return "cannot hold NaN, which SQLite turns into NULL"
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return "cannot hold an integer of more than 64 bits"
        if affinity == "text":
            return f"would turn {shown(value)} into text"
        if affinity == "real" and float(value) != value:
            return f"would round {shown(value)}"
    elif isinstance(value, str) and affinity not in ("text", "none") and _NUMBER.match(value):
        if not is_number:
            return f"would turn the text {shown(value)} into a number"
        if not _fits_a_float(decimal.Decimal(value)):
            return f"would round {shown(value)}"
    return None


def _fits_a_float(number: decimal.Decimal) -> bool:
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return len(digits) <= _KEPT_DIGITS and abs(number.adjusted()) < 300
