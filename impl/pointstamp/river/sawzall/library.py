"""Sawzall's built-in functions, beyond those that all the languages have."""

import csv
import math
import operator
import re
import warnings
from functools import lru_cache
from typing import Any

from pointstamp.river.expressions.functions import FUNCTIONS, Signature
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Array
from pointstamp.river.sawzall.times import TIME_FUNCTIONS

STRINGS = Array(STRING)
MAX_NEW_ELEMENTS = 10_000_000
_MAX_SHIFT = 63


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> re.Pattern[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Python only warns that it will misread [[:alpha:]].
        try:
            return re.compile(pattern)
        except (re.error, Warning, OverflowError, RecursionError) as error:
            raise ValueError(f"this is not a regular expression: {error}") from None


def copied(value: Any) -> Any:
    """A value that shares nothing with the original, and whose parts can all be assigned."""
    if isinstance(value, dict):
        return {key: copied(element) for key, element in value.items()}
    return [copied(part) for part in value] if isinstance(value, list | tuple) else value


def sliced(value: Any, start: int, end: int) -> Any:
    return value[max(start, 0) : max(end, 0)]


def joined(first: Any, second: Any) -> list[Any]:
    return [*first, *second]


def filled(length: int, element: Any) -> list[Any]:
    if not 0 <= length <= MAX_NEW_ELEMENTS:
        raise ValueError(f"the length is not from 0 to {MAX_NEW_ELEMENTS:,}")
    return [element] * length


def _places(count: int) -> int:
    if not 0 <= count <= _MAX_SHIFT:
        raise ValueError(f"the shift is not from 0 to {_MAX_SHIFT}")
    return count


def _match(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text) is not None


def _matched_strings(pattern: str, text: str) -> list[str]:
    found = compiled(pattern).search(text)
    return [found[0], *found.groups("")] if found else []


def _matched_positions(pattern: str, text: str) -> list[int]:
    found = compiled(pattern).search(text)
    return [at for group in range(found.re.groups + 1) for at in found.span(group)] if found else []


def _saw_all(text: str, pattern: str) -> list[str]:
    return [found[0] for found in compiled(pattern).finditer(text)]


def _split_csv(line: str) -> list[str]:
    try:
        return next(csv.reader([line], strict=True))
    except csv.Error as error:
        raise ValueError(f"this is not a line of CSV: {error}") from None


def _replace(text: str, old: str, new: str, everywhere: bool) -> str:
    return text.replace(old, new, -1 if everywhere else 1)


_OWN: dict[str, list[Signature]] = {
    "int": [Signature((STRING, INT), INT, int)],
    "string": [Signature((BOOL,), STRING, lambda truth: "true" if truth else "false")],
    "ln": FUNCTIONS["log"],
    "log10": [Signature((FLOAT,), FLOAT, math.log10)],
    "match": [Signature((STRING, STRING), BOOL, _match)],
    "matchstrs": [Signature((STRING, STRING), STRINGS, _matched_strings)],
    "matchposns": [Signature((STRING, STRING), Array(INT), _matched_positions)],
    "sawzall": [Signature((STRING, STRING), STRINGS, _saw_all)],
    "split": [
        Signature((STRING,), STRINGS, str.split),
        Signature((STRING, STRING), STRINGS, str.split),
    ],
    "splitcsvline": [Signature((STRING,), STRINGS, _split_csv)],
    "strfind": [Signature((STRING, STRING), INT, lambda part, text: text.find(part))],
    "strrfind": [Signature((STRING, STRING), INT, lambda part, text: text.rfind(part))],
    "strreplace": [Signature((STRING, STRING, STRING, BOOL), STRING, _replace)],
    "trim": [Signature((STRING,), STRING, str.strip)],
}

LIBRARY = {
    name: [each for part in (FUNCTIONS, _OWN, TIME_FUNCTIONS) for each in part.get(name, [])]
    for name in FUNCTIONS | _OWN | TIME_FUNCTIONS
}
ON_BITS = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda number, count: number << _places(count),
    ">>": lambda number, count: number >> _places(count),
}
PATTERN_POSITIONS = {"match": 0, "matchstrs": 0, "matchposns": 0, "sawzall": 1}
"""Which argument of a function is a regular expression."""
