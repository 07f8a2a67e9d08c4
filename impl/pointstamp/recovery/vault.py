"""Gives each stored object a first line that says what it is, and checks that on the way back."""

from collections.abc import Sequence
from zlib import crc32

from pointstamp.errors import CheckpointError
from pointstamp.io.disk import Bytes
from pointstamp.recovery.store import Store

MAGIC = b"pointstamp-checkpoint"
VERSION = 1

_LONGEST_HEADER = 256


class MissingError(CheckpointError):
    """An object is not in the store."""


class Vault:
    """The objects of one job. With no `job`, it reads those of any."""

    def __init__(self, store: Store, job: str | None = None) -> None:
        self.store = store
        self.job = job

    def put(self, name: str, chunks: Sequence[Bytes]) -> bool:
        """Returns False if the name is taken."""
        checksum = 0
        for chunk in chunks:
            checksum = crc32(chunk, checksum)
        header = f" {VERSION} {self.job} {name} {sum(map(len, chunks))} {checksum:08x}\n"
        return self.store.put_if_absent(name, [MAGIC + header.encode(), *chunks])

    def put_new(self, name: str, chunks: Sequence[Bytes]) -> None:
        """Put an object whose name belongs to this run alone."""
        if not self.put(name, chunks):
            raise self.damaged(name, "is there already, so some run's claim has been deleted")

    def get(self, name: str) -> memoryview:
        return self.open(name, self.store.get(name))

    def open(self, name: str, stored: bytes | None) -> memoryview:
        """The content of what the store has under a name."""
        if stored is None:
            raise MissingError(str(self.damaged(name, "is missing")))
        header = stored[:_LONGEST_HEADER].partition(b"\n")[0]
        fields = header.split(b" ")
        if len(fields) < 2 or fields[0] != MAGIC or not fields[1].isdigit():
            raise self.damaged(name, "does not begin as a checkpoint's file does")
        if int(fields[1]) > VERSION:
            raise CheckpointError(
                f"the checkpoint in {self.store.location} is from a newer pointstamp: {name} has "
                f"format version {int(fields[1])}, and this one reads up to {VERSION}"
            )
        content = memoryview(stored)[len(header) + 1 :]
        self._check(name, [field.decode(errors="replace") for field in fields[1:]], content)
        return content

    def damaged(self, name: str, cause: str) -> CheckpointError:
        return CheckpointError(
            f"the checkpoint in {self.store.location} is damaged: {name} {cause}"
        )

    def _check(self, name: str, header: list[str], content: memoryview) -> None:
        if len(header) != 5 or header[0] != str(VERSION):
            raise self.damaged(name, "has a malformed first line")
        _, job, own_name, length, checksum = header
        if own_name != name or self.job not in (None, job):
            raise self.damaged(name, "belongs to another job, or to another name")
        if length != str(len(content)):
            raise self.damaged(name, f"has {len(content):,} bytes where it should have {length}")
        if checksum != f"{crc32(content):08x}":
            raise self.damaged(name, "does not match its checksum")
