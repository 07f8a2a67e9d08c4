"""What a search needs to know of a transition system."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from pointstamp_checker.protocols.instance import Breach

Node = Any
"""A state of the model, with what the claims need of the way there. It is hashable."""

Move = Any
"""Hashable too."""


class Taken(NamedTuple):
    node: Node | None
    """None if the move has no next state."""
    breaches: tuple[Breach, ...] = ()


class Subject(Protocol):
    name: str

    @property
    def bounds(self) -> str:
        """What an exhaustive search covers, in English."""

    def begin(self) -> Taken: ...

    def moves(self, node: Node) -> Sequence[Move]:
        """Those that go on with the work. With none, a run may end."""

    def disturbances(self, node: Node) -> Sequence[Move]:
        """Those that fairness does not call for, such as a crash."""

    def allows(self, node: Node, move: Move) -> bool:
        """Whether the rules enable a move, be it offered or not."""

    def take(self, node: Node, move: Move) -> Taken: ...

    def is_in_bounds(self, node: Node) -> bool:
        """Whether an exhaustive search goes on from here."""

    def describe(self, node: Node, move: Move) -> str: ...

    def rule_of(self, move: Move) -> str: ...

    def strand_of(self, move: Move) -> Hashable:
        """Equal for moves that a random schedule should hold back together."""


class Finding(NamedTuple):
    """A run whose last step makes a claim false."""

    subject: Subject
    moves: tuple[Move, ...]
    breach: Breach

    def steps(self) -> tuple[str, ...]:
        node, lines = self.subject.begin().node, []
        for number, move in enumerate(self.moves, 1):
            lines.append(self.subject.describe(node, move))
            if number < len(self.moves):
                node = self.subject.take(node, move).node
        return tuple(lines)
