"""Watermarks travel with epochs.

Beside each stream of events runs a stream of reports. In every epoch in which anything happens,
each worker's copy of an operator reports its low watermark to every copy of the next one. That is
notified once it has all of the epoch's events and reports, and takes the least of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Self, TypeVar

from pointstamp.errors import CheckpointError
from pointstamp.eventtime.timeline import BEGINNING, END, Timeline
from pointstamp.operators.steps import BuiltIn
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex

Known = TypeVar("Known")


class Report(NamedTuple):
    """What is known of a stream at the end of an epoch."""

    low: int = BEGINNING
    """The low watermark: no later epoch has an event at a position before it."""
    is_in_order: bool = False
    """Whether those that come at that very position will sort after all that have come."""
    is_idle: bool = False
    greatest: int = BEGINNING
    """The greatest time that its inputs have had. Only their end takes `low` beyond it."""
    clock: float = 0.0
    """The latest reading of the wall clock."""

    @property
    def has_ended(self) -> bool:
        return self.low == END

    @property
    def settled(self) -> int:
        """The last position whose events can be handled, in order."""
        return self.low if self.is_in_order or self.has_ended else self.low - 1


def combined(earlier: Report, reports: Sequence[Report]) -> Report:
    """What is known after an epoch in which a stream's workers have given these reports."""
    if not reports:
        return earlier
    return Report(
        max(earlier.low, min(report.low for report in reports)),
        all(report.is_in_order for report in reports),
        all(report.is_idle for report in reports),
        max(report.greatest for report in (earlier, *reports)),
        max(report.clock for report in (earlier, *reports)),
    )


@dataclass
class Memory(Generic[Known]):
    known: Known
    """What every worker has worked out alike, from the epochs up to `epoch`."""
    epoch: int = -1
    heard: dict[Time, list[tuple[int, Any]]] = field(default_factory=dict)
    """For later epochs, what was broadcast, with the port at which it came."""
    held: dict[Time, list[Batch]] = field(default_factory=dict)
    """For later epochs, this worker's own batches."""
    shape: str = ""
    """In words, the settings without which the operator's state would mean something else.

    A resumed job compares them, so the words are part of the format of checkpoints.
    """


class EpochVertex(Vertex, ABC, Generic[Known]):
    """Acts at the end of each epoch. Port 0 takes events, and the others what is broadcast.

    It must come to the same result if it hears something twice, as it may when keys move.
    """

    wants_arrow = None

    def __init__(self, known: Known, shape: str) -> None:
        self.memory = Memory(known, shape=shape)
        self._has_inherited = False

    def take(self, batch: Batch, time: Time) -> None:
        """By default, a batch is held until its epoch ends."""
        self.memory.held.setdefault(time, []).append(batch)

    @abstractmethod
    def close(self, held: list[Batch], heard: list[tuple[int, Any]], time: Time) -> None:
        """The epoch has ended. Bring ``memory.known`` up to date."""

    def work_ahead(self, heard: list[tuple[int, Any]], time: Time) -> bool:
        """Send some of an epoch's results, if there are too many to hold at once, and say so.

        They then go on their way before it is asked again, or the epoch is closed.
        """
        return False

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        if port == 0:
            self.take(batch, time)
        else:
            self.memory.heard.setdefault(time, []).extend((port, item) for item in batch)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        if self.work_ahead(self.memory.heard.get(time, []), time):
            self.notify_at(time)
            return
        self.memory.epoch = time.epoch
        self.close(self.memory.held.pop(time, []), self.memory.heard.pop(time, []), time)

    def checkpoint(self) -> Any:
        return self.memory

    def restore(self, value: Any) -> None:
        if value.shape != self.memory.shape:
            raise CheckpointError(
                f"operator {self.context.name!r} has changed since the checkpoint: its state is "
                f"for {value.shape}, and cannot serve for {self.memory.shape}. Resume with the "
                "earlier settings, or begin again in another checkpoint folder"
            )
        self.memory = value

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        """Go on from the one that is furthest behind. It has yet to hear what the others know."""
        mine, theirs = self.memory, earlier.memory
        if not self._has_inherited or theirs.epoch < mine.epoch:
            mine.known, mine.epoch = theirs.known, theirs.epoch
        self._has_inherited = True
        for time, heard in theirs.heard.items():
            mine.heard.setdefault(time, []).extend(heard)
        for time, held in theirs.held.items() if is_heir else ():
            mine.held.setdefault(time, []).extend(held)


class Operator(EpochVertex[Report]):
    """An operator on one stream of events. Its output 0 is for reports, and events leave by the
    others."""

    def __init__(self, shape: str) -> None:
        super().__init__(Report(), shape)

    @abstractmethod
    def advance(self, held: list[Batch], report: Report, time: Time) -> int | None:
        """Do what is due by the input's `report`. ``memory.known`` is still the one before it.

        Returns a position at which it may yet send, if there is one before the input's watermark.
        """

    @abstractmethod
    def has_pending_work(self) -> bool:
        """Whether, after `advance`, it may yet send something even if no more events come."""

    def close(self, held: list[Batch], heard: list[tuple[int, Any]], time: Time) -> None:
        report = combined(self.memory.known, [each for _, each in heard])
        oldest_work = self.advance(held, report, time)
        self.memory.known = report
        # A merge passes an idle stream, and would make late what is still to be sent.
        is_idle = report.is_idle and not self.has_pending_work()
        own = report._replace(is_in_order=False, is_idle=is_idle)
        if oldest_work is not None and oldest_work < report.low:
            own = own._replace(low=oldest_work)
        self.send_by(0, own, time)


class Watermarks(BuiltIn):
    """Turns reports into timestamps. They all have the key None here, and meet on one worker."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        self.context.keyed_state("reports", time).setdefault(None, []).extend(batch)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        if reports := self.context.keyed_state("reports", time).get(None):
            known = self.context.keyed_state("known")
            earlier = known.get(None, Report())
            report = known[None] = combined(earlier, reports)
            self.announce(earlier, report, time)
        self.context.discard_state(time)

    def announce(self, earlier: Report, report: Report, time: Time) -> None:
        if earlier.low < report.low < END:
            self.send_by(0, self.timeline.timestamp(report.low), time)
