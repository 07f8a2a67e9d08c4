"""Logical times."""

from typing import NamedTuple

LAST_ROUND = 2**40
"""A round that no loop reaches by counting. A time there follows all of the loop's work."""


class Time(NamedTuple):
    """An epoch, and one counter for each enclosing loop, outermost first.

    ``t <= u`` when the epochs are in order and the counters are in lexicographic order.
    The order is partial: a late round of one epoch does not hold up the next epoch.

    >>> Time(0, (1,)) <= Time(1, (2,))
    True
    >>> Time(0, (5,)) <= Time(1, (2,)) or Time(1, (2,)) <= Time(0, (5,))
    False
    """

    epoch: int
    counters: tuple[int, ...] = ()

    def __le__(self, other: "Time") -> bool:  # type: ignore[override]
        return self.epoch <= other.epoch and self.counters <= other.counters

    def __lt__(self, other: "Time") -> bool:  # type: ignore[override]
        return self != other and self <= other

    def __ge__(self, other: "Time") -> bool:  # type: ignore[override]
        return other <= self

    def __gt__(self, other: "Time") -> bool:  # type: ignore[override]
        return other < self

    def __str__(self) -> str:
        rounds = ("end" if counter == LAST_ROUND else counter for counter in self.counters)
        return "(" + ", ".join(map(str, (self.epoch, *rounds))) + ")"

    def next_epoch(self) -> "Time":
        """The same counters, one epoch later."""
        return Time(self.epoch + 1, self.counters)

    def next_round(self) -> "Time":
        """One round later in the innermost loop."""
        return self._in_round(self._round() + 1)

    def end_of_loop(self) -> "Time":
        """A time after every round of the innermost loop.

        A notification at this time says that the loop has drained. Records sent from that
        notification may go round again, and their times have a later end of their own.

        >>> print(Time(3, (7,)).end_of_loop())
        (3, end)
        """
        ends_passed = max(self._round() - 1, 0) // LAST_ROUND
        return self._in_round((ends_passed + 1) * LAST_ROUND)

    def _round(self) -> int:
        if not self.counters:
            raise ValueError(f"time {self} is not inside a loop")
        return self.counters[-1]

    def _in_round(self, counter: int) -> "Time":
        return Time(self.epoch, (*self.counters[:-1], counter))


def earliest(depth: int) -> Time:
    """The least time inside `depth` nested loops."""
    return Time(0, (0,) * depth)
