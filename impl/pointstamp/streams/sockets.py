"""Unix sockets in a stream's folder, between processes of one user."""

import os
import socket
import struct
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pointstamp.streams import wire
from pointstamp.streams.messages import Message

# macOS has room for 104 bytes, and Linux for 108.
_LONGEST_PATH = 100
_READ_BYTES = 128 << 10
_READS_AT_ONCE = 16


class Connection:
    """Never blocks. Once it `is_broken`, it sends and receives nothing."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self.socket = connected
        self.is_broken = _user_behind(connected) != os.geteuid()
        self.unsent = bytearray()
        self._received = bytearray()

    def send(self, messages: Iterable[Message] = ()) -> None:
        for message in messages:
            self.unsent += wire.encode(message)
        try:
            while self.unsent and not self.is_broken:
                del self.unsent[: self.socket.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.is_broken = True

    def receive(self) -> list[Message]:
        for _ in range(0 if self.is_broken else _READS_AT_ONCE):
            try:
                chunk = self.socket.recv(_READ_BYTES)
            except BlockingIOError:
                break
            except OSError:
                chunk = b""
            self._received += chunk
            self.is_broken = not chunk
            if len(chunk) < _READ_BYTES:
                break
        try:
            messages, end = wire.decode(self._received)
        except wire.FrameError:
            self.is_broken = True  # What is unacknowledged comes again on the next connection.
            return []
        del self._received[:end]
        return messages


def listen(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        with _short(path) as name:
            listener.bind(name)
    except OSError:
        listener.close()
        raise
    listener.listen(socket.SOMAXCONN)
    listener.setblocking(False)
    return listener


def connect(path: Path) -> Connection | None:
    """None if nobody answers."""
    client = socket.socket(socket.AF_UNIX)
    client.setblocking(False)
    try:
        with _short(path) as name:
            client.connect(name)
        return Connection(client)
    except OSError:
        client.close()
        return None


@contextmanager
def _short(path: Path) -> Iterator[str]:
    """A name for the path that fits in a socket's address: if need be, through a symbolic link."""
    if len(os.fsencode(path)) <= _LONGEST_PATH:
        yield str(path)
        return
    has_room = len(os.fsencode(tempfile.gettempdir())) < _LONGEST_PATH - 40
    with tempfile.TemporaryDirectory(dir=None if has_room else "/tmp") as private:
        link = Path(private, "to")
        link.symlink_to(path.parent)
        yield str(link / path.name)


def _user_behind(connected: socket.socket) -> int:
    # The user comes second both in Linux's struct ucred and in macOS's struct xucred.
    if sys.platform == "darwin":
        sol_local, local_peercred = 0, 1
        credentials = connected.getsockopt(sol_local, local_peercred, 128)
    else:
        credentials = connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack_from("II", credentials)[1])
