"""A link to another machine."""

import socket
from collections.abc import Callable
from contextlib import suppress

from pointstamp.errors import JobError
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.tls import TlsConnection
from pointstamp.runtime.codec import Frame
from pointstamp.runtime.link import Connection, Link

LARGEST_FRAME = 1 << 30

_TLS_SECONDS = 60
_MOST_READS = 64


class TcpLink(Link):
    """Unlike a link within a machine, it can break while both of its ends live."""

    def __init__(
        self,
        authenticated: socket.socket,
        credentials: Credentials,
        is_caller: bool,
        on_break: Callable[[], None] = lambda: None,
    ) -> None:
        """Raises `OSError` if TLS cannot be set up. `on_break` is called by `read`."""
        self._plain = authenticated
        self._on_break = on_break
        connection: Connection = authenticated
        if credentials.identity:
            authenticated.settimeout(_TLS_SECONDS)
            connection = TlsConnection(authenticated, credentials.identity, is_caller)
        super().__init__(connection)

    def read(self) -> list[Frame]:
        """A large frame is read for as long as it keeps coming, and not a piece in each turn."""
        frames: list[Frame] = []
        for _ in range(_MOST_READS):
            before = len(self._unparsed)
            frames += (whole := super().read())
            has_got_further = whole or len(self._unparsed) > before
            if self.is_closed or not (self._unparsed and has_got_further):
                break
        return frames

    def close(self) -> None:
        super().close()
        self._plain.close()

    def _note_end(self) -> None:
        super()._note_end()
        self._on_break()

    def _check_outgoing(self, size: int) -> None:
        check_frame_size(size)

    def _check_incoming(self, size: int) -> None:
        if size > LARGEST_FRAME and not self.is_closed:
            hang_up(self._plain)
            self._note_end()


def check_frame_size(size: int) -> None:
    if size > LARGEST_FRAME:
        raise JobError(
            f"a batch of {size:,} bytes cannot go to another node, since the limit is "
            f"{LARGEST_FRAME:,}. Send it as several"
        )


def break_unless_acknowledged(connection: socket.socket, seconds: float) -> None:
    """The other machine's kernel acknowledges, even while its process is busy or suspended.

    Only Linux can be told how long to wait. Others give up after some minutes.
    """
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        milliseconds = min(int(1000 * seconds), 2**31 - 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)


def hang_up(connection: socket.socket) -> None:
    """End every thread's wait on a connection, at both of its ends."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
