"""One file that is being followed. It is known by its inode and its bytes, not by its name."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pointstamp.io.reading.records import Records

_KNOWN_BYTES = 1024


@dataclass
class Tail:
    records: Records
    partition: int = 0
    raw: io.FileIO | None = None
    inode: int = 0
    offset: int = 0
    first_bytes: bytes = b""
    last_bytes: bytes = b""
    """Those just before the offset."""
    is_ending: bool = False
    """Whether its last bytes are among the pending ones."""
    quiet_since: float | None = None
    """When it last grew, or lost its name, if it has no name that is followed."""

    @property
    def state(self) -> dict[str, Any]:
        place = self.inode, self.offset, self.first_bytes, self.last_bytes, self.is_ending
        return {
            "name": self.records.file.name,
            "partition": self.partition,
            "place": place,
            "unparsed": self.records.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.inode, self.offset, self.first_bytes, self.last_bytes, self.is_ending = state["place"]
        self.partition = state.get("partition", 0)
        self.records.restore(state["unparsed"])

    @property
    def status(self) -> os.stat_result:
        assert self.raw
        return os.fstat(self.raw.fileno())

    @property
    def is_intact(self) -> bool:
        """Whether the file still has what was read. If it was emptied, it may have grown again."""
        return self.raw is not None and self._goes_on_in(self.raw)

    def move_to(self, path: Path) -> bool:
        """Go on in this file, if it has what was read."""
        try:
            raw = io.FileIO(path)
        except FileNotFoundError:
            return False
        if not self._goes_on_in(raw):
            raw.close()
            return False
        self.close()
        self.raw = raw
        self.inode = self.status.st_ino
        return True

    def read(self, size: int) -> bool:
        """Add the next chunk to the records, if there is one."""
        assert self.raw
        chunk = os.pread(self.raw.fileno(), size, self.offset)
        # Asking afterwards leaves no moment in which another file's bytes could slip in.
        if not chunk or not self.is_intact:
            return False
        self.offset += len(chunk)
        self.first_bytes += chunk[: _KNOWN_BYTES - len(self.first_bytes)]
        self.last_bytes = (self.last_bytes + chunk[-_KNOWN_BYTES:])[-_KNOWN_BYTES:]
        self.quiet_since = None
        self.records.add(chunk)
        return True

    def close(self) -> None:
        if self.raw:
            self.raw.close()
            self.raw = None

    def _goes_on_in(self, raw: io.FileIO) -> bool:
        places = (0, self.first_bytes), (self.offset - len(self.last_bytes), self.last_bytes)
        return all(os.pread(raw.fileno(), len(known), at) == known for at, known in places)
