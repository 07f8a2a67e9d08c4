"""An input's watermarks and late records are those that one sequential reader finds."""

import copy
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from pointstamp.eventtime.injector import EVENTS, LATE, REPORTS, Timing
from pointstamp_checker.event_time.reading import Arrival, Epoch
from pointstamp_checker.event_time.stages import Timed, shown, times_in
from pointstamp_checker.history import Event, Sent
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.typesetting.values import brief
from pointstamp_spec.properties import LOW_WATERMARK

_MISJUDGED = "record misjudged"


class Lateness(Monitor):
    """Strikes off each record as the injector lets it in or sets it aside."""

    judges = LOW_WATERMARK
    watches = (Sent,)

    def __init__(self, injector: str, timing: Timing, reading: Sequence[Epoch]) -> None:
        self._injector = injector
        self._timing = timing
        self._reading = reading
        self.reset()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Lateness":
        twin = copy.copy(self)
        twin._owed = self._owed.copy()
        return twin

    def reset(self) -> None:
        self._owed = Counter(
            (number, _fate(arrival))
            for number, epoch in enumerate(self._reading)
            for arrival in epoch.arrivals
        )

    def key(self) -> Hashable:
        return self._injector, frozenset((+self._owed).items())

    def observe(self, event: Event) -> None:
        if not isinstance(event, Sent) or event.stage != self._injector:
            return
        epoch = event.time.epoch
        records: Any = event.records
        if event.port == REPORTS:
            for low, *_ in records:
                self._judge_watermark(event.worker, epoch, low)
        elif event.port == EVENTS:
            for times in times_in(records):
                self._strike_off(epoch, times, f"lets in a record at {self._shown(times.position)}")
        elif event.port == LATE:
            for record in records:
                self._strike_off(epoch, None, f"sets {brief(record)} aside as late")

    def finish(self) -> None:
        for epoch, _ in +self._owed:
            raise self.breach(
                _MISJUDGED, f"{self._subject(epoch)} loses a record.{self._left(epoch)}"
            )

    def _judge_watermark(self, worker: int, epoch: int, low: int) -> None:
        if low != (right := self._reading[epoch].low):
            raise self.breach(
                "watermark misjudged",
                f"{self._subject(epoch)} releases {self._shown(low)} as its low watermark on "
                f"worker {worker}. Read in order, its partitions give {self._shown(right)}.",
            )

    def _strike_off(self, epoch: int, fate: Timed | None, deed: str) -> None:
        if not self._owed[epoch, fate]:
            raise self.breach(_MISJUDGED, f"{self._subject(epoch)} {deed}.{self._left(epoch)}")
        self._owed[epoch, fate] -= 1

    def _left(self, epoch: int) -> str:
        left = [each for each in self._reading[epoch].arrivals if self._owed[epoch, _fate(each)]]
        lines = [
            f"\n    {brief(each.record)} is {'late' if each.is_late else 'let in'}: its "
            f"partition's watermark is {self._shown(each.watermark)}"
            for each in left[:6]
        ]
        return f" Read in order, what is left of the epoch is:{''.join(lines) or ' nothing'}"

    def _subject(self, epoch: int) -> str:
        return f"In epoch {epoch}, input {self._timing.input!r}"

    def _shown(self, instant: int) -> str:
        return shown(instant, self._timing.timeline)


def _fate(arrival: Arrival) -> Timed | None:
    return None if arrival.is_late else Timed(arrival.position, arrival.timestamp)
