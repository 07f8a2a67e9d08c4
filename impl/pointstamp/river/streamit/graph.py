"""A stream graph, flat: filters, splitters and joiners, with channels between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pointstamp.river.expressions.types import Scalar
from pointstamp.river.program import Annotations
from pointstamp.river.streamit.filters import Filter
from pointstamp.syntax.source import Span


@dataclass(eq=False)
class Channel:
    item: Scalar | None = None
    """Known once something that declares it is attached."""
    enqueued: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class Actor:
    """Each firing takes `pops` from the inputs, and gives `pushes` to the outputs."""

    name: str
    span: Span
    annotations: Annotations
    inputs: list[Channel]
    pops: list[int]
    outputs: list[Channel]
    pushes: list[int]
    filter: Filter | None = None
    """None for a splitter or a joiner."""
    duplicates: bool = False

    def rounds(self, held: Sequence[int]) -> int:
        """How often a splitter or a joiner can fire, with so many items on each input."""
        return min(items // pop for items, pop in zip(held, self.pops, strict=True) if pop)


@dataclass(frozen=True)
class Loop:
    """A feedback loop. Its first actor is its joiner, whose input 0 is the way in."""

    name: str
    span: Span
    annotations: Annotations
    actors: list[Actor]
    exit: Channel

    @property
    def entry(self) -> Channel:
        return self.actors[0].inputs[0]


@dataclass(frozen=True)
class Graph:
    actors: list[Actor]
    """The first takes the input. Outside loops, a producer comes before its consumer."""
    loops: list[Loop]
    """An inner one comes before the one around it."""
    input: Channel
    output: Channel
