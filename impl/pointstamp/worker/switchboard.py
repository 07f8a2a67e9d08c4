"""Where progress goes when a job has several nodes. There is no I/O here.

Within a node, announcements go to every worker. Each node's lowest worker is its *leader*: it sums
them, sends the sums to the other leaders, and passes theirs on within its node.
"""

from collections.abc import Callable, Sequence

from pointstamp.progress.accumulator import Accumulator
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Holding, Progress

Send = Callable[[Sequence[int], Progress | Holding], None]
"""Sends to each of some workers, behind all that was sent to them before."""


class Switchboard:
    """Serves one core, from before its first step. `nodes` has each worker's node."""

    def __init__(self, core: WorkerCore, nodes: Sequence[int], send: Send) -> None:
        self._core = core
        self._send = send
        own = [worker for worker, node in enumerate(nodes) if node == nodes[core.worker]]
        self._leader = own[0]
        self._is_leader = core.worker == self._leader
        self._neighbours = [worker for worker in own if worker != core.worker]
        self._other_leaders = sorted(set(map(nodes.index, nodes)) - {self._leader})
        self._accumulator = Accumulator(core.view)

    def start(self) -> None:
        holding = Holding(self._core.worker, self._core.capabilities())
        if self._is_leader:
            self.hear(holding)
        else:
            self._send([self._leader], holding)

    def announce(self, progress: Progress) -> None:
        """Carry this worker's own announcement."""
        self._send(self._neighbours, progress)
        if self._is_leader:
            self._accumulator.add(progress.sender, progress.changes)

    def hear(self, envelope: Progress | Holding) -> None:
        if isinstance(envelope, Holding):
            self._accumulator.count_capabilities(envelope.capabilities)
            return
        self._core.deliver(envelope)
        if self._is_leader and envelope.shares:
            self._pass_on(envelope)
        elif self._is_leader:
            self._accumulator.add(envelope.sender, envelope.changes)

    def end_turn(self) -> None:
        """A sum falls due only when it or the view changes, and a turn follows either."""
        if self._accumulator.is_due():
            self._send(self._other_leaders, Progress(self._core.worker, *self._accumulator.take()))

    def last_hop(self, envelope: Progress | Holding) -> int:
        """The peer on whose link this came."""
        is_sum = isinstance(envelope, Progress) and envelope.shares
        return self._leader if is_sum and not self._is_leader else envelope.sender

    def _pass_on(self, progress: Progress) -> None:
        self._send(self._neighbours, progress)
