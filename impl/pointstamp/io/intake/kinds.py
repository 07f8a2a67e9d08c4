"""Columns of `object` in JSON Lines, whose values must be of one kind to be an Arrow column.

Arrow would pick a type for each batch, so a key could be 1 in one epoch and 1.0 in the next.
"""

from collections.abc import Sequence
from typing import Any

from pointstamp.io.intake.reals import EXACT_BELOW
from pointstamp.io.reading.parser import MalformedError
from pointstamp.support.wording import shown

_DESCRIBED = {
    str: "text",
    int: "an integer",
    float: "a number",
    bool: "true or false",
    list: "an array",
    dict: "an object",
}


def of_one_kind(values: Sequence[Any], name: str, kind: type | None) -> Sequence[Any]:
    """A whole number is of either kind of number. Any other value is a bad row."""
    if kind is None or set(map(type, values)) <= {kind, type(None)}:
        return values
    alike = [
        kind(value) if kind in (int, float) and _is_whole(value) else value for value in values
    ]
    culprits = {
        row: MalformedError(
            f"column {shown(name)} holds {shown(value)}, but its first value is "
            f"{_DESCRIBED[kind]}, and all must be of one kind"
        )
        for row, value in enumerate(alike)
        if value is not None and type(value) is not kind
    }
    if culprits:
        error = MalformedError(culprits[min(culprits)].cause)
        error.culprits = lambda: culprits
        raise error
    return alike


def _is_whole(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < EXACT_BELOW and value == int(value)
