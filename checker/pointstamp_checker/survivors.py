"""The history that survives: a run's events, less those that recovery has rolled back."""

from collections.abc import Hashable

from pointstamp_checker.history import (
    Acted,
    Committed,
    Event,
    Notified,
    Published,
    Received,
    Requested,
    Resumed,
    Sent,
    Snapshotted,
    Started,
)
from pointstamp_checker.snapshots import multiset

# What a worker says of completion is not saved. It says it again after recovery.
_SAVED = Acted | Started | Received | Notified | Sent | Requested | Published


class Survivors:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.committed: list[Event] = []
        """Those that the last checkpoint holds."""
        self._snapshots: dict[int, int] = {}
        """How many events there had been when each worker last saved."""
        self._checkpoints: dict[int, list[Event]] = {0: []}

    def observe(self, event: Event) -> None:
        if isinstance(event, _SAVED):
            self.events.append(event)
        elif isinstance(event, Snapshotted):
            self._snapshots[event.worker] = len(self.events)
        elif isinstance(event, Committed):
            self.committed = self._checkpoints[event.number] = self._saved()
            self._snapshots = {}
        elif isinstance(event, Resumed):
            self.committed = self._checkpoints[event.number]
            self.events = list(self.committed)
            self._snapshots = {}

    def key(self) -> Hashable:
        """The order of events is left out. What it leads to is in the workers and their images."""
        checkpoints = tuple((n, multiset(events)) for n, events in self._checkpoints.items())
        return *map(multiset, (self.events, self._saved(), self.committed)), checkpoints

    def _saved(self) -> list[Event]:
        numbered = enumerate(self.events)
        return [each for index, each in numbered if index < self._snapshots.get(each.worker, 0)]
