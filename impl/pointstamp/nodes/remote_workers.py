"""The supervisor's side of one run on several nodes."""

import socket
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

from pointstamp.errors import LinkLostError, PointstampError, WorkerLostError
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.handshake import Greeting, Purpose, dial
from pointstamp.nodes.line import BROKEN, SILENT, Line
from pointstamp.nodes.logs import LogReceiver
from pointstamp.nodes.orders import Orders
from pointstamp.nodes.questions import RemoteQuestions
from pointstamp.nodes.tcp_link import TcpLink, hang_up
from pointstamp.nodes.verdict import News, await_verdict
from pointstamp.runtime.codec import Header
from pointstamp.runtime.link import Link
from pointstamp.tracing.pipes import LogWriter

# How much longer than its workers an agent may take to hang up.
_FAREWELL_SECONDS = 0.5


class RemoteWorkers:
    def __init__(
        self,
        orders: Orders,
        to_agents: list[TcpLink],
        credentials: Credentials,
        log: LogWriter | None,
        suspect: Callable[[int], None],
    ) -> None:
        """`suspect` is told of a node that the next run should do without."""
        self.links: list[Link] = []
        self.questions = RemoteQuestions(orders, lambda node, ask: self._lines[node].send(ask))
        self._orders = orders
        self._credentials = credentials
        self._suspect = suspect
        self._news: SimpleQueue[News] = SimpleQueue()
        self._sockets: list[socket.socket] = []
        self._hanging_up = threading.Lock()
        self._is_starting = True
        self._log_links: list[Link] = []
        self._receiver: LogReceiver | None = None
        self._lines = [
            Line(link, orders.node_timeout, partial(self._hear, node))
            for node, link in enumerate(to_agents)
        ]
        for node, line in enumerate(self._lines):
            line.send(("begin", orders, node))
            line.start()
        try:
            self._connect()
        except BaseException as error:
            self._note(News(LinkLostError(f"a worker could not be reached: {error}")))
            reason = self.await_failure() if isinstance(error, OSError) else error
            self.close(patience=0)
            raise reason from None
        if log:
            self._receiver = LogReceiver(self._log_links, log)
        self._is_starting = False

    def await_failure(self) -> PointstampError:
        error, node = await_verdict(self._news)
        if node is not None:
            self._suspect(node)
        return error

    def kill(self) -> None:
        for line in self._lines:
            line.send(("end", 0))
        self._hang_up()

    def close(self, patience: float) -> None:
        self._note(News(WorkerLostError("the workers have been closed")))
        for line in self._lines:
            line.send(("end", patience))
        self._hang_up()
        if self._receiver:
            self._receiver.close()
        with self._hanging_up:
            for link in (*self.links, *self._log_links):
                link.close()
            for connection in self._sockets:
                connection.close()
        for line in self._lines:
            line.close(patience and patience + _FAREWELL_SECONDS)

    def _connect(self) -> None:
        workers = range(len(self._orders.layout))
        purposes = [Purpose.SUPERVISOR, Purpose.LOG][: 1 + self._orders.is_traced]
        # A TLS handshake waits for the worker, which waits until it has all its connections.
        calls = [(w, purpose, self._dial(w, purpose)) for w in workers for purpose in purposes]
        for worker, purpose, connection in calls:
            broken = News(LinkLostError(f"the connection to worker {worker} broke"))
            link = TcpLink(connection, self._credentials, True, partial(self._note, broken))
            (self._log_links if purpose is Purpose.LOG else self.links).append(link)

    def _dial(self, worker: int, purpose: Purpose) -> socket.socket:
        orders = self._orders
        greeting = Greeting(orders.run, purpose, callee=worker)
        address = orders.addresses[orders.layout[worker]]
        connection = dial(address, self._credentials.secret, greeting, orders.node_timeout)
        with self._hanging_up:
            self._sockets.append(connection)
        if not self._news.empty():
            raise ConnectionError("a node has failed meanwhile")
        return connection

    def _hang_up(self) -> None:
        with self._hanging_up:
            for connection in self._sockets:
                hang_up(connection)

    def _note(self, news: News) -> None:
        self._news.put(news)
        if self._is_starting:
            self._hang_up()  # Nobody awaits a failure yet.

    def _hear(self, node: int, message: Header) -> None:
        name, timeout = self._orders.name_of(node), self._orders.node_timeout
        match message:
            case "reports", reports, silences:
                self.questions.hear(node, reports, silences)
            case "failed", error:
                if isinstance(error, WorkerLostError):
                    error.args = (f"on {name}, {error}",)
                self._note(News(error))
            case "cannot hear", other:
                complaint = f"{name} cannot reach {self._orders.name_of(other)}"
                self._note(News(LinkLostError(complaint), (node, other)))
            case _ if message == SILENT:
                complaint = f"{name} gave no sign of life for {timeout:g} s"
                self._note(News(WorkerLostError(complaint), (node,)))
            case _ if message == BROKEN:
                # It may only be the connection. The next run's first call will show.
                self._note(News(WorkerLostError(f"the connection to {name} broke")))
