"""The notifications that one worker's vertices have asked for."""

from collections.abc import Iterator

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Stamp
from pointstamp_spec.time import Time


class Requests:
    """One vertex's pending requests."""

    def __init__(self, input_frontiers: list[CountedAntichain]) -> None:
        self._input_frontiers = input_frontiers
        self._guarantees = CountedAntichain()
        self._capabilities: dict[Stamp, list[Time]] = {}

    def __bool__(self) -> bool:
        return bool(self._capabilities)

    def pending(self) -> Iterator[tuple[Stamp, Time | None]]:
        """Arguments of `add` that would rebuild the requests."""
        for guarantee, capabilities in self._capabilities.items():
            if not capabilities:
                yield guarantee, None
            yield from ((guarantee, capability) for capability in capabilities)

    def add(self, guarantee: Stamp, capability: Time | None) -> bool:
        """Record a request. Returns whether it holds a capability that was not yet held."""
        if guarantee not in self._capabilities:
            self._capabilities[guarantee] = []
            self._guarantees.update(guarantee, +1)
        if capability is None or capability in self._capabilities[guarantee]:
            return False
        self._capabilities[guarantee].append(capability)
        return True

    def retire(self, guarantee: Stamp) -> list[Time]:
        """Remove the requests for a time. Returns their capabilities."""
        self._guarantees.update(guarantee, -1)
        return self._capabilities.pop(guarantee)

    def due(self) -> list[Stamp]:
        """The requests that follow no other, and that every input frontier has passed."""
        due = []
        for stamp in self._guarantees.least:
            for frontier in self._input_frontiers:
                if frontier.covers(stamp):
                    break
            else:
                due.append(stamp)
        return due
