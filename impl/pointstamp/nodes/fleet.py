"""A site of several nodes: which of them a job uses, and what it does when one is lost."""

import logging
import pickle
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from time import monotonic, sleep
from typing import Protocol

from pointstamp.errors import InputError, WorkerLostError
from pointstamp.nodes.agent import Commission
from pointstamp.nodes.code import Code
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.handshake import Address, Greeting, Purpose, dial
from pointstamp.nodes.needs import Needs
from pointstamp.nodes.options import ClusterOptions
from pointstamp.nodes.orders import Orders
from pointstamp.nodes.remote_workers import RemoteWorkers
from pointstamp.nodes.tcp_link import TcpLink, check_frame_size
from pointstamp.nodes.versions import own_versions
from pointstamp.runtime.bootstrap import Main
from pointstamp.runtime.codec import Frame
from pointstamp.runtime.pulse import Patience
from pointstamp.runtime.site import Site, Workers
from pointstamp.tracing.recorder import TraceRecorder

_LOGGER = logging.getLogger("pointstamp")

# By then Ray has given the node up too, or else it is well again.
_SUSPECT_SECONDS = 60
_REPLACE_SECONDS = 1.0
_LEASE_IN_TIMEOUTS = 5
_MOST_ATTEMPTS = 8

Node = str
"""The manager's name for a machine."""


class Manager(Protocol):
    """What is asked of a cluster manager."""

    def connect(self) -> None: ...

    def reserve(self, workers: int, avoiding: Collection[Node], seconds: float) -> list[Node]:
        """A node for each worker, in place of any earlier ones. Raises `ShortageError`."""

    def hold(self, nodes: list[Node]) -> None:
        """Try to reserve a CPU on each of these, without waiting."""

    def start_agents(
        self, nodes: Collection[Node], versions: dict[str, str], commission: bytes
    ) -> dict[Node, Address | str]:
        """What each node's new `Agent` returns from `begin`, or why there is none."""

    def dismiss(self, node: Node) -> None:
        """End its agent, if that can be reached."""

    def host_of(self, node: Node) -> str: ...

    def close(self) -> None: ...


class ShortageError(InputError):
    """The cluster has too few free CPUs."""


class Fleet(Site):
    def __init__(
        self, manager: Manager, options: ClusterOptions, workers: int, needs: Needs
    ) -> None:
        self._manager = manager
        self._options = options
        self._workers = workers
        self._needs = needs
        self._credentials = Credentials.new(options.tls)
        self._code = Code.of_this_program()
        self._placement: list[Node] = []
        self._reserved: list[Node] = []
        self._agents: dict[Node, Address] = {}
        self._suspected_at: dict[Node, float] = {}
        self._runs = 0

    def open(self) -> None:
        self._manager.connect()
        self._reserve(self._options.ray_wait)
        for complaint in self._start_agents():
            raise InputError(complaint)
        links, complaints = self._call_all(list(self._agents))
        for link in links:
            link.close()
        for complaint in complaints.values():
            raise InputError(f"{complaint}. A job needs TCP between its nodes, on any port")

    def start(
        self, main: Main, workers: int, patience: Patience | None, trace: TraceRecorder | None
    ) -> Workers:
        nodes, links = self._muster()
        orders = Orders(
            run=self._runs,
            main=main,
            addresses=[self._agents[node] for node in nodes],
            layout=sorted(map(nodes.index, self._placement)),
            patience=patience,
            node_timeout=self._options.node_timeout,
            is_traced=trace is not None,
        )
        log = trace.write if trace else None
        return RemoteWorkers(
            orders, links, self._credentials, log, lambda node: self._suspect(nodes[node])
        )

    def check_frame(self, frame: Frame) -> None:
        header, body = frame
        check_frame_size(len(pickle.dumps(header, pickle.HIGHEST_PROTOCOL)) + len(body))

    def close(self) -> None:
        self._manager.close()

    def _muster(self) -> tuple[list[Node], list[TcpLink]]:
        """The nodes of the next run, each with a link to its agent."""
        for _ in range(_MOST_ATTEMPTS):
            if not self._is_staffed:
                self._replace_lost()
            if not self._is_staffed:
                continue
            nodes = list(dict.fromkeys(self._placement))
            links, complaints = self._call_all(nodes)
            if not complaints:
                return nodes, links
            for link in links:
                link.close()
            for node, complaint in complaints.items():
                _LOGGER.warning("%s", complaint)
                self._suspect(node)
        raise WorkerLostError("one node after another has failed")

    @property
    def _is_staffed(self) -> bool:
        return self._agents.keys() >= set(self._placement)

    def _call_all(self, nodes: list[Node]) -> tuple[list[TcpLink], dict[Node, str]]:
        """Begin a run. Returns the links to the agents that answer, and why the others do not."""
        self._runs += 1
        with ThreadPoolExecutor(len(nodes)) as pool:
            calls = dict(zip(nodes, pool.map(self._call, nodes), strict=True))
        links = [call for call in calls.values() if isinstance(call, TcpLink)]
        return links, {node: call for node, call in calls.items() if isinstance(call, str)}

    def _call(self, node: Node) -> TcpLink | str:
        address, credentials = self._agents[node], self._credentials
        greeting = Greeting(self._runs, Purpose.ORDERS)
        try:
            connection = dial(address, credentials.secret, greeting, self._options.node_timeout)
            return TcpLink(connection, credentials, is_caller=True)
        except OSError as error:
            cause = error.strerror or error
            return f"node {address.host} cannot be reached at port {address.port}: {cause}"

    def _suspect(self, node: Node) -> None:
        self._suspected_at[node] = monotonic()
        self._agents.pop(node, None)
        self._manager.dismiss(node)

    def _replace_lost(self) -> None:
        survivors = [node for node in self._reserved if node in self._agents]
        try:
            self._reserve(_REPLACE_SECONDS if survivors else self._options.ray_wait)
        except ShortageError as shortage:
            if not survivors:
                self._suspected_at.clear()  # It may be this process that was cut off.
                sleep(_REPLACE_SECONDS)
                raise WorkerLostError(f"every node of the job is lost, and {shortage}") from None
            _LOGGER.warning("%s; the workers will share %d CPUs", shortage, len(survivors))
            self._manager.hold(survivors)
            self._reserved = survivors
            self._placement = list(islice(cycle(survivors), self._workers))
        for complaint in self._start_agents():
            _LOGGER.warning("%s", complaint)

    def _reserve(self, seconds: float) -> None:
        since = monotonic() - _SUSPECT_SECONDS
        avoiding = [node for node, at in self._suspected_at.items() if at > since]
        self._placement = self._reserved = self._manager.reserve(self._workers, avoiding, seconds)

    def _start_agents(self) -> list[str]:
        """Returns what is wrong with the nodes that cannot have one."""
        if not (nodes := [n for n in dict.fromkeys(self._placement) if n not in self._agents]):
            return []
        lease = _LEASE_IN_TIMEOUTS * self._options.node_timeout
        with self._needs.probing() as needs:
            commission = Commission(self._credentials, self._code, needs, str(Path.cwd()), lease)
            outcomes = self._manager.start_agents(nodes, own_versions(), pickle.dumps(commission))
        complaints = []
        for node, outcome in outcomes.items():
            if isinstance(outcome, str):
                host = self._manager.host_of(node)
                complaints.append(f"node {host} cannot run this job: {outcome}")
                self._suspect(node)
            else:
                self._agents[node] = outcome
        return complaints
