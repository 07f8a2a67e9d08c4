"""Under checkpoints, each output record of the surviving history is in its file once."""

from collections.abc import Hashable, Iterable

from pointstamp_checker.history import Committed, Event, Published, Released, Resumed, Snapshotted
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.snapshots import difference, show
from pointstamp_checker.survivors import Survivors
from pointstamp_spec.properties import EXACTLY_ONCE


class Publication(Monitor):
    judges = EXACTLY_ONCE

    def __init__(self) -> None:
        self._survivors = Survivors()
        self._files: dict[str, tuple[tuple[int, Hashable], ...]] = {}

    def key(self) -> Hashable:
        return self._survivors.key(), frozenset(self._files.items())

    def roll_back(self, surviving: list[Event]) -> None:
        """What the world has seen stays seen."""

    def observe(self, event: Event) -> None:
        if isinstance(event, Published | Snapshotted | Committed | Resumed):
            self._survivors.observe(event)
        if not isinstance(event, Released) or event.records is None:
            return
        self._files[event.output] = event.records
        epochs = [epoch for epoch, _ in event.records]
        if epochs != sorted(epochs):
            raise self.breach(
                "epochs out of order", f"Output {event.output!r} has the epochs {show(epochs)}."
            )
        surplus, _ = difference(event.records, _emitted(self._survivors.committed, event.output))
        if surplus:
            raise self.breach(
                "surplus output",
                f"The file of output {event.output!r} has {_show(surplus)} more often than the "
                "committed history does.",
            )

    def finish(self) -> None:
        for output, records in self._files.items():
            _, lost = difference(records, _emitted(self._survivors.events, output))
            if lost:
                raise self.breach(
                    "lost output", f"The file of output {output!r} never got {_show(lost)}."
                )


def _emitted(history: Iterable[Event], output: str) -> list[Hashable]:
    events = (each for each in history if isinstance(each, Published) and each.output == output)
    return [(event.epoch, record) for event in events for record in event.records]


def _show(records: Iterable[Hashable]) -> str:
    return f"{show(records)} (each after its epoch)"
