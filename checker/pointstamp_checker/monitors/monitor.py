"""What all monitors have in common."""

from collections.abc import Hashable
from typing import ClassVar

from pointstamp_checker.history import Event
from pointstamp_checker.moves import Move
from pointstamp_spec.properties import Property


class BreachError(Exception):
    """A run broke a property. Shrinking keeps the `fault`, while the `explanation` may change."""

    def __init__(self, broken: Property, fault: str, explanation: str) -> None:
        super().__init__(broken, fault, explanation)
        self.property = broken.name
        self.fault = fault
        self.explanation = explanation


class Monitor:
    """Watches one run, and raises `BreachError` as soon as it breaks the property."""

    judges: ClassVar[Property]

    watches: ClassVar[tuple[type, ...]] = (object,)
    """The kinds of event that can change or offend it. A search spares it the others."""

    reached = False
    """Whether the run has reached the property's premise."""

    def reset(self) -> None:
        """Forget the history."""

    def key(self) -> Hashable:
        """What it remembers, in a form that is equal whenever it would judge any future alike."""
        raise NotImplementedError

    def roll_back(self, surviving: list[Event]) -> None:
        """The job has resumed from a checkpoint, and of its history only these events remain."""
        self.reset()
        for event in surviving:
            self.observe(event)

    def step(self, move: Move | None, events: list[Event]) -> None:
        """Judge a move, or with None the start of the run."""
        for event in events:
            self.observe(event)

    def observe(self, event: Event) -> None:
        """Judge one event."""

    def finish(self) -> None:
        """Judge a run in which no move is left."""

    def breach(self, fault: str, explanation: str) -> BreachError:
        return BreachError(self.judges, fault, explanation)
