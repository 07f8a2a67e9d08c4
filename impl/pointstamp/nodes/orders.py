"""What the supervisor tells every node of a run."""

from dataclasses import dataclass

from pointstamp.nodes.handshake import Address
from pointstamp.runtime.bootstrap import Main
from pointstamp.runtime.pulse import Patience


@dataclass(frozen=True)
class Orders:
    run: int
    main: Main
    addresses: list[Address]
    """Of each node's agent. A node is known by its index here."""
    layout: list[int]
    """Each worker's node."""
    patience: Patience | None
    node_timeout: float
    is_traced: bool

    def workers_on(self, node: int) -> list[int]:
        return [worker for worker, place in enumerate(self.layout) if place == node]

    def workers_off(self, node: int) -> list[int]:
        return [worker for worker, place in enumerate(self.layout) if place != node]

    def name_of(self, node: int) -> str:
        return f"node {self.addresses[node].host}"
