"""Path summaries: what travelling along a path does to a time."""

from collections.abc import Iterable
from dataclasses import dataclass

from pointstamp_spec.graph import Crossing
from pointstamp_spec.time import Time


@dataclass(frozen=True)
class Summary:
    """Keep the first `kept` counters, add `added` to the last of those, then append `appended`.

    Every sequence of ingress, egress and feedback has this normal form. The epoch never changes.

    >>> leave_and_return = [Crossing.EGRESS, Crossing.FEEDBACK, Crossing.INGRESS]
    >>> Summary(kept=2).through(leave_and_return).apply(Time(7, (1, 4)))
    Time(epoch=7, counters=(2, 0))
    """

    kept: int
    added: int = 0
    appended: tuple[int, ...] = ()

    def apply(self, time: Time) -> Time:
        counters = list(time.counters[: self.kept])
        if counters:
            counters[-1] += self.added
        return Time(time.epoch, (*counters, *self.appended))

    def then(self, crossing: Crossing) -> "Summary":
        """The summary of this path, made one step longer."""
        kept, added, appended = self.kept, self.added, self.appended
        match crossing:
            case Crossing.INGRESS:
                return Summary(kept, added, (*appended, 0))
            case Crossing.EGRESS if appended:
                return Summary(kept, added, appended[:-1])
            case Crossing.EGRESS:
                return Summary(kept - 1)
            case Crossing.FEEDBACK if appended:
                return Summary(kept, added, (*appended[:-1], appended[-1] + 1))
            case Crossing.FEEDBACK:
                return Summary(kept, added + 1)

    def through(self, crossings: Iterable[Crossing]) -> "Summary":
        summary = self
        for crossing in crossings:
            summary = summary.then(crossing)
        return summary

    def __le__(self, other: "Summary") -> bool:
        """Whether this path gives a time no later than `other` does, from every starting time."""
        for position, (mine, theirs) in enumerate(
            zip(self._offsets(), other._offsets(), strict=True)
        ):
            if other.kept <= position < self.kept:
                # Our counter has no bound here, and theirs is a constant.
                return False
            if mine != theirs:
                return mine < theirs
        return True

    def _offsets(self) -> tuple[int, ...]:
        """Each resulting counter, when every starting counter is 0."""
        return self.apply(Time(0, (0,) * self.kept)).counters
