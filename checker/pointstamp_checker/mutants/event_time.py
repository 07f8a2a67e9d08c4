"""Faults in event time. The model runs the same operators, so only the monitors can see these."""

from typing import Any

from pointstamp.eventtime.timeline import BEGINNING
from pointstamp_checker.mutants.mutant import Fault, mutant

LEDGER = "pointstamp.eventtime.partitions:Ledger"
TIMERS = "pointstamp.eventtime.timers:Timers"


@mutant(LEDGER, "_release")
def fastest_partition_leads(original: Fault, ledger: Any) -> None:
    """An input releases the greatest of its partitions' watermarks."""
    original(ledger)
    lows = [each.watermark for each in ledger.partitions.values()]
    ledger.released = ledger.released._replace(low=max([ledger.released.low, *lows]))


@mutant("pointstamp.eventtime.reports", "combined")
def fastest_worker_leads(original: Fault, earlier: Any, reports: Any) -> Any:
    """An operator takes the greatest of the watermarks that the workers report."""
    return original(earlier, sorted(reports)[-1:])


@mutant("pointstamp.eventtime.keyed:KeyedOperator", "advance")
def hold_is_ignored(original: Fault, operator: Any, held: Any, report: Any, time: Any) -> None:
    """An operator's watermark passes work that waits for an alarm."""
    original(operator, held, report, time)


@mutant(LEDGER, "_advance")
def return_keeps_watermark(original: Fault, ledger: Any, name: Any, news: Any) -> Any:
    """A partition that is new or back from idleness does not take the released watermark."""
    released = ledger.released
    ledger.released = released._replace(low=BEGINNING)
    staircase = original(ledger, name, news)
    ledger.released = released
    return staircase


@mutant(LEDGER, "_advance")
def peaks_go_unheard(original: Fault, ledger: Any, name: Any, news: Any) -> Any:
    """Within an epoch, a record is judged only by those of its own batch."""
    staircase = original(ledger, name, news)
    return staircase._replace(offsets=staircase.offsets[:1], watermarks=staircase.watermarks[:1])


@mutant("pointstamp.eventtime.reports:EpochVertex", "restore")
def watermark_is_not_saved(original: Fault, vertex: Any, value: Any) -> None:
    """After recovery, watermarks begin again."""
    fresh = vertex.memory.known
    original(vertex, value)
    vertex.memory.known = fresh


@mutant(TIMERS, "pop")
def timers_fire_as_set(original: Fault, timers: Any) -> Any:
    """A key's timers fire in the order in which they were set, whatever their times."""
    tag, setting = next(iter(timers._settings.items()))
    timers.cancel(tag)
    return tag, setting


@mutant("pointstamp.eventtime.computation:Computation", "cancel_timer")
def cancelled_timer_fires(original: Fault, computation: Any, tag: Any) -> None:
    """Cancelling a timer does nothing."""


@mutant("pointstamp.eventtime.keyed:_Index", "pop_due")
def key_wakes_late(original: Fault, index: Any, report: Any) -> Any:
    """A timer or a waiting record at the very watermark is left for a later epoch."""
    return original(index, report if report.has_ended else report._replace(low=report.low - 1))


@mutant("pointstamp.eventtime.joins.interval:Side", "lifetime")
def join_forgets_early(original: Fault, side: Any) -> Any:
    """A join drops a record once the watermark is at the end of its interval, and not past it."""
    return original(side) - 1


@mutant("pointstamp.eventtime.reports:EpochVertex", "inherit")
def heir_follows_fastest(original: Fault, vertex: Any, earlier: Any, is_heir: bool) -> None:
    """When keys move, a worker takes the watermarks of the one that was furthest ahead."""
    mine, theirs = vertex.memory, earlier.memory
    ahead = mine if mine.epoch > theirs.epoch else theirs
    known, epoch = ahead.known, ahead.epoch
    original(vertex, earlier, is_heir)
    mine.known, mine.epoch = known, epoch
