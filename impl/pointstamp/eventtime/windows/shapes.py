"""The kinds of window, as a user states them, and as they lie on a stream's timeline."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from pointstamp.errors import FlowError
from pointstamp.eventtime.timeline import Duration, Timeline

MOST_WINDOWS_PER_RECORD = 100_000


@dataclass(frozen=True)
class Tumbling:
    """Windows of one size, each of which starts where the last one ends. One starts at 0."""

    size: Duration


@dataclass(frozen=True)
class Sliding:
    """Windows of one size, which start at every multiple of `step`."""

    size: Duration
    step: Duration


@dataclass(frozen=True)
class Session:
    """A key's window starts with a record, and ends once it has had none for `gap`."""

    gap: Duration


@dataclass(frozen=True)
class Count:
    """Windows of `size` records of a key. One starts every `step` records, by default `size`."""

    size: int
    step: int | None = None


Kind: TypeAlias = Tumbling | Sliding | Session | Count


@dataclass(frozen=True)
class Grid:
    """Window number n is from ``n * step`` up to ``n * step + size``. Methods take arrays too.

    >>> grid = Grid(size=10, step=3)
    >>> grid.first(11), grid.last(11), list(grid.starts(11))
    (1, 3, [3, 6, 9])
    """

    size: int
    step: int

    def first(self, instant: Any) -> Any:
        """The number of the first window that ends after an instant."""
        return (instant - self.size) // self.step + 1

    def last(self, instant: Any) -> Any:
        """The number of the last window that has started by an instant."""
        return instant // self.step

    def end(self, number: Any) -> Any:
        return number * self.step + self.size

    def starts(self, instant: int) -> range:
        """Of the windows that hold an instant."""
        return range(self.first(instant) * self.step, instant + 1, self.step)


@dataclass(frozen=True)
class Gap:
    length: int


@dataclass(frozen=True)
class Tally:
    size: int
    step: int


Shape: TypeAlias = Grid | Gap | Tally


def shape_of(kind: Kind, timeline: Timeline) -> Shape:
    match kind:
        case Tumbling(size):
            span = timeline.span(size, "size", least=1)
            return Grid(span, span)
        case Sliding(size, step):
            spans = timeline.span(size, "size", least=1), timeline.span(step, "step", least=1)
            return Grid(*_within_limit(kind, *spans))
        case Session(gap):
            return Gap(timeline.span(gap, "a session's gap", least=1))
        case Count(size, step):
            counts = _count(size, "size"), _count(size if step is None else step, "step")
            return Tally(*_within_limit(kind, *counts))
    raise FlowError(f"window takes a Tumbling, a Sliding, a Session or a Count, not {kind!r}")


def described(shape: Shape, allowance: int, timeline: Timeline) -> str:
    spelled = timeline.spelled
    match shape:
        case Grid(size, step) if size == step:
            windows = f"tumbling windows of {spelled(size)}"
        case Grid(size, step):
            windows = f"sliding windows of {spelled(size)} every {spelled(step)}"
        case Gap(length):
            windows = f"sessions with a gap of {spelled(length)}"
        case Tally(size, step):
            windows = f"windows of {size} records every {step}"
    return f"{windows} and an allowance of {spelled(allowance)}" if allowance else windows


def _count(records: object, what: str) -> int:
    if not isinstance(records, int) or isinstance(records, bool) or not 0 < records < 2**60:
        raise FlowError(f"a count window's {what} is a number of records, not {records!r}")
    return records


def _within_limit(kind: Kind, size: int, step: int) -> tuple[int, int]:
    windows = -(-size // step)
    if windows > MOST_WINDOWS_PER_RECORD:
        raise FlowError(
            f"{kind} puts a record in {windows:,} windows, and the limit is "
            f"{MOST_WINDOWS_PER_RECORD:,}; take a longer step"
        )
    return size, step
