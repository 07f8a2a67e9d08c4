"""A stream's low watermark never moves back, and never passes pending work."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from pointstamp.eventtime.injector import REPORTS
from pointstamp.eventtime.timeline import BEGINNING, END, Timeline
from pointstamp_checker.event_time.stages import Kind, shown, times_in
from pointstamp_checker.history import Event, LeftBehind, Received, Sent
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_spec.properties import LOW_WATERMARK


class _Copy(NamedTuple):
    stage: str
    worker: int

    def __str__(self) -> str:
        return f"{self.stage!r} on worker {self.worker}"


_Least = defaultdict[_Copy, dict[int, int]]
"""The least watermark or position of each epoch."""


class LowWatermark(Monitor):
    """A report is a promise about later epochs, and their events may come before it or after."""

    judges = LOW_WATERMARK
    watches = (Sent, Received, LeftBehind)

    def __init__(self, kinds: Mapping[str, Kind], timeline: Timeline, workers: int) -> None:
        self._kinds = kinds
        self._timeline = timeline
        self._workers = workers
        self.reset()

    def reset(self) -> None:
        self._reported: _Least = defaultdict(dict)
        self._sent: _Least = defaultdict(dict)
        self._heard: _Least = defaultdict(dict)
        self._received: _Least = defaultdict(dict)

    def key(self) -> Hashable:
        tables = self._reported, self._sent, self._heard, self._received
        return tuple(
            frozenset((copy, *entry) for copy, epochs in table.items() for entry in epochs.items())
            for table in tables
        )

    def observe(self, event: Event) -> None:
        if isinstance(event, LeftBehind):
            raise self.breach(
                "work left behind",
                f"In epoch {event.time.epoch}, the low watermark of "
                f"{_Copy(event.stage, event.worker)} reaches {self._shown(event.watermark)}, and "
                f"it still has {event.what}, at {self._shown(event.position)}.",
            )
        if not isinstance(event, Sent | Received) or event.stage not in self._kinds:
            return
        kind, copy = self._kinds[event.stage], _Copy(event.stage, event.worker)
        epoch = event.time.epoch
        records: Any = event.records
        if isinstance(event, Sent) and event.port == REPORTS:
            for low, *_ in records:
                self._judge_report(copy, epoch, low)
        elif isinstance(event, Sent) and kind.sends_events_at(event.port):
            _lower(self._sent[copy], epoch, [each.position for each in times_in(records)])
        elif isinstance(event, Received) and kind is Kind.OPERATOR and event.port == 0:
            _lower(self._received[copy], epoch, [each.position for each in times_in(records)])
        elif isinstance(event, Received) and kind is Kind.OPERATOR:
            _lower(self._heard[copy], epoch, [low for low, *_ in records])
        self._judge_events(copy, "sends", self._sent[copy], self._reported[copy])
        # Until it has reported on an epoch, it may yet hear of a lower watermark in it.
        closed = {e: low for e, low in self._heard[copy].items() if e in self._reported[copy]}
        self._judge_events(copy, "is given", self._received[copy], closed)

    def finish(self) -> None:
        """Work that is still held back when the inputs have ended will never be done."""
        for copy in (_Copy(stage, w) for stage in self._kinds for w in range(self._workers)):
            if (low := max(self._reported[copy].values(), default=BEGINNING)) != END:
                raise self.breach(
                    "watermark stays behind",
                    f"The inputs have ended, and the low watermark of {copy} stays at "
                    f"{self._shown(low)}.",
                )

    def _judge_report(self, copy: _Copy, epoch: int, low: int) -> None:
        claim = f"In epoch {epoch}, the low watermark of {copy} is {self._shown(low)}"
        for earlier, was in self._reported[copy].items():
            if low < was:
                raise self.breach(
                    "watermark moves back",
                    f"{claim}, but in epoch {earlier} it had reached {self._shown(was)}.",
                )
        if self._kinds[copy.stage] is Kind.OPERATOR:
            heard = [each for e, each in self._heard[copy].items() if e <= epoch]
            if low > (bound := max(heard, default=BEGINNING)):
                raise self.breach(
                    "watermark passes its input",
                    f"{claim}, but that of its input is only {self._shown(bound)}.",
                )
        self._reported[copy][epoch] = low
        self.reached |= low > BEGINNING

    def _judge_events(
        self, copy: _Copy, verb: str, positions: dict[int, int], watermarks: dict[int, int]
    ) -> None:
        for epoch, position in positions.items():
            for earlier, low in watermarks.items():
                if earlier < epoch and position < low:
                    raise self.breach(
                        "event behind the watermark",
                        f"In epoch {epoch}, {copy} {verb} an event at {self._shown(position)}, "
                        f"but in epoch {earlier} that stream's low watermark had reached "
                        f"{self._shown(low)}.",
                    )

    def _shown(self, instant: int) -> str:
        return shown(instant, self._timeline)


def _lower(least: dict[int, int], epoch: int, values: list[int]) -> None:
    if values:
        least[epoch] = min(least.get(epoch, END), *values)
