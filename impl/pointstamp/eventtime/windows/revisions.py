"""One key's windows in a stream with an allowance, where a late record revises what was published.

Members are added in order of position. Before each, the windows that have ended by its position are
published, so what a late member changes depends on its position alone.
"""

import heapq
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from pointstamp.eventtime.timeline import BEGINNING
from pointstamp.eventtime.windows.shapes import Gap, Grid


class Publication(NamedTuple):
    position: int
    start: int
    end: int
    revision: int
    retracted: bool
    members: list[Any]
    """To be read at once, since it is the window's own list."""


@dataclass(slots=True)
class _Window:
    start: int
    end: int
    members: list[Any]
    revisions: int = 0

    def publish(self, position: int, retracted: bool = False) -> Publication:
        self.revisions += 1
        revision = self.revisions - 1
        return Publication(position, self.start, self.end, revision, retracted, self.members)


class Reviser(ABC):
    def __init__(self, allowance: int) -> None:
        self.allowance = allowance
        self.windows: dict[tuple[int, int], _Window] = {}
        self.last_end = BEGINNING
        """Once the watermark has reached this, every window has been published."""
        self._agenda: list[tuple[int, int, int]] = []
        """A heap of when a window ends or expires, its start and its end. It may have gone."""

    @abstractmethod
    def add(self, position: int, first: int, last: int, member: Any) -> Iterator[Publication]:
        """Add what stands for the records of one window from time `first` to time `last`."""

    @property
    def due(self) -> int | None:
        while self._agenda and self._agenda[0][1:] not in self.windows:
            heapq.heappop(self._agenda)
        return self._agenda[0][0] if self._agenda else None

    def advance(self, watermark: int) -> Iterator[Publication]:
        while (due := self.due) is not None and due <= watermark:
            _, start, end = heapq.heappop(self._agenda)
            window = self.windows[start, end]
            if window.revisions:
                self._forget(window)
            else:
                heapq.heappush(self._agenda, (end + self.allowance, start, end))
                yield window.publish(end - 1)

    def _open(self, window: _Window, position: int) -> _Window:
        self.windows[window.start, window.end] = window
        self.last_end = max(self.last_end, window.end)
        due = window.end if position < window.end else window.end + self.allowance
        heapq.heappush(self._agenda, (due, window.start, window.end))
        return window

    def _forget(self, window: _Window) -> None:
        del self.windows[window.start, window.end]


class GridReviser(Reviser):
    def __init__(self, grid: Grid, allowance: int) -> None:
        super().__init__(allowance)
        self.grid = grid

    def add(self, position: int, first: int, last: int, member: Any) -> Iterator[Publication]:
        for start in self.grid.starts(first):
            end = start + self.grid.size
            window = self.windows.get((start, end)) or self._open(_Window(start, end, []), position)
            window.members.append(member)
            if end <= position:
                yield window.publish(position)


class SessionReviser(Reviser):
    def __init__(self, gap: Gap, allowance: int) -> None:
        super().__init__(allowance)
        self.gap = gap.length
        self._in_order: list[_Window] = []

    def add(self, position: int, first: int, last: int, member: Any) -> Iterator[Publication]:
        sessions = self._in_order
        since = bisect_right(sessions, first, key=attrgetter("end"))
        until = bisect_left(sessions, last + self.gap, key=attrgetter("start"))
        joined = sessions[since:until]
        start = min([first, *(session.start for session in joined)])
        end = max([last + self.gap, *(session.end for session in joined)])
        if (start, end) not in self.windows:
            for session in joined:
                if session.revisions:
                    yield session.publish(position, retracted=True)
                del self.windows[session.start, session.end]
            sessions[since:until] = [self._open(_Window(start, end, _united(joined)), position)]
        sessions[since].members.append(member)
        if end <= position:
            yield sessions[since].publish(position)

    def _forget(self, window: _Window) -> None:
        super()._forget(window)
        del self._in_order[bisect_left(self._in_order, window.start, key=attrgetter("start"))]


def reviser_for(shape: Grid | Gap, allowance: int) -> Reviser:
    if isinstance(shape, Grid):
        return GridReviser(shape, allowance)
    return SessionReviser(shape, allowance)


def _united(sessions: list[_Window]) -> list[Any]:
    """The longest list takes in the others, so a long session is not copied as it grows."""
    lists = sorted((session.members for session in sessions), key=len)
    members = lists.pop() if lists else []
    for others in lists:
        members += others
    return members
