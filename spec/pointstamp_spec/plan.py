"""Plans: the form of a dataflow that the model and the runtime both execute.

Ingress, egress and feedback are not steps in a plan. They are listed on the edge that passes
them, and each engine works out for itself what they do to a time.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from pointstamp_spec.graph import Crossing, Port, Role
from pointstamp_spec.vertex import Batch, Vertex


class Pact(Protocol):
    """How an edge spreads records over workers: pipeline, exchange or broadcast."""

    def route(self, batch: Batch, sender: int, workers: int) -> Iterable[tuple[int, Batch]]:
        """Each receiving worker, with its part of the batch. No part is empty."""

    def copies(self, workers: int) -> int:
        """How many times each record is delivered."""


def as_sent(port: int, batch: Batch, wants_arrow: bool | None) -> Batch:
    return batch


class RoundLimit(NamedTuple):
    depth: int
    """Which of a time's counters is the loop's."""
    loop: str
    """How an error names it."""
    max_rounds: int


@dataclass(frozen=True)
class Stage:
    """A node of a plan. Every worker runs one copy of it."""

    name: str
    role: Role
    depth: int = 0
    """How many loops are around it."""
    inputs: int = 1
    outputs: int = 1
    binding: str = ""
    """For an input or an output, the name by which a run binds it."""
    factory: Callable[[], Vertex] = Vertex
    starts: bool = False
    """Whether it holds a capability for the earliest time until its `on_start` has run."""
    convert: Callable[[int, Batch, bool | None], Batch] = as_sent
    """Turns a batch that arrived at a port into the form that the vertex asks for."""
    operators: tuple[str, ...] = ()
    """If its operators are stateless, their names in order. It may still hold records back."""
    order_dependent: bool = False
    """For an output, whether its records may differ from one schedule to the next."""
    round_limits: tuple[RoundLimit, ...] = ()
    """Those of the loops around it. Passing one fails a job, as raising does; no rule reads it."""
    ordered: bool = False
    """For an input, whether all its records enter on the first worker."""


@dataclass(frozen=True)
class Edge:
    name: str
    source: Port
    target: Port
    pact: Pact
    crossings: tuple[Crossing, ...] = ()


@dataclass(frozen=True)
class Plan:
    stages: Mapping[str, Stage]
    edges: Mapping[str, Edge]

    @cached_property
    def inputs(self) -> Mapping[str, Stage]:
        """The input stages, by binding."""
        return {s.binding: s for s in self.stages.values() if s.role is Role.INPUT}

    @cached_property
    def outputs(self) -> Mapping[str, Stage]:
        """The output stages, by binding."""
        return {s.binding: s for s in self.stages.values() if s.role is Role.OUTPUT}

    def edges_from(self, port: Port) -> list[Edge]:
        return self._edges_by_source.get(port, [])

    @cached_property
    def _edges_by_source(self) -> Mapping[Port, list[Edge]]:
        edges: dict[Port, list[Edge]] = {}
        for edge in self.edges.values():
            edges.setdefault(edge.source, []).append(edge)
        return edges
