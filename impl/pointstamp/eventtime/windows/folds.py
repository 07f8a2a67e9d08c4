"""Windows on rows, each of which folds its values with a Python function."""

import copy
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from operator import ge, itemgetter
from typing import Any, NamedTuple

from pointstamp.batches import is_immutable, isolated
from pointstamp.eventtime.forms import Event, copy_of, value_of
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import END, Timeline
from pointstamp.eventtime.windows.revisions import Publication, Reviser, reviser_for
from pointstamp.eventtime.windows.shapes import Gap, Grid, Shape, Tally, described
from pointstamp.operators.ordering import total_order
from pointstamp_spec.vertex import note_record


class Window(NamedTuple):
    key: Any
    start: Any
    end: Any
    value: Any


new_window: Callable[[tuple[Any, ...]], Window] = partial(tuple.__new__, Window)
"""As ``Window._make``, in half the time."""


class RevisedWindow(NamedTuple):
    """A result in a stream with an allowance. A window's highest revision is the one that holds."""

    key: Any
    start: Any
    end: Any
    value: Any
    revision: int
    retracted: bool


@dataclass(frozen=True)
class Fold:
    initial: Any
    function: Callable[[Any, Any], Any]
    timeline: Timeline

    def maker(self) -> Callable[[], Any]:
        """What gives each window an initial value of its own."""
        if callable(self.initial):
            make: Callable[[], Any] = self.initial
            return make
        if is_immutable(self.initial):
            return partial(_itself, self.initial)
        return partial(copy.deepcopy, self.initial)


def _itself(value: Any) -> Any:
    return value


class Folding(KeyedOperator):
    def __init__(self, fold: Fold, shape: Shape, allowance: int = 0) -> None:
        super().__init__(f"a fold of rows in {described(shape, allowance, fold.timeline)}")
        self.fresh = fold.maker()
        self.function = fold.function
        self.timestamp = fold.timeline.timestamp

    def add(self, folded: Any, value: Any) -> Any:
        try:
            return self.function(folded, value)
        except Exception as error:
            note_record(error, value)
            raise

    def publish(self, key: Any, start: int, end: int, folded: Any, *order: Any) -> None:
        result = new_window((key, self.timestamp(start), self.timestamp(end), folded))
        self.productions[0].append((end - 1, (total_order(key), *order), end - 1, result, key))


class GridFolding(Folding):
    """A key's state has what each open window has folded, by start and in that order."""

    def __init__(self, fold: Fold, grid: Grid) -> None:
        super().__init__(fold, grid)
        self.grid = grid

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        windows: dict[int, Any] = slot.state or {}
        size, step = self.grid.size, self.grid.step
        for _, _, instant, value, _ in events:
            # As `Grid.starts`, which would take longer than a simple fold.
            start = instant - size + step - (instant - size) % step
            is_shared = start + step <= instant and not is_immutable(value)
            while start <= instant:
                folded = windows[start] if start in windows else self.fresh()
                windows[start] = self.add(folded, copy_of(value) if is_shared else value)
                start += step
        for start in list(takewhile(partial(ge, report.low - size), windows)):
            self.publish(key, start, start + size, windows.pop(start))
        slot.state, slot.due = (windows, next(iter(windows)) + size) if windows else (None, None)
        slot.will_send = bool(windows)


class SessionFolding(Folding):
    """Records come in order, so a key has one open session: its start, its end and its value."""

    def __init__(self, fold: Fold, gap: Gap) -> None:
        super().__init__(fold, gap)
        self.gap = gap.length

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        session = slot.state
        for _, _, instant, value, _ in events:
            if session and session[1] <= instant:
                self.publish(key, *session)
                session = None
            start, _, folded = session or (instant, None, self.fresh())
            session = start, instant + self.gap, self.add(folded, value)
        if session and session[1] <= report.low:
            self.publish(key, *session)
            session = None
        slot.state, slot.due = session, session[1] if session else None
        slot.will_send = bool(session)


@dataclass(slots=True)
class _Filling:
    start: int
    order: Any
    """Its first record's, which tells it from others of the same time."""
    folded: Any
    lacks: int


@dataclass(slots=True)
class _Counter:
    windows: deque[_Filling] = field(default_factory=deque)
    until_next: int = 0
    """How many records come before the one that starts a window."""
    latest: int = 0


class CountFolding(Folding):
    def __init__(self, fold: Fold, tally: Tally) -> None:
        super().__init__(fold, tally)
        self.tally = tally

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        counter: _Counter = slot.state or _Counter()
        windows = counter.windows
        for position, order, _, value, _ in events:
            if not counter.until_next:
                windows.append(_Filling(position, order, self.fresh(), self.tally.size))
                counter.until_next = self.tally.step
            counter.until_next -= 1
            counter.latest = position
            is_shared = len(windows) > 1 and not is_immutable(value)
            for window in windows:
                window.folded = self.add(window.folded, copy_of(value) if is_shared else value)
                window.lacks -= 1
            if windows and not windows[0].lacks:
                self._close(key, windows.popleft(), position)
        while report.has_ended and windows:
            self._close(key, windows.popleft(), max(counter.latest, report.greatest))
        is_open = not report.has_ended and (windows or counter.until_next)
        slot.state, slot.due = (counter, END) if is_open else (None, None)
        slot.will_send = bool(windows)

    def _close(self, key: Any, window: _Filling, position: int) -> None:
        self.publish(key, window.start, position + 1, window.folded, window.start, window.order)


class RevisedFolding(Folding):
    """Keeps a window's events, since a late one may belong anywhere among them."""

    def __init__(self, fold: Fold, shape: Grid | Gap, allowance: int) -> None:
        super().__init__(fold, shape, allowance)
        self.new_reviser = partial(reviser_for, shape, allowance)

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        reviser: Reviser = slot.state or self.new_reviser()
        for event in events:
            position, _, instant, _, _ = event
            for publication in reviser.advance(position):
                self._revise(key, publication)
            for publication in reviser.add(position, instant, instant, event):
                self._revise(key, publication)
        for publication in reviser.advance(report.low):
            self._revise(key, publication)
        slot.state, slot.due = reviser if reviser.windows else None, reviser.due
        slot.will_send = reviser.last_end > report.low

    def _revise(self, key: Any, publication: Publication) -> None:
        position, start, end, revision, retracted, events = publication
        events.sort(key=itemgetter(2, 1))
        folded = self.fresh()
        # Copies, because the result may hold a value that a later revision needs again.
        for value in isolated(list(map(value_of, events))):
            folded = self.add(folded, value)
        times = self.timestamp(start), self.timestamp(end)
        result = RevisedWindow(key, *times, folded, revision, retracted)
        # A session comes after those that it replaces, which lie within it.
        order = total_order(key), end, -start, revision
        self.productions[0].append((position, order, end - 1, result, key))


def folding(fold: Fold, shape: Shape, allowance: int) -> Callable[[], Folding]:
    if isinstance(shape, Tally):
        return partial(CountFolding, fold, shape)
    if allowance:
        return partial(RevisedFolding, fold, shape, allowance)
    if isinstance(shape, Grid):
        return partial(GridFolding, fold, shape)
    return partial(SessionFolding, fold, shape)
