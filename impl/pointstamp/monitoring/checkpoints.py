"""The times and sizes of a job's checkpoints, as the supervisor notes them."""

import time
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from pointstamp.monitoring.sample import Checkpoint, Checkpoints, PendingCheckpoint
from pointstamp.recovery.coordinator import Coordinator


class CheckpointNotes:
    """The supervisor's thread makes them, and the monitor's reads them."""

    def __init__(self, coordinator: Coordinator, size_of: Callable[[str], int] | None) -> None:
        """`size_of` measures an object. Without it, sizes are not known."""
        self._coordinator = coordinator
        self._size_of = size_of
        self._committed = 0
        self._last: Checkpoint | None = None
        self._asked_at: float | None = None
        self._pauses: list[float] = []

    def note_resumption(self) -> None:
        if self._last is None:
            self._note_manifest(duration=None)

    def note_asking(self) -> None:
        self._asked_at = monotonic()

    def note_commit(self) -> None:
        assert self._asked_at is not None
        self._note_manifest(monotonic() - self._asked_at)
        self._committed += 1

    def note_end(self) -> None:
        """The checkpoint in hand has been published, or was lost with the workers."""
        self._asked_at = None

    def note_move(self, pause_seconds: float) -> None:
        self._pauses.append(pause_seconds)

    def read(self) -> Checkpoints:
        last, asked_at = self._last, self._asked_at
        if last:
            last = replace(last, age_seconds=max(0, time.time() - last.taken_at))
        pending = None if asked_at is None else self._pending(monotonic() - asked_at)
        pauses = list(self._pauses)
        last_pause = pauses[-1] if pauses else None
        return Checkpoints(self._committed, last, pending, len(pauses), sum(pauses), last_pause)

    def _note_manifest(self, duration: float | None) -> None:
        manifest = self._coordinator.manifest
        if manifest.taken_at is not None:
            size = sum(map(self._size_of, manifest.objects)) if self._size_of else None
            self._last = Checkpoint(manifest.taken_at, 0, size, duration)

    def _pending(self, seconds: float) -> PendingCheckpoint:
        coordinator, workers = self._coordinator, range(self._coordinator.workers)
        if coordinator.owes_output:
            return PendingCheckpoint("publishing", [], seconds)
        if late := [worker for worker in workers if worker not in coordinator.snapshots]:
            return PendingCheckpoint("pausing", late, seconds)
        if late := [worker for worker in workers if worker not in coordinator.written]:
            return PendingCheckpoint("writing", late, seconds)
        return PendingCheckpoint("committing", [], seconds)
