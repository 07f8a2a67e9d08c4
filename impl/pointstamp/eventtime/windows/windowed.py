"""What a user does with windows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pointstamp.errors import FlowError
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.keyed_events import KeyedEvents, by_key
from pointstamp.eventtime.windows.folds import Fold, folding
from pointstamp.eventtime.windows.shapes import Kind, Tally, shape_of


class Windowed:
    """The result of `KeyedEvents.window`. Each result has the timestamp ``end - 1``."""

    def __init__(self, keyed: KeyedEvents, kind: Kind) -> None:
        self._keyed = keyed
        self._wires = keyed._wires
        self._shape = shape_of(kind, self._wires.timeline)
        # A count window takes a late record where it comes, and so revises nothing.
        self._allowance = 0 if isinstance(self._shape, Tally) else self._wires.allowance

    def fold(
        self, initial: Any, fold: Callable[[Any, Any], Any], *, name: str | None = None
    ) -> Events:
        """A named tuple ``(key, start, end, value)`` for each window, under the window's key.

        The value begins as a copy of `initial` or, if that is a function, as its result. It becomes
        ``fold(value, record)`` for each record's value, in order of event time.
        """
        if not callable(fold):
            raise FlowError(f"fold takes an initial value and then a function, not {fold!r}")
        name = self._wires.name(name, "fold_windows")
        factory = folding(Fold(initial, fold, self._wires.timeline), self._shape, self._allowance)
        (results,) = by_key(self._keyed._joined(name), name, factory)
        return Events(replace(results, allowance=self._allowance))

    def count(self, *, name: str | None = None) -> Events:
        """As `fold`, with the number of records as the value."""
        return self.fold(0, _counted, name=name)

    def collect(self, *, name: str | None = None) -> Events:
        """As `fold`, with a list of the records' values as the value."""
        return self.fold(list, _collected, name=name)


def _counted(count: int, value: Any) -> int:
    return count + 1


def _collected(values: list[Any], value: Any) -> list[Any]:
    values.append(value)
    return values
