"""When a job takes its next checkpoint."""

import math
from time import monotonic

from pointstamp.recovery.coordinator import Coordinator
from pointstamp.recovery.sources import SourceKeeper

# Past these, a checkpoint is taken before its time, which bounds memory and the manifest.
_MOST_HELD_BYTES = 64 << 20
_MOST_LOG_OBJECTS = 100


class Cadence:
    """Lasts for one run of the workers."""

    def __init__(
        self,
        coordinator: Coordinator,
        keeper: SourceKeeper,
        interval: float,
        is_recovery: bool,
        prompt_outputs: frozenset[str],
    ) -> None:
        """What is complete at one of `prompt_outputs` does not wait for the interval to pass."""
        self.stirred: set[int] = set()
        """The workers that have taken a step since their last snapshot."""
        self._coordinator = coordinator
        self._keeper = keeper
        self._interval = interval
        urgent = {name for name, box in coordinator.outboxes.items() if box.sink._is_urgent}
        self._prompt_outputs = prompt_outputs | urgent
        self._is_eager = is_recovery
        """After a restart, the first new output does not wait either."""
        self._due_at = monotonic() + interval

    def wait(self) -> float:
        """How long it is until a checkpoint is due, unless something happens first."""
        if self._is_urgent():
            return 0
        return max(0, self._due_at - monotonic()) if self.stirred else math.inf

    def note_asking(self) -> None:
        self._is_eager &= not self._is_urgent()
        self._due_at = monotonic() + self._interval

    def _is_urgent(self) -> bool:
        outboxes = self._coordinator.outboxes
        held = sum(box.staged_bytes for box in outboxes.values())
        held += sum(log.size for log in self._keeper.logs.values())
        return (
            len(self._coordinator.manifest.supervisor) > _MOST_LOG_OBJECTS
            or (bool(self.stirred) and held > _MOST_HELD_BYTES)
            or (self._is_eager and any(box.has_news for box in outboxes.values()))
            or any(outboxes[name].has_complete_epoch for name in self._prompt_outputs)
        )
