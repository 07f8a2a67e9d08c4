"""The values in a trace's JSON, each checked as it is taken."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from pointstamp_spec.time import Time


class MalformedError(Exception):
    """A line does not have the form that the format asks for."""


class Fields:
    """A JSON object that has only the `known` fields, and perhaps a note."""

    def __init__(self, value: Any, what: str, known: Collection[str]) -> None:
        if not isinstance(value, dict):
            raise MalformedError(f"{what} must be a JSON object, not {shown(value)}")
        for name in value:
            if name not in known and name != "note":
                raise MalformedError(
                    f"{what} has no field {shown(name)}; it has: {', '.join(known)}"
                )
        self._values = value
        self._what = what

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise MalformedError(f'{self._what} lacks the field "{name}"')
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def items(self, name: str) -> list[Any]:
        """A list, which may be left out if it is empty."""
        items = self.get(name, [])
        if not isinstance(items, list):
            raise MalformedError(f'"{name}" must be a list, not {shown(items)}')
        return items

    def objects(self, name: str, known: Collection[str]) -> Iterator["Fields"]:
        return (Fields(item, f'an item of "{name}"', known) for item in self.items(name))


def number(value: Any, what: str, least: int = 0, most: int | None = None) -> int:
    if type(value) is not int or value < least or (most is not None and value > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise MalformedError(f"{what} must be a whole number {bounds}, not {shown(value)}")
    return value


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise MalformedError(f"{what} must be a string, not {shown(value)}")
    return value


def one_of(value: Any, what: str, choices: Collection[str]) -> str:
    if text(value, what) not in choices:
        raise MalformedError(f"{what} must be one of {', '.join(choices)}, not {shown(value)}")
    return str(value)


def row(value: Any, *meanings: str) -> list[Any]:
    if not isinstance(value, list) or len(value) != len(meanings):
        raise MalformedError(f"expected [{', '.join(meanings)}], not {shown(value)}")
    return value


def time(value: Any, depth: int) -> Time:
    epoch, *counters = row(value, "epoch", *["counter"] * depth)
    for part in value:
        number(part, "each part of a time")
    return Time(epoch, tuple(counters))


def shown(value: Any) -> str:
    try:
        written = json.dumps(value)
    except RecursionError:
        return "a value that is nested too deeply"
    return written if len(written) <= 60 else f"{written[:57]}..."
