"""What a schedule drives."""

from collections.abc import Sequence
from typing import Protocol

from pointstamp_checker.history import Event
from pointstamp_checker.moves import Move


class System(Protocol):
    def start(self) -> list[Event]:
        """Build and start every vertex."""

    def enabled(self) -> Sequence[Move]: ...

    def take(self, move: Move) -> list[Event]: ...
