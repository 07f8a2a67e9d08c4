"""A stream's folder, in which its peers find each other. The names here are a stored format.

Whatever happens to a peer is a numbered *claim*, made by put-if-absent: a run begins, a peer
ends, someone removes it. The newest says how things stand, and fences off every earlier run.
"""

import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple
from zlib import crc32

from pointstamp.errors import InputError, JobError
from pointstamp.io.disk import LOCAL_DISK, make_durable_folder
from pointstamp.recovery.store import FolderStore
from pointstamp.support.stored import Count, as_type, parse

MAGIC = "pointstamp-stream"
VERSION = 1

Role = Literal["producer", "consumer"]
State = Literal["running", "ended", "removed"]

_CLAIM = re.compile(r"claim-([0-9]{8,20})")


class Claim(NamedTuple):
    run: int
    state: State
    last: Count = 0
    """A producer's last id, as of when it last left in good order."""
    total: Count = 0
    life: Count = 0
    """The claim by which it had last ended or been removed, if it has since come back."""


class _StreamStore(FolderStore):
    noun = "stream"


class StreamFolder:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        with reported(path):
            if create:
                self._create()
            if not self.exists(path):
                raise InputError(f"there is no stream at {path}")
            self._check_private()
            self.identity = self._read_identity()
            """Tells it from an earlier stream in the same place."""

    def __str__(self) -> str:
        return f"stream {self.path}"

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / "stream").is_file()

    def peer(self, role: Role, name: str) -> "Peer":
        return Peer(self, role, name)

    def peers(self, role: Role) -> dict["Peer", Claim]:
        """All that have ever joined, each with its newest claim."""
        folder = self.path / f"{role}s"
        found = [self.peer(role, name) for name in sorted(names_in(folder))]
        return {peer: claim for peer in found if (claim := peer.newest())}

    def receipts(self) -> dict[str, dict[str, int]]:
        """For each consumer, the last id that it is known to have acknowledged to each producer."""
        consumers = self.peers("consumer").items()
        return {peer.name: peer.receipts() for peer, claim in consumers if claim.state == "running"}

    def least_receipts(self, but: str | None = None) -> dict[str, int]:
        """For each producer, the last id that all consumers are known to have acknowledged."""
        each = [receipts for name, receipts in self.receipts().items() if name != but]
        return {name: min(of.get(name, 0) for of in each) for name in (each[0] if each else ())}

    def check_identity(self, saved: str) -> None:
        if saved != self.identity:
            raise InputError(
                f"{self} is not the one that the job used before: that was deleted, or is "
                "elsewhere. Bind it as it was, or start afresh in another checkpoint folder"
            )

    def _create(self) -> None:
        make_durable_folder(LOCAL_DISK, self.path.parent)
        self.path.mkdir(mode=0o700, exist_ok=True)
        if self.exists(self.path):
            return
        if any(not name.startswith("stream") for name in names_in(self.path)):
            if not self.exists(self.path):
                raise InputError(f"{self.path} has other things in it, so it cannot be a stream")
            return
        self.path.chmod(0o700)
        store = _StreamStore(str(self.path))
        store.create()
        store.put_if_absent("stream", [f"{MAGIC} {VERSION} {secrets.token_hex(8)}\n".encode()])

    def _check_private(self) -> None:
        status = self.path.stat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise InputError(
                f"{self} holds pickles, which are trusted like code. So it must belong to this "
                "user, and be closed to all others, as by chmod 700"
            )

    def _read_identity(self) -> str:
        fields = (self.path / "stream").read_text("ascii", errors="replace").split()
        is_ours = len(fields) > 1 and fields[0] == MAGIC and fields[1].isdigit()
        is_ours = is_ours and len(fields[1]) < 10 and int(fields[1]) > 0
        if is_ours and int(fields[1]) > VERSION:
            raise InputError(
                f"{self} is from a newer pointstamp: it has format version {fields[1]}, and this "
                f"one reads up to {VERSION}"
            )
        if not is_ours or len(fields) != 3:
            raise InputError(f"{self} is damaged: its file 'stream' is malformed")
        return fields[2]


