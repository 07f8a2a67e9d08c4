"""Key maps: which worker holds each range of key groups."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from pointstamp.errors import InputError
from pointstamp.keys import KEY_GROUPS, Indices, owner
from pointstamp.support.stored import as_type


class Span(NamedTuple):
    """The key groups from `first` to `last`, both included."""

    first: int
    last: int
    worker: int

    @property
    def groups(self) -> slice:
        return slice(self.first, self.last + 1)

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"


_Stored = tuple[int, list[Span]]


@dataclass(frozen=True)
class KeyMap:
    """Ranges that cover every key group once, in order. Neighbours may be on the same worker.

    >>> print(KeyMap.even(2).split(100).move(900, 1023, to=0))
    0-99 on 0, 100-511 on 0, 512-899 on 1, 900-1023 on 0
    """

    workers: int
    spans: tuple[Span, ...]

    @staticmethod
    @cache
    def even(workers: int) -> "KeyMap":
        """The map with which a job begins."""
        return KeyMap.of_owners(workers, owner(np.arange(KEY_GROUPS), workers))

    @staticmethod
    def of_owners(workers: int, owners: Indices) -> "KeyMap":
        """The fewest ranges that give each group to its worker."""
        spans, first = [], 0
        for worker, run in groupby(owners.tolist()):
            length = len(list(run))
            spans.append(Span(first, first + length - 1, worker))
            first += length
        return KeyMap(workers, tuple(spans))

    @staticmethod
    def load(stored: dict[str, Any] | None, workers: int) -> "KeyMap":
        """A map is for one number of workers. Any other number has the even map."""
        if stored is None or stored["workers"] != workers:
            return KeyMap.even(workers)
        return KeyMap(workers, tuple(Span(*each) for each in stored["ranges"]))

    @staticmethod
    def check_stored(stored: dict[str, Any] | None) -> None:
        """Raises `ValueError` unless `load` would give every group to one of the map's workers."""
        if stored is None:
            return
        workers, spans = as_type([stored.get("workers"), stored.get("ranges")], _Stored)
        starts = [0, *(span.last + 1 for span in spans)]
        is_whole = [*(span.first for span in spans), KEY_GROUPS] == starts
        if not is_whole or not all(s.first <= s.last and 0 <= s.worker < workers for s in spans):
            raise ValueError("its key ranges do not give each group to one worker")

    def stored(self) -> dict[str, Any] | None:
        if self == KeyMap.even(self.workers):
            return None
        return {"workers": self.workers, "ranges": [list(span) for span in self.spans]}

    @cached_property
    def owners(self) -> Indices:
        """The worker of each key group."""
        lengths = [span.last - span.first + 1 for span in self.spans]
        return np.repeat([span.worker for span in self.spans], lengths)

    def span_of(self, group: int) -> Span:
        _check("a key group", group, KEY_GROUPS)
        return self.spans[bisect_right(self.spans, group, key=lambda span: span.first) - 1]

    def groups_moved_by(self, other: "KeyMap") -> Indices:
        return np.flatnonzero(self.owners != other.owners)

    def move(self, first: int, last: int, to: int) -> "KeyMap":
        """Make the groups from `first` to `last` one range, on worker `to`."""
        before, after = self._ends(first, last)
        _check("a worker", to, self.workers)
        spans = [span for span in self.spans if span.last < first or span.first > last]
        spans += [before._replace(last=first - 1), after._replace(first=last + 1)]
        spans.append(Span(first, last, to))
        return KeyMap(self.workers, tuple(sorted(s for s in spans if s.first <= s.last)))

    def split(self, at: int, to: int | None = None) -> "KeyMap":
        """Cut a range so that a new one begins at the group `at`, on worker `to` if given."""
        span = self.span_of(at)
        if span.first == at:
            raise InputError(f"the range {span} already begins at key group {at}")
        return self.move(at, span.last, span.worker if to is None else to)

    def merge(self, first: int, last: int, to: int | None = None) -> "KeyMap":
        """Join the ranges that hold two groups, and those between.

        Unless `to` is given, the result is on the worker that had most of it.
        """
        lowest, highest = self._ends(first, last)
        if lowest == highest:
            raise InputError(f"key groups {first} and {last} are already in one range, {lowest}")
        if to is None:
            to = int(np.bincount(self.owners[lowest.first : highest.last + 1]).argmax())
        return self.move(lowest.first, highest.last, to)

    def _ends(self, first: int, last: int) -> tuple[Span, Span]:
        ends = self.span_of(first), self.span_of(last)
        if first > last:
            raise InputError(f"a range cannot begin at key group {first} and end at {last}")
        return ends

    def __str__(self) -> str:
        return ", ".join(f"{span} on {span.worker}" for span in self.spans)


def _check(what: str, number: object, limit: int) -> None:
    if type(number) is not int or not 0 <= number < limit:
        raise InputError(f"{what} must be a whole number from 0 to {limit - 1}, not {number!r}")
