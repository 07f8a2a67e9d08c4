"""The handle by which a program drives an input with event time."""

import threading
from collections.abc import Iterable
from functools import partial
from typing import Any

from pointstamp.dataflow.blueprint import InputDeclaration, as_batch
from pointstamp.errors import InputError
from pointstamp.io.intake.event_source import Place
from pointstamp.io.intake.pace import Pace
from pointstamp.io.marks import ReaderEnded, count_records
from pointstamp.runtime.injector import Injector
from pointstamp.runtime.inputs import InputHandle
from pointstamp.runtime.recovering_supervisor import RecoveringSupervisor
from pointstamp.runtime.supervisor import Supervisor
from pointstamp.runtime.ticker import Ticker
from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch


class EventHandle(InputHandle):
    """Marks are sent as records are."""

    def __init__(
        self, declaration: InputDeclaration, workers: int, supervisor: Supervisor, pace: Pace
    ) -> None:
        assert declaration.intake
        name, place, note_bookmark = declaration.name, Place(), None
        super().__init__(declaration, workers, partial(supervisor.feed, name))
        self._supervisor = supervisor
        self._pace = pace
        self._numbered = InputHandle(declaration, workers, self._count_and_feed)
        if isinstance(supervisor, RecoveringSupervisor):
            log = supervisor.keeper.logs[name]
            self._numbered._resume(log)
            self._records = log.records - log.marks
            place, note_bookmark = Place.at(log.position), partial(supervisor.note_bookmark, name)
        self._injector = Injector(self._numbered, declaration.intake, pace, place, note_bookmark)
        if not self._numbered._is_closed:
            self._injector.begin(lambda: supervisor.is_ending)

    @property
    def epoch(self) -> int:
        return self._numbered.epoch

    def send_batch(self, records: Iterable[Any] | Batch) -> None:
        self._inject(records, ends_epoch=False)

    def send_epoch(self, records: Iterable[Any] | Batch) -> None:
        self._inject(records, ends_epoch=True)

    def advance(self, epoch: int | None = None) -> None:
        if epoch is None:
            self._inject([], ends_epoch=True)
            return
        with self._injector.working():
            # A program cannot know how far the wall clock has taken a live input.
            is_behind = isinstance(epoch, int) and epoch < self.epoch and not self._pace.is_live
            if is_behind or not isinstance(epoch, int) or self._numbered._is_closed:
                self._numbered.advance(epoch)  # It says what is wrong.
            self._injector.advance(epoch)

    def close(self) -> None:
        with self._injector.working():
            if not self._numbered._is_closed:
                self._injector.close(ReaderEnded())

    def _inject(self, records: Iterable[Any] | Batch, ends_epoch: bool) -> None:
        name = self._declaration.name
        if self._numbered._is_closed:
            raise InputError(f"input {name!r} is closed")
        batch = as_batch(name, records)
        with self._injector.working():
            self._injector.send(batch, ends_epoch)

    def _count_and_feed(self, feedings: dict[int, Feeding]) -> None:
        records = sum([count_records(feeding.batch) for feeding in feedings.values()])
        self._records += records
        try:
            if isinstance(threading.current_thread(), Ticker):
                self._supervisor.feed_tick(self._declaration.name, feedings)
            else:
                self._feed(feedings)
        except InputError:
            self._records -= records
            raise
