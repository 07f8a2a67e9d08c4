"""A supervisor that logs what it feeds the workers, so that it can feed that to new ones."""

import math
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import Any

from pointstamp.errors import PointstampError
from pointstamp.io.marks import count_records
from pointstamp.io.patience import impatiently
from pointstamp.recovery.coordinator import Coordinator
from pointstamp.recovery.frames import Frame as StoredFrame
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.runtime.codec import Frame
from pointstamp.runtime.supervisor import Briefing, JobEndedError, Supervisor
from pointstamp.tracing.recorder import TraceRecorder
from pointstamp_spec.program import Feeding

_LOG_EVERY_SECONDS = 0.05


class LoggingSupervisor(Supervisor):
    def __init__(
        self,
        briefing: Briefing,
        coordinator: Coordinator,
        keeper: SourceKeeper,
        trace: TraceRecorder | None,
    ) -> None:
        super().__init__(briefing, coordinator.workers, coordinator.outboxes, trace)
        self.keeper = keeper
        self._coordinator = coordinator
        self._is_stopping = False
        self._records_safe = 0
        """Those of `records_in` that no restart will read again."""
        self._logs_at = 0.0
        self._unlogged: list[StoredFrame] = []
        """News that has been taken from the logs, until a commit has it."""

    @property
    def job(self) -> str:
        """The identity that the job keeps for life."""
        return self._coordinator.manifest.job

    @property
    def is_ending(self) -> bool:
        return self._must_end or self._is_stopping

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
            self._wake()

    def feed(self, name: str, feedings: dict[int, Feeding]) -> None:
        try:
            super().feed(name, feedings)
        except BaseException as error:
            # A program that hears of the failure may resume at once, and fence off the last log.
            is_program = name not in self.keeper.sources and not self._in_callback()
            if error is self._error and is_program:
                self.abort(error)
            raise

    def note_bookmark(self, name: str, records: int, bookmark: Any, epoch: int) -> None:
        with self._changed:
            self._wake_to_log(name)
            self.keeper.logs[name].note_bookmark(bookmark, epoch)

    def _deliver(
        self, name: str, feedings: Mapping[int, Feeding], frames: Mapping[int, Frame]
    ) -> None:
        # A program is told that it was too late. A source cannot take its records back.
        if self._is_stopping and name not in self.keeper.sources:
            raise JobEndedError("the job has ended")
        self._wake_to_log(name)
        log = self.keeper.logs[name]
        for worker, (_, body) in frames.items():
            if body:
                batch = feedings[worker].batch
                log.append(worker, len(batch), body)
                log.marks += len(batch) - count_records(batch)
                self._records_safe += count_records(batch)
        for feeding in feedings.values():
            log.move_to(feeding.next_epoch)
        super()._deliver(name, feedings, frames)

    def _wake_to_log(self, name: str) -> None:
        log = self.keeper.logs[name]
        if not log.has_news and log in self.keeper.volatile:
            if not any(other.has_news for other in self.keeper.volatile):
                self._logs_at = max(self._logs_at, monotonic() + log.patience)
            self._wake()

    def _log_if_due(self) -> float:
        if not any(log.has_news for log in self.keeper.volatile):
            return math.inf
        if monotonic() >= self._logs_at:
            self._log_news()
            self._logs_at = monotonic() + _LOG_EVERY_SECONDS
        return self._logs_at - monotonic()

    def _take_news(self) -> None:
        for log in self.keeper.volatile:
            if log.has_news:
                self._unlogged += log.news()

    def _log_news(self) -> None:
        with self._changed:
            self._take_news()
        if self._unlogged:
            self._coordinator.amend(self._unlogged)
            self._unlogged = []
            self.keeper.note_commit()

    def _fail_and_log(self, error: BaseException) -> None:
        """Take no more input, and keep what was taken, unless the store is what has failed."""
        self.end(error)
        if not self._coordinator.is_in_doubt:
            # The first error is the one to report.
            with suppress(PointstampError), impatiently():
                self._log_news()
