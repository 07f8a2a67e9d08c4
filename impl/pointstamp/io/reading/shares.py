"""How numbered units (blocks, or row groups) are shared among readers, also after a restart.

Readers take the units in rounds: from a round's `first` unit, reader i has the one i further on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pointstamp.io.reading.file_source import Extent
from pointstamp.io.source import Bookmark, Position

ALL = 2**62
"""More records than any unit has."""


@dataclass
class Share:
    """One reader's place."""

    first: int = 0
    """The first unit of its round. It has dealt with all of its own before that."""
    records_before: int = 0
    """How many records all the units before `first` have, if epochs make that matter."""
    taken: dict[int, int] = field(default_factory=dict)
    """For units from `first` on, how many records an earlier run had already fed."""

    @classmethod
    def at(cls, bookmark: Any) -> "Share":
        if bookmark is None:
            return cls()
        return cls(bookmark["first"], bookmark["records_before"], bookmark["taken"])

    def bookmark(self, extent: Extent) -> Bookmark:
        """To be yielded just before the records of this round's unit."""
        return Bookmark(vars(self) | {"extent": extent})


def share_again(positions: Sequence[Position], readers: int) -> list[Position]:
    """Start all readers at the earliest round that some reader had not finished."""
    shares = [Share.at(position.bookmark) for position in positions]
    earliest = min(shares, key=lambda share: share.first)
    taken = {unit: n for unit, n in earliest.taken.items() if unit >= earliest.first}
    for reader, (share, position) in enumerate(zip(shares, positions, strict=True)):
        current = share.first + reader
        taken |= dict.fromkeys(range(earliest.first + reader, current, len(shares)), ALL)
        taken[current] = taken.get(current, 0) + position.records
    extent = max((each.bookmark["extent"] for each in positions if each.bookmark), default=(0, 0))
    merged = Share(earliest.first, earliest.records_before, taken)
    return [Position(merged.bookmark(extent).value)] * readers
