"""What a schedule drives."""

from collections.abc import Callable, Sequence
from typing import Protocol

from pointstamp.worker.effects import Effect
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Move

Hear = Callable[[int, Effect], None]
"""Gives a supervisor one effect of a worker."""


class System(Protocol):
    def start(self) -> list[Event]:
        """Build and start every vertex."""

    def enabled(self) -> Sequence[Move]: ...

    def take(self, move: Move) -> list[Event]: ...
