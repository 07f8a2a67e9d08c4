"""The write-ahead log: each callback is written down before it runs, and replayed on restore.

A checkpoint then costs what arrived since the last one, however much the vertices hold. Now and
then the log is *compacted*: the vertices are saved, and the log starts again.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pointstamp.errors import failure
from pointstamp.io.disk import Bytes
from pointstamp.recovery.frames import Frame
from pointstamp.recovery.resident import Resident
from pointstamp_spec.time import Time


class LogLimits(NamedTuple):
    object_bytes: int = 4 << 20
    """This much is written at once, ahead of the checkpoint that will refer to it."""
    bytes: int = 256 << 20
    """The log is compacted when it is larger than this, and than the state."""
    checkpoints: int = 30
    """It is also compacted after this many checkpoints, which bounds the time of a replay."""


class Journal:
    def __init__(self, limits: LogLimits) -> None:
        self.objects: list[str] = []
        self.base: str | None = None
        """The object with the vertices' attributes, to which the log applies."""
        self._limits = limits
        self._frames: list[Frame] = []
        self._unwritten = 0
        self._room = 0
        self._checkpoints = 0

    @property
    def has_full_object(self) -> bool:
        return self._unwritten >= self._limits.object_bytes

    @property
    def needs_compaction(self) -> bool:
        return self._room <= 0 or self._checkpoints >= self._limits.checkpoints

    def record(
        self, resident: Resident, capabilities: Sequence[Time], callback: str, arguments: Any
    ) -> None:
        if self.needs_compaction:
            return  # The next checkpoint will save the vertices, and would drop this.
        body = resident.pickling.dumps((capabilities, arguments))
        self._frames.append(((callback, resident.stage.name), body))
        self._unwritten += len(body)
        self._room -= len(body)

    def take(self, name: str) -> list[Frame]:
        """What has been recorded since the last call. If there is any, it joins the log."""
        frames, self._frames, self._unwritten = self._frames, [], 0
        if frames:
            self.objects.append(name)
        return frames

    def note_checkpoint(self) -> None:
        self._checkpoints += 1

    def restart(self, base: str, state_bytes: int) -> None:
        self.base, self.objects, self._frames = base, [], []
        self._unwritten = self._checkpoints = 0
        self._room = max(self._limits.bytes, state_bytes)


def replay(resident: Resident, callback: str, body: Bytes) -> None:
    """Run a logged callback again. What it sends and asks for is in the checkpoint already."""
    capabilities, arguments = resident.pickling.loads(body)
    resident.context.begin(capabilities)
    try:
        getattr(resident.vertex, callback)(*arguments)
    except Exception as error:
        raise failure(f"operator {resident.stage.name!r}, replaying its log,", error) from error
    resident.context.end()
