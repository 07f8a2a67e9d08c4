"""What a job tells of its key ranges, and of their moves."""

from dataclasses import dataclass
from time import monotonic
from typing import Literal

import numpy as np

from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS
from pointstamp.recovery.balancing import Load
from pointstamp.support.wording import counted

Cause = Literal["move", "split", "merge", "balance", "skew"]

_HALF_LIFE_SECONDS = 10.0


@dataclass(frozen=True)
class KeyRange:
    """The key groups from `first` to `last`, both included, and the worker that holds them."""

    first: int
    last: int
    worker: int
    load: float = 0.0
    """Its share of the records that were exchanged lately, from 0 to 1."""
    records: int = 0
    """How many records were exchanged by its keys, since this command began."""


@dataclass(frozen=True)
class KeyMove:
    """A change of a job's key ranges."""

    cause: Cause
    """The command, or ``"skew"`` if the job made the move by itself."""
    groups: int
    """How many key groups changed workers. If none did, there was no pause."""
    pause_seconds: float
    """From when the workers were asked to halt until all had gone on."""
    ranges: tuple[KeyRange, ...]
    """All the job's ranges afterwards."""

    def __str__(self) -> str:
        if not self.groups:
            return "no key group changed workers, so the job did not pause"
        groups = counted(self.groups, "key group")
        purpose = " to even out the load" * (self.cause in ("balance", "skew"))
        return f"moved {groups}{purpose}, with a pause of {1000 * self.pause_seconds:,.0f} ms"


class LoadMeter:
    """The supervisor's thread adds to it, and any may read it."""

    def __init__(self) -> None:
        self.recent: Load = np.zeros(KEY_GROUPS)
        self._totals: Load = np.zeros(KEY_GROUPS, np.int64)
        self._heard_at = monotonic()

    def hear(self, load: Load) -> None:
        now = monotonic()
        self.recent = self.recent * 0.5 ** ((now - self._heard_at) / _HALF_LIFE_SECONDS) + load
        self._totals, self._heard_at = self._totals + load, now

    def ranges(self, key_map: KeyMap) -> tuple[KeyRange, ...]:
        recent, totals = self.recent, self._totals
        shares = recent / (recent.sum() or 1)
        return tuple(
            KeyRange(*span, float(shares[span.groups].sum()), int(totals[span.groups].sum()))
            for span in key_map.spans
        )
