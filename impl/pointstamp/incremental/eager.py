"""Taking a few changes before their turn.

A turn costs a notification, for which all workers must first hear that the time is over. For a
small update, that waiting is most of the work. But within an epoch some changes may be taken in any
order, and those need no turn.

They must still wait for the epoch before, since a trace does not record epochs. So the first to
come ask for a notification at the end of that one. As a rule it is over already, and the worker
knows that without a word from the others.

Of the times that do need a turn, only the earliest is asked for. Its capability covers the rest,
and after its turn they may no longer need their own.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any, Self, TypeAlias

import pointstamp as ps
from pointstamp.incremental.changes import Changes, Row, Shape, as_list, is_few_enough
from pointstamp.incremental.rounds import Rounds, end_of_epoch, open_epoch, rounds_of, time_at
from pointstamp.incremental.selection import Selection
from pointstamp.incremental.vertex import Operator

Moment: TypeAlias = tuple[int, Rounds]
"""An epoch and rounds. Python's order on these is that of the turns."""


class Agenda:
    """The moments at which changes are waiting."""

    def __init__(self) -> None:
        self.is_asked_for: dict[Moment, bool] = {}
        """Whether each has a notification of its own."""
        self._heap: list[Moment] = []

    def first(self) -> Moment | None:
        return self._heap[0] if self._heap else None

    def add(self, moment: Moment, is_asked_for: bool = False) -> None:
        if moment not in self.is_asked_for:
            heappush(self._heap, moment)
        self.is_asked_for[moment] = self.is_asked_for.get(moment) or is_asked_for

    def remove_first(self) -> None:
        del self.is_asked_for[heappop(self._heap)]


class EagerOperator(Operator):
    is_eager = True
    """If it is not, every time has its turn."""

    def __init__(self, shapes: Sequence[Shape], depth: int, selection: Selection) -> None:
        super().__init__(shapes, depth, selection)
        self.agenda = Agenda()
        self.epoch = 0
        """No earlier one has any change still to be taken."""
        self.streak: tuple[Moment | None, int] = None, 0
        """The moment of the latest changes to be taken on arrival, and how many it has had."""

    def took_early(self, by_port: list[list[Row]], time: ps.Time) -> bool:
        """Take all of these changes ahead of their turn if that is right, and otherwise none."""
        raise NotImplementedError

    def receive(self, port: int, batch: Changes, time: ps.Time) -> None:
        if not self.is_eager:
            super().receive(port, batch, time)
            return
        moment = time.epoch, rounds_of(time)
        if time.epoch == self.epoch and self._took_on_arrival(port, batch, time):
            return
        self.keep(port, batch, time)
        if moment in self.agenda.is_asked_for:
            return
        self.agenda.add(moment)
        if time.epoch > self.epoch:
            self.notify_at(end_of_epoch(time.epoch - 1, self.depth), capability=time)
        elif moment == self.agenda.first():
            self._ask_for(moment, time)

    def on_notify(self, time: ps.Time) -> None:
        if not self.is_eager:
            super().on_notify(time)
            return
        self.epoch = open_epoch(time)
        if (moment := self.agenda.first()) and time == time_at(*moment):
            super().on_notify(time)
            self.agenda.remove_first()
        self._look_ahead()

    def _took_on_arrival(self, port: int, batch: Changes, time: ps.Time) -> bool:
        moment = time.epoch, rounds_of(time)
        # Small batches that add up to many changes are better taken together, as columns.
        count = len(batch) + (self.streak[1] if self.streak[0] == moment else 0)
        if not is_few_enough(count) or moment in self.agenda.is_asked_for:
            return False
        by_port = [as_list(batch) if each == port else [] for each in range(len(self.shapes))]
        if not self.took_early(by_port, time):
            return False
        self.streak = moment, count
        return True

    def _look_ahead(self) -> None:
        """Take what is waiting in this epoch, up to the first time that needs its turn."""
        while (moment := self.agenda.first()) and moment[0] == self.epoch:
            if self.agenda.is_asked_for[moment]:
                return
            time = time_at(*moment)
            if not self._took_waiting(time):
                self._ask_for(moment, time)
                return
            self.context.discard_state(time)
            self.agenda.remove_first()

    def _took_waiting(self, time: ps.Time) -> bool:
        if time in self.has_batches:
            return False
        by_port = self.waiting_rows(time)
        return is_few_enough(sum(map(len, by_port))) and self.took_early(by_port, time)

    def _ask_for(self, moment: Moment, time: ps.Time) -> None:
        self.agenda.add(moment, is_asked_for=True)
        self.notify_at(time)

    def checkpoint(self) -> Any:
        moments = sorted(self.agenda.is_asked_for.items())
        return super().checkpoint(), moments, self.epoch, self.streak

    def restore(self, value: Any) -> None:
        kept, moments, self.epoch, self.streak = value
        super().restore(kept)
        self.agenda = Agenda()
        for moment, is_asked_for in moments:
            self.agenda.add(moment, is_asked_for)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        super().inherit(earlier, is_heir)
        for moment, is_asked_for in earlier.agenda.is_asked_for.items():
            self.agenda.add(moment, is_asked_for)
