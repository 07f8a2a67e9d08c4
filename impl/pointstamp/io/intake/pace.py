"""Decides who ends the epochs of each input with event time, and how they are numbered."""

from collections.abc import Mapping
from dataclasses import dataclass

from pointstamp.io.intake.declaration import Intake
from pointstamp.io.source import Cutting, Source

EPOCH_SIZE = 100_000
"""The records in an epoch of a file or a table, unless the run says otherwise."""


@dataclass(frozen=True)
class Pace:
    is_live: bool = False
    """Whether the wall clock may end an epoch. If not, the source's or program's numbers hold."""
    full_at: int | None = None
    """An epoch ends with the batch that brings it to this many records and marks."""
    by_clock: bool = False
    """Whether an epoch's number is the microsecond in which it began."""
    keeps_step: bool = False
    """Whether epochs go by while it is quiet, because something may be waiting for them."""
    reads_clock: bool = False
    idle_after: float | None = None

    @property
    def ticks(self) -> bool:
        return self.keeps_step or self.idle_after is not None


def paces(
    intakes: Mapping[str, Intake], sources: Mapping[str, Source], workers: int, epoch_size: int
) -> dict[str, Pace]:
    """An input that has no source is driven by the program."""
    live = {name for name, intake in intakes.items() if _is_live(intake, sources.get(name))}
    if live:
        # Their epochs would hold the live ones back.
        live |= {name for name in intakes if name not in sources or not sources[name].bounded}

    def pace_of(name: str, intake: Intake, source: Source | None) -> Pace:
        cutting = source and source._cutting
        if name not in live:
            is_cut = source and cutting is Cutting.UNKNOWN and not source.parallel
            reads_clock = intake.has_alarms and not (source and _is_a_list(source))
            return Pace(full_at=epoch_size if is_cut else None, reads_clock=reads_clock)
        is_shared = source is not None and source.parallel and workers > 1
        keeps_step = intake.has_alarms or is_shared or len(live) > 1
        return Pace(
            is_live=True,
            full_at=1 if cutting in (Cutting.UNKNOWN, Cutting.BY_SIZE) else None,
            by_clock=keeps_step or len(intakes) > 1,
            keeps_step=keeps_step,
            reads_clock=intake.has_alarms,
            idle_after=intake.idle_after,
        )

    return {name: pace_of(name, intake, sources.get(name)) for name, intake in intakes.items()}


def _is_live(intake: Intake, source: Source | None) -> bool:
    needs_clock = intake.has_alarms or intake.idle_after is not None
    if source is None:
        return needs_clock
    return {
        Cutting.LISTED: needs_clock and not source.bounded,
        Cutting.BY_SIZE: not source.bounded,
        Cutting.AS_FETCHED: True,
        Cutting.UNKNOWN: needs_clock or not source.bounded,
    }[source._cutting]


def _is_a_list(source: Source) -> bool:
    return source._cutting is Cutting.LISTED and source.bounded
