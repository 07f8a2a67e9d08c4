"""One key's timers."""

from typing import Any, NamedTuple

from pointstamp.eventtime.agenda import Agenda


class Setting(NamedTuple):
    due: Any
    """A position or, for an alarm, a reading of the wall clock."""
    position: int
    timestamp: int
    """These two are what its productions will have."""
    stalls: int
    """How many timers in a row have set one another without getting anywhere."""


class Timers:
    """Each tag has at most one. Those of one time fire in the order in which they were set."""

    __slots__ = ("_agenda", "_settings")

    def __init__(self) -> None:
        self._settings: dict[Any, Setting] = {}
        self._agenda: Agenda | None = None
        """Most keys never have two timers, and do without."""

    def __bool__(self) -> bool:
        return bool(self._settings)

    def set(self, tag: Any, setting: Setting) -> None:
        if self._agenda is None and self._settings and tag not in self._settings:
            self._agenda = Agenda()
            self._agenda.set(next(iter(self._settings)), self._only.due)
        self._settings[tag] = setting
        if self._agenda is not None:
            self._agenda.set(tag, setting.due)

    def cancel(self, tag: Any) -> None:
        self._settings.pop(tag, None)
        if self._agenda is not None:
            self._agenda.set(tag, None)

    def earliest(self) -> Any:
        if self._agenda is not None:
            return self._agenda.earliest()
        return self._only.due if self._settings else None

    def is_due(self, limit: Any) -> bool:
        return bool(self._settings) and self.earliest() <= limit

    def pop(self) -> tuple[Any, Setting]:
        """Take out the earliest."""
        if self._agenda is None:
            return self._settings.popitem()
        tag = self._agenda.pop()
        return tag, self._settings.pop(tag)

    @property
    def _only(self) -> Setting:
        return next(iter(self._settings.values()))
