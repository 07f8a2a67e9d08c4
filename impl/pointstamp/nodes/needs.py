"""What a job's workers must be able to reach, checked on each node before any of them starts."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from pointstamp.errors import InputError, PointstampError
from pointstamp.recovery.store import Store

_SAMPLE_BYTES = 4096
_SHARE = "on a folder that every node has at the same path, or on S3"


class SharedFile(NamedTuple):
    """An input's file, of which every worker reads a part."""

    path: Path
    size: int
    sample: int
    """A hash of its two ends. Another file may have the same path on another node."""

    @classmethod
    def at(cls, path: Path, size: int) -> "SharedFile":
        """Only the first `size` bytes count, since the file may be growing."""
        try:
            with path.open("rb") as file:
                first = file.read(min(size, _SAMPLE_BYTES))
                file.seek(max(0, size - _SAMPLE_BYTES))
                last = file.read(min(size, _SAMPLE_BYTES))
        except OSError as error:
            raise InputError(
                f"the input {path} cannot be read there: {error.strerror}. Put it {_SHARE}"
            ) from None
        return cls(path, size, xxh3_64_intdigest(first + last))


@dataclass(frozen=True)
class Needs:
    files: Sequence[SharedFile] = ()
    store: Store | None = None
    probe: str = ""
    """An object that the supervisor has just put in the store."""

    @contextmanager
    def probing(self) -> Iterator["Needs"]:
        """What to send to the nodes, for as long as they may be checking it."""
        if self.store is None:
            yield self
            return
        # A name that begins with a dot is no part of a checkpoint.
        probe = f".probe-{secrets.token_hex(8)}"
        self.store.create()
        self.store.put_if_absent(probe, [probe.encode()])
        try:
            yield replace(self, probe=probe)
        finally:
            with suppress(PointstampError):
                self.store.delete(probe)

    def check(self) -> None:
        for file in self.files:
            if SharedFile.at(file.path, file.size) != file:
                raise InputError(f"the input {file.path} is another file there. Put it {_SHARE}")
        if self.store is None:
            return
        if self.store.get(self.probe) is None:
            raise InputError(
                f"it cannot see the checkpoints in {self.store.location}. Keep them {_SHARE}"
            )
        reply = f"{self.probe}-{secrets.token_hex(4)}"
        self.store.put_if_absent(reply, [])
        self.store.delete(reply)
