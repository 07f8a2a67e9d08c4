"""The receiver's half of the rules of delivery. It has no socket, file, thread or clock.

A consumer has one for each producer. It applies productions in the order in which they were made,
so a watermark never overtakes a record, and one acknowledgement covers all earlier ids.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pointstamp.streams.duplicates import DuplicateTable
from pointstamp.streams.messages import Floor, Production, run_of

# More than this is dropped, and comes again.
_MOST_EARLY_BYTES = 16 << 20
_OVERHEAD_BYTES = 512


class GapError(Exception):
    """The next production that a receiver needs no longer exists."""


class Applied(NamedTuple):
    """What a commit saves of a receiver."""

    last: int = 0
    horizon: int = 0
    ids: Sequence[int] = ()
    has_begun: bool = False
    """Until it has applied something, a receiver begins at the oldest production that exists."""


class Receiver:
    def __init__(self, drops_duplicates: bool, saved: Applied) -> None:
        self.last, self.has_begun = saved.last, saved.has_begun
        self.table = DuplicateTable(saved.horizon, saved.ids)
        self._drops_duplicates = drops_duplicates
        self._secured = saved.last
        self._owes_acknowledgement = False
        self._spooled = 0
        self._early: dict[int, Production] = {}
        self._early_bytes = 0

    @property
    def must_fetch(self) -> bool:
        """Whether the next production is in the spool."""
        return self.last < self._spooled

    def receive(self, production: Production) -> list[Production]:
        """Returns the productions to apply now."""
        if production.id <= self._secured:
            self._owes_acknowledgement = True  # The first may have been lost.
        if self._drops_duplicates and production.id in self.table:
            return []
        if run_of(production.id) < run_of(self.last):
            return []  # It has been applied, or else was lost in a crash and is being made again.
        if self._is_early(production):
            self._set_aside(production)
            return []
        self._apply(production)
        return [production, *self._catch_up()]

    def hear(self, floor: Floor) -> list[Production]:
        self._spooled = max(self._spooled, floor.spooled)
        self._owes_acknowledgement |= floor.heard < self._secured
        self.skip(max(floor.heard, floor.gone))
        self.table.collect(floor.heard)
        return self._catch_up()

    def skip(self, gone: int) -> None:
        """Nothing up to this id will come."""
        if gone > self.last:
            if self.has_begun:
                raise GapError
            self.last = gone
            self.table.collect(gone)

    def applied(self) -> Applied:
        """To be committed together with the effects of all that has been applied."""
        return Applied(self.last, self.table.horizon, tuple(self.table.ids), self.has_begun)

    def secure(self, committed: Applied) -> None:
        self._owes_acknowledgement |= committed.last > self._secured
        self._secured = max(self._secured, committed.last)

    @property
    def acknowledged(self) -> int:
        """The last id that may be acknowledged."""
        return self._secured

    def take_acknowledgement(self) -> int | None:
        is_owed, self._owes_acknowledgement = self._owes_acknowledgement, False
        return self.acknowledged if is_owed else None

    def _is_early(self, production: Production) -> bool:
        return production.previous > self.last

    def _apply(self, production: Production) -> None:
        self.table.add(production.id)
        self.last, self.has_begun = max(self.last, production.id), True

    def _set_aside(self, production: Production) -> None:
        if production.previous not in self._early and self._early_bytes < _MOST_EARLY_BYTES:
            self._early[production.previous] = production
            self._early_bytes += _size(production)

    def _catch_up(self) -> list[Production]:
        ready = []
        while production := self._early.pop(self.last, None):
            self._early_bytes -= _size(production)
            self._apply(production)
            ready.append(production)
        # If the oldest has been overtaken, as by the spool, the others will soon be, or come again.
        if self._early and next(iter(self._early)) < self.last:
            self._early, self._early_bytes = {}, 0
        return ready


def _size(production: Production) -> int:
    return len(production.parcel.body) + _OVERHEAD_BYTES
