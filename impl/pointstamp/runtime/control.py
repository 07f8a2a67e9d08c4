"""The socket by which `pointstamp keys` reaches a running job: a line of JSON in each direction.

It is in a folder that only its user can enter, under a name that follows from the path of the
job's checkpoints. It is not among those, whose path may be too long for a socket's.
"""

import hashlib
import json
import logging
import os
import selectors
import socket
import stat
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from pointstamp.errors import MoveError, PointstampError
from pointstamp.io.s3.urls import address_of, is_s3
from pointstamp.runtime.moves import Cause, KeyMove, KeyRange

_LOGGER = logging.getLogger("pointstamp")

# Not TMPDIR, which may differ between a service and its user's shell.
_ROOT = Path("/tmp")
_LONGEST_REQUEST = 4096
_REQUEST_SECONDS = 10
_ARGUMENTS = {"show": 0, "balance": 0, "split": 2, "move": 3, "merge": 3}

Folder = str | os.PathLike[str]


class Commanded(Protocol):
    def key_ranges(self) -> tuple[KeyRange, ...]: ...

    def command(self, cause: Cause, *arguments: Any) -> KeyMove: ...


class ControlSocket:
    def __init__(self, checkpoints: Folder, job: Commanded) -> None:
        self._prefix = _prefix(checkpoints)
        self._job = job
        self._path: Path | None = None

    def open(self) -> None:
        """A job that cannot have a socket runs without one."""
        listener = socket.socket(socket.AF_UNIX)
        try:
            folder = _private_folder()
            _remove_leftovers(folder)
            path = folder / f"{self._prefix}-{time.time_ns():016x}-{os.getpid()}"
            listener.bind(str(path))
            listener.listen()
        except OSError as error:
            listener.close()
            _LOGGER.warning("`pointstamp keys` cannot reach this job: %s", error)
            return
        self._path = path
        alarm, self._bell = socket.socketpair()
        _in_background(self._accept, listener, alarm)

    def close(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
            self._bell.close()
            self._path = None

    def _accept(self, listener: socket.socket, alarm: socket.socket) -> None:
        with listener, alarm, selectors.DefaultSelector() as selector, suppress(OSError):
            selector.register(listener, selectors.EVENT_READ)
            selector.register(alarm, selectors.EVENT_READ)
            while all(key.fileobj is listener for key, _ in selector.select()):
                _in_background(self._serve, listener.accept()[0])

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(_REQUEST_SECONDS)
        with suppress(OSError), connection, connection.makefile("rb") as lines:
            try:
                answer = self._answer(lines.readline(_LONGEST_REQUEST))
            except PointstampError as error:
                answer = {"error": str(error)}
            connection.sendall(_line(answer))

    def _answer(self, line: bytes) -> dict[str, Any]:
        try:
            command, *arguments = json.loads(line)
            is_known = _ARGUMENTS[command] == len(arguments)
        except (ValueError, TypeError, KeyError, RecursionError):
            is_known = False
        if not is_known:
            raise MoveError("the job does not know that command; is it of another version?")
        if command == "show":
            return {"ranges": list(map(asdict, self._job.key_ranges()))}
        return asdict(self._job.command(command, *arguments))


def ask_job(checkpoints: Folder, command: str, *arguments: int | None) -> dict[str, Any] | None:
    """The answer of the newest job that runs on a folder, or None if none does."""
    try:
        paths = sorted(_private_folder().glob(f"{_prefix(checkpoints)}-*"), reverse=True)
    except OSError as error:
        raise MoveError(f"no job can be reached: {error}") from None
    for path in paths:
        with socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(str(path)) == 0:
                return _converse(connection, [command, *arguments])
    return None


def _converse(connection: socket.socket, request: list[Any]) -> dict[str, Any]:
    line = b""
    with suppress(ConnectionError), connection.makefile("rb") as lines:
        connection.sendall(_line(request))
        line = lines.readline()
    if not line.endswith(b"\n"):
        raise MoveError("the job ended before it answered; `show` tells where its ranges are")
    answer: dict[str, Any] = json.loads(line)
    if "error" in answer:
        raise MoveError(answer["error"])
    return answer


def _line(value: object) -> bytes:
    return f"{json.dumps(value)}\n".encode()


def _prefix(checkpoints: Folder) -> str:
    if is_s3(checkpoints):
        path = str(address_of(checkpoints).as_prefix())
    else:
        path = os.path.realpath(Path(checkpoints).expanduser())
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]


def _private_folder() -> Path:
    folder = _ROOT / f"pointstamp-{os.geteuid()}"
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that this user alone can enter")
    return folder


def _remove_leftovers(folder: Path) -> None:
    """A job that is killed leaves its socket, whose name ends with its process's id."""
    for path in folder.glob("*-*-*"):
        with suppress(OSError, ValueError, OverflowError):
            try:
                os.kill(int(path.name.rpartition("-")[2]), 0)
            except ProcessLookupError:
                path.unlink()


def _in_background(work: Any, *arguments: Any) -> None:
    threading.Thread(target=work, args=arguments, name="pointstamp-keys", daemon=True).start()
