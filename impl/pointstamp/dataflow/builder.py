"""The graph that a dataflow's streams add to, with what each node and link does."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pointstamp.batches import Layout
from pointstamp.dataflow.pacts import PIPELINE
from pointstamp.errors import FlowError
from pointstamp.operators.steps import Transform
from pointstamp_spec.graph import Link, Node, Port
from pointstamp_spec.plan import Pact, RoundLimit
from pointstamp_spec.vertex import Vertex


class Tap(NamedTuple):
    """A port that a stream draws from, and how its records travel to whatever reads them."""

    source: Port
    pact: Pact = PIPELINE


@dataclass(frozen=True)
class Stateless:
    transform: Transform
    combiner: Callable[[], Vertex] | None = None
    """A vertex that the planner may use in its place, which sends less to the same effect."""
    wants_arrow: bool = False


@dataclass(frozen=True)
class Stateful:
    factory: Callable[[], Vertex]
    layouts: tuple[Layout, ...]
    """What is known of the columns at each input port."""


@dataclass(frozen=True)
class Endpoint:
    """An input or an output."""

    binding: str
    columns: tuple[str, ...] | None = None
    order_dependent: bool = False
    is_probe: bool = False
    ordered: bool = False


Behaviour = Stateless | Stateful | Endpoint


class Builder:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.behaviours: dict[str, Behaviour] = {}
        self.links: list[tuple[Link, Pact]] = []
        self.defaults: dict[str, str] = {}
        """For each name that was not given, the default from which it was made."""
        self.places: dict[str, tuple[str, int]] = {}
        """The file and the line that added each operator, for the checker's messages."""
        self.round_limits: dict[str, RoundLimit] = {}
        """By loop, for those that have one."""
        self._names: set[str] = set()
        self._uses: dict[str, int] = {}

    def name(self, given: str | None, default: str) -> str:
        """Reserve an operator's name.

        A default is numbered among those of its own kind only. So the name of a stateful
        operator, by which its saved state is found, survives the addition of others.
        """
        name = given
        while name is None or (given is None and name in self._names):
            uses = self._uses[default] = self._uses.get(default, 0) + 1
            name = default if uses == 1 else f"{default}-{uses}"
        if not isinstance(name, str) or not name:
            raise FlowError(f"a name must be text, and not empty: {name!r}")
        if name in self._names:
            raise FlowError(f"the name {name!r} is already taken in this flow")
        self._names.add(name)
        self.places[name] = _place_of_caller()
        if given is None:
            self.defaults[name] = default
        return name

    def add(
        self, node: Node, behaviour: Behaviour | None, inputs: Sequence[Sequence[Tap]] = ()
    ) -> None:
        self.nodes[node.name] = node
        if behaviour is not None:
            self.behaviours[node.name] = behaviour
        for port, taps in enumerate(inputs):
            self.connect(taps, Port(node.name, port))

    def connect(self, taps: Sequence[Tap], target: Port) -> None:
        self.links += [(Link(tap.source, target), tap.pact) for tap in taps]


def _place_of_caller() -> tuple[str, int]:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)
