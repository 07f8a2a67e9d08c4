"""An agent's one open port. It keeps the connections of this job, and drops all others."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from time import sleep

from pointstamp.nodes.handshake import Address, Greeting, Purpose, answer
from pointstamp.nodes.tcp_link import hang_up

_HANDSHAKE_SECONDS = 10
_MOST_HANDSHAKES = 128


class Listener:
    def __init__(
        self, host: str, secret: bytes, on_orders: Callable[[int, socket.socket], None]
    ) -> None:
        """`on_orders` is given each run's number and its connection from the supervisor."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._socket = socket.create_server((host, 0), family=family, backlog=socket.SOMAXCONN)
        self.address = Address(host, self._socket.getsockname()[1])
        self._secret = secret
        self._on_orders = on_orders
        self._changed = threading.Condition()
        self._waiting: dict[Greeting, socket.socket] = {}
        self._strangers: list[socket.socket] = []
        self._last_ended_run = 0
        threading.Thread(target=self._accept, name="pointstamp-listener", daemon=True).start()

    def take(self, greeting: Greeting, timeout: float) -> socket.socket:
        """Raises `OSError` if that connection does not come in time, or its run is over."""
        with self._changed:
            self._changed.wait_for(
                lambda: greeting in self._waiting or greeting.run <= self._last_ended_run, timeout
            )
            if greeting not in self._waiting:
                raise TimeoutError("another node did not call")
            return self._waiting.pop(greeting)

    def end_run(self, run: int) -> None:
        """From now on, nobody from this run or an earlier one gets through."""
        with self._changed:
            self._last_ended_run = max(self._last_ended_run, run)
            for greeting in [g for g in self._waiting if g.run <= self._last_ended_run]:
                self._waiting.pop(greeting).close()
            self._changed.notify_all()

    def close(self) -> None:
        hang_up(self._socket)
        self._socket.close()

    def _accept(self) -> None:
        while self._socket.fileno() >= 0:
            try:
                connection, _ = self._socket.accept()
            except OSError:  # The caller gave up, or no descriptor is free just now.
                sleep(0.01)
                continue
            with self._changed:
                # The oldest makes way, so that callers who say nothing cannot keep the job out.
                if len(self._strangers) == _MOST_HANDSHAKES:
                    hang_up(self._strangers.pop(0))
                self._strangers.append(connection)
            threading.Thread(target=self._greet, args=[connection], daemon=True).start()

    def _greet(self, connection: socket.socket) -> None:
        greeting = None
        with suppress(OSError):
            greeting = answer(connection, self._secret, _HANDSHAKE_SECONDS)
        with self._changed:
            with suppress(ValueError):
                self._strangers.remove(connection)
            if greeting is None or greeting.run <= self._last_ended_run:
                connection.close()
                return
            if greeting.purpose != Purpose.ORDERS:
                self._waiting[greeting] = connection
                self._changed.notify_all()
                return
        self._on_orders(greeting.run, connection)
