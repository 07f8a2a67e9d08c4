"""How far each loop has got in its earliest epoch, from one sample to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pointstamp.monitoring.reports import Place
from pointstamp.monitoring.sample import LoopSample
from pointstamp_spec.graph import Scope
from pointstamp_spec.time import LAST_ROUND, Time


@dataclass
class _Climb:
    entered: Time
    """The time, outside the loop, of the records that are going round."""
    round: int
    began_at: float
    rose_at: float


class LoopClocks:
    def __init__(self, scopes: Mapping[str, Scope]) -> None:
        """`scopes` has the loops around each stage."""
        self._scopes = scopes
        self._climbs: dict[str, _Climb] = {}

    def read(self, pointstamps: Iterable[Place], now: float) -> dict[str, LoopSample]:
        times: dict[str, list[Time]] = {}
        for stage, _, (epoch, counters) in pointstamps:
            for depth, loop in enumerate(self._scopes[stage], start=1):
                times.setdefault(loop, []).append(Time(epoch, counters[:depth]))
        self._climbs = {loop: self._climb(loop, each, now) for loop, each in times.items()}
        return {
            loop: LoopSample(
                each.entered.epoch, each.round, each.rose_at - each.began_at, now - each.rose_at
            )
            for loop, each in self._climbs.items()
        }

    def _climb(self, loop: str, times: list[Time], now: float) -> _Climb:
        entered = min(map(_outside, times), key=tuple)
        counters = [time.counters[-1] for time in times if _outside(time) == entered]
        rounds = [counter for counter in counters if not _is_end(counter)]
        highest, before = max(rounds, default=0), self._climbs.get(loop)
        # A sample may miss the foremost record. A far lower round is that of new records.
        if not before or before.entered != entered or (rounds and highest < before.round / 2):
            return _Climb(entered, highest, now, now)
        if highest > before.round:
            return _Climb(entered, highest, before.began_at, now)
        return before


def _outside(time: Time) -> Time:
    return Time(time.epoch, time.counters[:-1])


def _is_end(counter: int) -> bool:
    """A notification that waits for the loop to drain says nothing of how far it has got."""
    return counter > 0 and counter % LAST_ROUND == 0