@dataclass(frozen=True)
class Peer:
    stream: StreamFolder
    role: Role
    name: str

    def __str__(self) -> str:
        return f"{self.role} {self.name!r} of {self.stream}"

    @property
    def path(self) -> Path:
        return self.stream.path.joinpath(f"{self.role}s", self.name)

    def socket(self, run: int) -> Path:
        return self.path / f"socket-{run}"

    def newest(self) -> Claim | None:
        matches = filter(None, map(_CLAIM.fullmatch, names_in(self.path)))
        if not (run := max((int(match[1]) for match in matches), default=0)):
            return None
        try:
            stored = _unsealed(self._claim_path(run).read_bytes(), dict[str, Any])
            claim: Claim = as_type([run, *map(stored.get, Claim._fields[1:])], Claim)
        except ValueError as error:
            raise InputError(f"{self} is damaged: its claim {run} is malformed: {error}") from None
        return claim

    def put(self, claim: Claim) -> bool:
        """Returns False if another has taken its number."""
        store = _StreamStore(str(self.path))
        store.create()
        content = _sealed({name: each for name, each in claim._asdict().items() if name != "run"})
        return store.put_if_absent(self._claim_path(claim.run).name, [content])

    def claim(self, state: State) -> Claim:
        while True:
            newest = self.newest() or Claim(0, "running")
            if state == "running" and newest.state != "running":
                newest = newest._replace(life=newest.run)
            if self.put(claim := newest._replace(run=newest.run + 1, state=state)):
                return claim

    def check_fence(self, run: int) -> None:
        if self._claim_path(run + 1).exists():
            newest = self.newest()
            if newest and newest.state == "removed":
                raise JobError(f"{self} has been removed")
            raise JobError(f"a newer run has taken over as {self}")
        if not self._claim_path(run).exists():
            raise JobError(f"{self.stream} has been deleted")

    # Who is up is only shown to people. No decision about records rests on it.

    def show_presence(self, run: int) -> IO[bytes]:
        """The peer is up until this file is closed, however that happens."""
        file = self._claim_path(run).open("rb")
        fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def is_up(self, run: int) -> bool:
        with self._claim_path(run).open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    # Receipts repeat acknowledgements. To lose them only keeps records for longer.

    def receipts(self) -> dict[str, int]:
        with suppress(FileNotFoundError, ValueError):
            return dict(_unsealed((self.path / "receipts").read_bytes(), dict[str, Count]))
        return {}

    def write_receipts(self, run: int, receipts: dict[str, int]) -> None:
        unfinished = self.path / f"receipts.{run}.tmp"
        unfinished.write_bytes(_sealed(receipts))
        unfinished.replace(self.path / "receipts")

    def subscribe(self) -> Claim:
        """Begin a consumer's run. A new one begins where the slowest of the others is."""
        newest = self.newest()
        is_new = newest is None or newest.state == "removed"
        if is_new:
            (self.path / "receipts").unlink(missing_ok=True)
        claim = self.claim("running")
        # From the claim until now, it has held back everything.
        if is_new:
            self.write_receipts(claim.run, self.stream.least_receipts(but=self.name))
        return claim

    def _claim_path(self, run: int) -> Path:
        return self.path / f"claim-{run:08d}"


def _sealed(value: Any) -> bytes:
    """JSON, and its checksum. One wrong digit in a receipt would have records deleted unread."""
    text = json.dumps(value).encode()
    return b"%s\n%08x\n" % (text, crc32(text))


def _unsealed(content: bytes, kind: Any) -> Any:
    text, _, checksum = content.partition(b"\n")
    if checksum != b"%08x\n" % crc32(text):
        raise ValueError("it does not match its checksum")
    return as_type(parse(text), kind)


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


@contextmanager
def reported(stream: Path, kind: type[InputError | JobError] = InputError) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise kind(f"cannot use stream {stream}: {error.strerror or error}") from None
