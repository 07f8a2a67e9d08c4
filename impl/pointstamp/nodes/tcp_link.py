"""A link to another machine."""

import logging
import pickle
import socket
from collections.abc import Callable
from contextlib import suppress

from pointstamp.errors import JobError
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.framing import BadFrameError, frame_at, prefix_of
from pointstamp.nodes.tls import TlsConnection
from pointstamp.runtime.codec import Body, Frame, Header
from pointstamp.runtime.link import Connection, Link

LARGEST_FRAME = 1 << 30

_LOGGER = logging.getLogger("pointstamp")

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
        self._frames_sent = self._frames_read = 0
        connection: Connection = authenticated
        if credentials.identity:
            authenticated.settimeout(_TLS_SECONDS)
            connection = TlsConnection(authenticated, credentials.identity, is_caller)
        super().__init__(connection)

    def queue(self, header: Header, body: Body = b"") -> None:
        pickled = pickle.dumps(header, pickle.HIGHEST_PROTOCOL)
        check_frame_size(len(pickled) + len(body))
        self._keep(prefix_of(self._frames_sent, pickled, body) + pickled, body)
        self._frames_sent += 1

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

    def _parse(self) -> list[Frame]:
        frames: list[Frame] = []
        start = 0
        try:
            while found := frame_at(self._unparsed, start, self._frames_read, LARGEST_FRAME):
                frame, start = found
                frames.append(frame)
                self._frames_read += 1
        except BadFrameError as error:
            _LOGGER.warning("a connection between nodes is given up: %s", error)
            self._unparsed.clear()
            hang_up(self._plain)
            self._note_end()
        del self._unparsed[:start]
        return frames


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
