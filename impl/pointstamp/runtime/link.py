"""A connection between two processes that carries frames in order, and never blocks."""

import pickle
import select
import struct
from collections import deque
from typing import Protocol

from pointstamp.runtime.codec import Body, Frame, Header
from pointstamp.runtime.ring import Rings

# The lengths of a frame's header and body, and the body's position in shared memory, if any.
_PREFIX = struct.Struct("<IQq")
_ON_SOCKET = -1
_RELEASE = "release"

_SHARED_FROM_BYTES = 32 << 10
_READ_BYTES = 256 << 10
_PIECE_BYTES = 256 << 10


class Connection(Protocol):
    """What a link needs of a socket."""

    def fileno(self) -> int: ...

    def setblocking(self, flag: bool, /) -> None: ...

    def send(self, data: bytearray, /) -> int: ...

    def recv_into(self, buffer: memoryview, /) -> int: ...

    def close(self) -> None: ...


class Link:
    """What the socket cannot take at once is kept, and counted in `backlog`, until `write`."""

    def __init__(self, connection: Connection, rings: Rings | None = None) -> None:
        connection.setblocking(False)
        self.backlog = 0
        self.is_closed = False
        """Whether the other end has gone. What is sent to it then is dropped."""
        self.node = self.own_node = 0
        """The machines at the other end and at this one."""
        self._socket = connection
        self._rings = rings
        self._unwritten: deque[bytearray] = deque()
        """In pieces, since a bytearray that has lost its front is copied whole when it grows."""
        self._unparsed = bytearray()
        self._scratch = memoryview(bytearray(_READ_BYTES))

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, header: Header, body: Body = b"") -> None:
        # Only `write` shrinks a backlog, so that its caller is sure to see it happen.
        was_clear = not self.backlog
        self.queue(header, body)
        if was_clear:
            self.write()

    def queue(self, header: Header, body: Body = b"") -> None:
        """Add a frame to the backlog, so that one `write` can carry several."""
        pickled = pickle.dumps(header, pickle.HIGHEST_PROTOCOL)
        position = None
        if self._rings and len(body) >= _SHARED_FROM_BYTES:
            position = self._rings.put(body)
        if position is None:
            self._keep(_PREFIX.pack(len(pickled), len(body), _ON_SOCKET) + pickled, body)
        else:
            self._keep(_PREFIX.pack(len(pickled), len(body), position) + pickled, b"")

    def write(self) -> None:
        """Write as much of the backlog as the socket will take."""
        pieces = self._unwritten
        try:
            while pieces:
                sent = self._socket.send(pieces[0])
                self.backlog -= sent
                if sent < len(pieces[0]):
                    del pieces[0][:sent]
                    return
                pieces.popleft()
        except BlockingIOError:
            return
        except OSError:
            pieces.clear()  # The other end has gone, which `read` will report.
        self.backlog = 0

    def flush(self) -> None:
        """Wait until the whole backlog is written, or the other end has gone."""
        poller = select.poll()
        poller.register(self, select.POLLOUT)
        while self.backlog:
            poller.poll()
            self.write()

    def read(self) -> list[Frame]:
        """The frames that have arrived whole."""
        try:
            received = self._socket.recv_into(self._scratch)
        except BlockingIOError:
            return []
        except OSError:
            received = 0
        if not received:
            self._note_end()
        self._unparsed += self._scratch[:received]
        return self._parse()

    def receive(self) -> list[Frame]:
        """Wait for some frames, writing meanwhile. Returns none if the other end has gone."""
        frames: list[Frame] = []
        while not frames and not self.is_closed:
            poller = select.poll()
            poller.register(self, select.POLLIN | (select.POLLOUT if self.backlog else 0))
            poller.poll()
            if self.backlog:
                self.write()
            frames = self.read()
        return frames

    def close(self) -> None:
        self._socket.close()
        if self._rings:
            self._rings.close()

    def _keep(self, head: bytes, body: Body) -> None:
        pieces = self._unwritten
        if not pieces or len(pieces[-1]) >= _PIECE_BYTES:
            pieces.append(bytearray())
        pieces[-1] += head
        pieces[-1] += body
        self.backlog += len(head) + len(body)

    def _note_end(self) -> None:
        self.is_closed = True

    def _parse(self) -> list[Frame]:
        frames: list[Frame] = []
        data, start = self._unparsed, 0
        while len(data) - start >= _PREFIX.size:
            header_length, body_length, position = _PREFIX.unpack_from(data, start)
            header_start = start + _PREFIX.size
            body_start = header_start + header_length
            end = body_start + (body_length if position == _ON_SOCKET else 0)
            if end > len(data):
                break
            header = pickle.loads(data[header_start:body_start])
            if self._rings and header[0] == _RELEASE:
                self._rings.release(header[1])
            elif position == _ON_SOCKET or not self._rings:
                frames.append((header, data[body_start:end]))
            else:
                frames.append((header, self._rings.get(position, body_length)))
                self.send((_RELEASE, position + body_length))
            start = end
        del data[:start]
        return frames
