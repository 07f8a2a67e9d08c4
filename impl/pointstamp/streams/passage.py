"""How a job without checkpoints comes to acknowledge its input: as weak productions do."""

from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from pointstamp.runtime.supervisor import Outlet
from pointstamp.streams.sink import StreamSink


class Passage:
    """Input has passed once every output has completed its epoch, and whatever those had then
    produced to streams is safe: acknowledged, or else spooled as a straggler."""

    def __init__(self, epoch: Callable[[], int], outputs: Collection[Outlet]) -> None:
        self.waits_for_end = any(each.sink._begins_afresh for each in outputs)
        """Whether nothing passes until the job has finished, since another run would undo it."""
        self._epoch = epoch
        self._outputs = outputs
        self._sinks = [each.sink for each in outputs if isinstance(each.sink, StreamSink)]
        self._inside: deque[tuple[int, Any]] = deque()
        self._downstream: deque[tuple[list[int], Any]] = deque()

    @property
    def is_waiting(self) -> bool:
        return not self.waits_for_end and bool(self._inside or self._downstream)

    def expect(self, bookmark: Any, is_epoch_open: bool) -> None:
        """All that the bookmark covers has just been fed."""
        frontier = self._epoch() + is_epoch_open
        if self._inside and (self.waits_for_end or self._inside[-1][0] == frontier):
            self._inside.pop()
        self._inside.append((frontier, bookmark))

    def passed(self) -> Any:
        """The last bookmark that has passed since the last call, if any has."""
        if self.waits_for_end:
            return None
        bookmark = None
        while self._inside and all(each.frontier >= self._inside[0][0] for each in self._outputs):
            produced = [sink.publisher.last for sink in self._sinks]
            self._downstream.append((produced, self._inside.popleft()[1]))
        while self._downstream and self._are_safe(self._downstream[0][0]):
            bookmark = self._downstream.popleft()[1]
        return bookmark

    def _are_safe(self, produced: list[int]) -> bool:
        pairs = zip(self._sinks, produced, strict=True)
        return all(sink.publisher.safe >= last for sink, last in pairs)
