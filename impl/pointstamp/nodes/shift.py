"""One run on one node: the agent starts its workers, reports on them, and ends them."""

import math
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from pointstamp.errors import LinkLostError, PointstampError
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.handshake import Greeting, Purpose, dial
from pointstamp.nodes.joining import live_on_node
from pointstamp.nodes.line import BROKEN, SILENT, Line
from pointstamp.nodes.listener import Listener
from pointstamp.nodes.orders import Orders
from pointstamp.nodes.tcp_link import TcpLink
from pointstamp.runtime.codec import Header
from pointstamp.runtime.processes import Processes, failure_to_start

# The supervisor's heartbeats tell of a lost node long before this.
_CALL_SECONDS = 120


class UnreachableError(Exception):
    def __init__(self, node: int) -> None:
        self.node = node


class Shift:
    """When the link to the supervisor breaks, the workers are killed.

    That only frees the node. They can do no harm meanwhile: the next run has connections of its
    own, its objects have other names, and only the supervisor commits and publishes.
    """

    def __init__(
        self, run: int, link: TcpLink, credentials: Credentials, listener: Listener
    ) -> None:
        self._run = run
        self._credentials = credentials
        self._listener = listener
        # The supervisor shares its interpreter with the user's program, so its silence is no sign.
        self._supervisor = Line(link, math.inf, self._obey)
        self._neighbours: list[Line] = []
        self._processes: Processes | None = None
        self._is_staffed = False
        self._is_over = threading.Event()
        self._patience = 0.0
        self._supervisor.start()

    def end(self, patience: float = 0) -> None:
        self._patience = patience
        self._is_over.set()
        self._listener.end_run(self._run)
        if not self._processes:
            self._supervisor.close()
        elif not patience:
            self._processes.kill()

    def _obey(self, message: Header) -> None:
        match message:
            case "begin", orders, node:
                self._orders: Orders = orders
                self._node: int = node
                self._processes = Processes(orders.patience)
                _in_background(self._work, self._processes)
            case "ask", timeout:
                _in_background(self._report, timeout)
            case "end", patience:
                self.end(patience)
            case _ if message == BROKEN:
                self.end()

    def _work(self, processes: Processes) -> None:
        try:
            self._begin(processes)
            _in_background(lambda: self._fail(processes.await_failure()))
        except UnreachableError as error:
            self._hear_neighbour(error.node, SILENT)
        except OSError as error:
            self._fail(failure_to_start(len(self._orders.workers_on(self._node)), error))
        except PointstampError as error:
            self._fail(error)
        self._is_over.wait()
        processes.close(self._patience)
        for line in (*self._neighbours, self._supervisor):
            line.close()

    def _fail(self, error: PointstampError) -> None:
        self._supervisor.send(("failed", error))

    def _report(self, timeout: float) -> None:
        """There is always an answer, since the supervisor does not ask again without one."""
        questions = self._processes.questions if self._processes and self._is_staffed else None
        silences = questions.ask(timeout) if questions else {}
        self._supervisor.send(("reports", dict(questions.reports) if questions else {}, silences))

    def _hear_neighbour(self, node: int, message: Header) -> None:
        if message == SILENT:
            self._supervisor.send(("cannot hear", node))
        else:
            self._fail(LinkLostError(f"the connection to {self._orders.name_of(node)} broke"))

    # Starting

    def _begin(self, processes: Processes) -> None:
        orders = self._orders
        self._meet_neighbours()
        for worker in orders.workers_on(self._node):
            life = partial(live_on_node, orders, self._credentials, worker)
            # Were its links to break first, the supervisor might never learn why it failed.
            processes.spawn(worker, life, lingers=True)
        self._is_staffed = True
        with ExitStack() as stack:
            # Every call is made before any is waited for.
            calls = {g: stack.enter_context(self._dial(n, g)) for n, g in self._calls_to_make()}
            processes.link_together()
            for worker in orders.workers_on(self._node):
                for greeting in self._connections_of(worker):
                    with calls.get(greeting) or self._take(greeting) as connection:
                        processes.hand_over(worker, [connection.fileno()])

    def _meet_neighbours(self) -> None:
        """Two nodes may lose each other while the supervisor hears both."""
        for other in range(len(self._orders.addresses)):
            if other != self._node:
                greeting = Greeting(self._run, Purpose.NEIGHBOUR, *sorted([self._node, other]))
                is_caller = self._node < other
                connection = self._dial(other, greeting) if is_caller else self._take(greeting)
                # Only heartbeats go this way, but they are unpickled like all else.
                link = TcpLink(connection, self._credentials, is_caller)
                hear = partial(self._hear_neighbour, other)
                self._neighbours.append(Line(link, self._orders.node_timeout, hear))
                self._neighbours[-1].start()

    def _calls_to_make(self) -> Iterator[tuple[int, Greeting]]:
        """Of two workers, the lower calls."""
        for worker in self._orders.workers_on(self._node):
            for peer in self._orders.workers_off(self._node):
                if worker < peer:
                    yield self._orders.layout[peer], Greeting(self._run, Purpose.PEER, worker, peer)

    def _connections_of(self, worker: int) -> Iterator[Greeting]:
        yield Greeting(self._run, Purpose.SUPERVISOR, callee=worker)
        if self._orders.is_traced:
            yield Greeting(self._run, Purpose.LOG, callee=worker)
        for peer in self._orders.workers_off(self._node):
            yield Greeting(self._run, Purpose.PEER, *sorted([worker, peer]))

    def _dial(self, node: int, greeting: Greeting) -> socket.socket:
        address, timeout = self._orders.addresses[node], self._orders.node_timeout
        try:
            return dial(address, self._credentials.secret, greeting, timeout)
        except OSError:
            raise UnreachableError(node) from None

    def _take(self, greeting: Greeting) -> socket.socket:
        return self._listener.take(greeting, _CALL_SECONDS)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, name="pointstamp-shift", daemon=True).start()
