"""Gives each stored object a first line that says what it is, and checks that on the way back."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from zlib import crc32

from pointstamp.errors import CheckpointError
from pointstamp.io.disk import Bytes
from pointstamp.recovery import names
from pointstamp.recovery.store import Store

MAGIC = b"pointstamp-checkpoint"
VERSION = 1

_LONGEST_HEADER = 256
_LARGEST_CARRIED = 16 << 10
_MOST_CARRIED = 128 << 10


class MissingError(CheckpointError):
    """An object is not in the store."""


class Vault:
    """The objects of one job. With no `job`, it reads those of any.

    A job that has to commit quickly *carries* its small objects inside each manifest, in Base64.
    A small checkpoint then takes one put.
    """

    def __init__(
        self, store: Store, job: str | None = None, carried: Mapping[str, str] | None = None
    ) -> None:
        self.store = store
        self.job = job
        self.carries = False
        self._carried = dict(carried or {})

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

    def would_carry(self, chunks: Sequence[Bytes]) -> bool:
        return self.carries and sum(map(len, chunks)) <= _LARGEST_CARRIED

    def keep(self, name: str, chunks: Sequence[Bytes]) -> None:
        """`put_new`, for the process that writes the manifests."""
        if self.would_carry(chunks) and sum(map(len, self._carried.values())) < _MOST_CARRIED:
            self._carried[name] = b64encode(b"".join(chunks)).decode()
        else:
            self.put_new(name, chunks)

    def carried(self, objects: Iterable[str], serial: tuple[int, int]) -> dict[str, str]:
        """What the manifest of these objects, with this run and serial, has to hold."""
        needed = {name: self._carried[name] for name in objects if name in self._carried}
        self._carried = needed | {
            name: content
            for name, content in self._carried.items()
            if name not in needed and (parsed := names.parse(name)) and parsed[1] > serial
        }
        return needed

    def for_checkpoint(self, carried: Mapping[str, str]) -> "Vault":
        """One in which to read a later checkpoint, whose manifest carries these."""
        return Vault(self.store, self.job, carried)

    def get(self, name: str) -> memoryview:
        if name in self._carried:
            return memoryview(b64decode(self._carried[name]))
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
