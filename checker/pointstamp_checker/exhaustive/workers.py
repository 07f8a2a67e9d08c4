"""Worker cores on a shelf. Each takes each of its steps once, on a copy."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.recovery.core import RecoverableCore
from pointstamp.worker.effects import Effect, Emit, Envelope, Pressure, Progress, Saved, Write
from pointstamp_checker.exhaustive.anatomy import FixedDict, FixedList
from pointstamp_checker.exhaustive.shelf import NOTHING, Shelf
from pointstamp_checker.history import Event
from pointstamp_checker.systems.cluster import addressed
from pointstamp_checker.systems.observed import ObservedCore
from pointstamp_checker.systems.wire import across, to_sink
from pointstamp_spec.actions import Action, Learn


class Doings(NamedTuple):
    """All that a step does outside its worker."""

    events: tuple[Event, ...]
    announcement: int
    """For every other worker."""
    deliveries: tuple[tuple[int, int], ...]
    """Messages and markers, each after its receiver."""
    reports: int
    """The effects that are for the supervisor, but for `Complete`, which only times checkpoints."""


SILENCE = Doings((), NOTHING, (), NOTHING)


class Workers:
    def __init__(self) -> None:
        self.cores: Shelf[ObservedCore] = Shelf()
        self.reports: Shelf[list[Effect]] = Shelf()
        self.steps = 0
        """How many the runtime has taken."""
        self.after_step: Callable[[], None] = lambda: None
        """A step may take any time and memory, so this is where bounds on those are kept."""
        self._envelopes: Shelf[Envelope] = Shelf()
        self.offered = cache(self._offered)
        self.take = cache(self._take)
        self.learn = cache(self._learn)
        self.deliver = cache(self._deliver)

    def put_new(self, core: ObservedCore) -> int:
        """Marks the tables that follow from the plan, so that they are not copied at each step."""
        core._edges_from, core._ports = FixedDict(core._edges_from), FixedDict(core._ports)
        core._tracker._successors = FixedList(core._tracker._successors)
        return self.put(core)

    def put(self, core: ObservedCore) -> int:
        _tidy(core)
        return self.cores.put(core)

    def settle(self, core: ObservedCore, effects: list[Effect]) -> tuple[int, Doings]:
        """Shelve a core that has just had these effects."""
        self.steps += 1
        self.after_step()
        announcement, deliveries = NOTHING, []
        for receiver, envelope in addressed(core, effects):
            if isinstance(envelope, Progress):
                announcement = self._envelopes.put(across(envelope))
            else:
                deliveries.append((receiver, self._envelopes.put(across(envelope))))
        reports = [effect for effect in effects if isinstance(effect, (Emit, Write, Saved))]
        told = self.reports.put(list(map(_as_sent, reports))) if reports else NOTHING
        doings = Doings(tuple(core.take_events()), announcement, tuple(deliveries), told)
        return self.put(core), doings

    def _offered(self, number: int) -> tuple[Action, ...]:
        return tuple(self.cores[number].enabled())

    def _take(self, number: int, action: Action) -> tuple[int, Doings]:
        core = self.cores.copy(number)
        return self.settle(core, core.take(action))

    def _learn(self, number: int, announcement: int) -> tuple[int, Doings]:
        """An announcement reaches a worker, which learns it at once."""
        core, progress = self.cores.copy(number), self._envelopes.copy(announcement)
        assert isinstance(progress, Progress)
        core.deliver(progress)
        return self.settle(core, core.take(Learn(core.worker, progress.sender)))

    def _deliver(self, number: int, envelope: int) -> int:
        core, arrival = self.cores.copy(number), self._envelopes.copy(envelope)
        assert not isinstance(arrival, Pressure)
        core.deliver(arrival)
        return self.put(core)


def _as_sent(effect: Effect) -> Effect:
    return to_sink(effect) if isinstance(effect, Emit) else effect


def _tidy(core: ObservedCore) -> None:
    """Forget what only the scheduler and the shell look at, such as whose turn is next.

    Whatever is not tidied counts in the digest. That can cost states, but cannot hide one.
    """
    tracker = core._tracker
    antichains: list[CountedAntichain] = list(tracker.frontiers.values())
    tables: list[dict[Any, Any]] = [core.unsent, core.due, tracker._view]
    tables += [core.feedings._queues, core.messages._queues, core._offered_epochs]
    for requests in core._requests.values():
        antichains.append(requests._guarantees)
        tables.append(requests._capabilities)
    tables += [table for each in antichains for table in (each._counts, each._epochs)]
    for table in tables:
        if len(table) > 1:
            sort_in_place(table)
    if isinstance(core, RecoverableCore):
        core.received, core.has_stirred = 0, False


def sort_in_place(table: dict[Any, Any]) -> None:
    for key in sorted(table):
        table[key] = table.pop(key)
