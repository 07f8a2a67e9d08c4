"""The monitors' part of a row."""

from collections.abc import Hashable, Sequence
from functools import cache

from pointstamp_checker.exhaustive.rows import Layout
from pointstamp_checker.exhaustive.shelf import NOTHING, Shelf
from pointstamp_checker.history import Event, Resumed
from pointstamp_checker.monitors.determinism import Determinism
from pointstamp_checker.monitors.exactly_once import ExactlyOnce
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.monitors.notification_safety import NotificationSafety
from pointstamp_checker.monitors.termination import Termination
from pointstamp_checker.survivors import Survivors

_OF_PROGRESS = (NotificationSafety, ExactlyOnce, Termination)
"""The monitors whose verdicts depend on when progress is shared."""


class Jury:
    def __init__(self, monitors: list[Monitor], layout: Layout, work_places: Sequence[int]) -> None:
        """The `work_places` tell apart the orders of events that lead to different states."""
        self.reached: set[str] = set()
        self.happenings: Shelf[tuple[Event, ...]] = Shelf()
        self._first = monitors
        self._monitors: Shelf[Monitor] = Shelf()
        self._histories: Shelf[Survivors] = Shelf()
        self._places = [layout.place(isinstance(each, _OF_PROGRESS)) for each in monitors]
        self._history_place = layout.place(is_live=False)
        self._work_places = work_places
        self._step = cache(self._step_copy)
        self._roll_back = cache(self._roll_back_copy)
        self._finish = cache(self._finish_copy)
        self._extend = cache(self._extend_copy)
        self._resumes = cache(self._has_resumed)

    def start(self, row: list[int], can_crash: bool) -> None:
        for place, monitor in zip(self._places, self._first, strict=True):
            row[place] = self._put(monitor)
        row[self._history_place] = self._histories.put_as(Survivors(), ()) if can_crash else NOTHING

    def judge(self, row: list[int], events: int, can_crash: bool) -> None:
        if history := row[self._history_place]:
            work = tuple([row[place] for place in self._work_places])
            history = row[self._history_place] = self._extend(history, events, work)
            if self._resumes(events):
                for place in self._places:
                    row[place] = self._roll_back(row[place], history)
                if not can_crash:
                    row[self._history_place] = NOTHING
        for place in self._places:
            row[place] = self._step(row[place], events)

    def finish(self, row: Sequence[int]) -> None:
        for place in self._places:
            self._finish(row[place])

    def _put(self, monitor: Monitor) -> int:
        if monitor.reached:
            self.reached.add(monitor.judges.name)
        return self._monitors.put_as(monitor, (type(monitor), monitor.key()))

    def _step_copy(self, number: int, events: int) -> int:
        happened = list(self.happenings[events])
        if not any(isinstance(event, self._monitors[number].watches) for event in happened):
            return number
        monitor = self._monitors.copy(number)
        monitor.step(None, happened)
        return self._put(monitor)

    def _roll_back_copy(self, number: int, history: int) -> int:
        monitor = self._monitors.copy(number)
        monitor.roll_back(self._histories[history].committed)
        return self._put(monitor)

    def _finish_copy(self, number: int) -> None:
        monitor = self._monitors.copy(number)
        monitor.finish()
        # With every schedule compared, any output will do for the premise of determinism.
        if monitor.reached or (isinstance(monitor, Determinism) and monitor.results):
            self.reached.add(monitor.judges.name)

    def _extend_copy(self, number: int, events: int, work: Hashable) -> int:
        survivors = self._histories.copy(number)
        for event in self.happenings[events]:
            survivors.observe(event)
        return self._histories.put_as(survivors, (survivors.key(), work or _orders(survivors)))

    def _has_resumed(self, events: int) -> bool:
        return any(isinstance(event, Resumed) for event in self.happenings[events])


def _orders(survivors: Survivors) -> Hashable:
    """Each worker's events in their order. This stands in for the model where that is left out."""
    return tuple(sorted(survivors.events, key=lambda event: event.worker))
