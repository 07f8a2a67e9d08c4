"""Finds the partitions that have been quiet for too long.

The time that counts is that which a reader spends waiting for its source. While the job holds the
reader back, or the process is paused, a partition may well have records that nobody has asked for.
"""

from collections.abc import Iterable

from pointstamp.io.marks import PartitionName


class Idleness:
    def __init__(self, after: float, tick: float) -> None:
        self._after = after
        self._tick = tick
        self._waited = 0.0
        self._heard_at: dict[PartitionName, float] = {}
        self._watched: tuple[PartitionName, ...] | None = None

    @property
    def watched(self) -> tuple[PartitionName, ...]:
        """The partitions that are neither idle nor ended."""
        if self._watched is None:
            self._watched = tuple(self._heard_at)
        return self._watched

    def wait(self, seconds: float) -> None:
        """Each tick reports its wait, so a longer one means that the process did not run."""
        self._waited += min(seconds, self._tick)

    def hear(self, partitions: Iterable[PartitionName]) -> None:
        known = len(self._heard_at)
        self._heard_at.update(dict.fromkeys(partitions, self._waited))
        if len(self._heard_at) > known:
            self._watched = None

    def expect(self, partitions: Iterable[PartitionName]) -> None:
        self.hear([partition for partition in partitions if partition not in self._heard_at])

    def forget(self, partition: PartitionName) -> None:
        self._heard_at.pop(partition, None)
        self._watched = None

    def overdue(self) -> list[PartitionName]:
        latest = self._waited - self._after
        return [partition for partition, at in self._heard_at.items() if at <= latest]
