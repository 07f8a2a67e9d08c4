"""The production worker core, under observation."""

from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

from pointstamp.progress.stamps import Changes, Stamp
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.pickling import VertexPickling
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Complete, Effect, Emit
from pointstamp_checker.history import (
    Acted,
    Completed,
    Event,
    Finished,
    Published,
    Sent,
    Snapshotted,
)
from pointstamp_checker.snapshots import records_of
from pointstamp_checker.systems.spy import Spy, sent, with_spies
from pointstamp_spec.actions import Action, Feed, Notify, Receive, Snapshot, Start
from pointstamp_spec.graph import Port
from pointstamp_spec.plan import Plan
from pointstamp_spec.pointstamps import Location
from pointstamp_spec.program import Feeding, Program
from pointstamp_spec.time import Time


class Status(NamedTuple):
    """What a worker says of its progress. Only the comparison with the model looks at it."""

    ports: Collection[Location]
    least: list[tuple[Stamp, ...]]
    """The least times at each of those ports."""
    complete_before: dict[Location, int | None]
    """What it last reported of each output."""

    @property
    def frontiers(self) -> dict[Location, frozenset[Stamp]]:
        return dict(zip(self.ports, map(frozenset, self.least), strict=True))


class ObservedCore(WorkerCore):
    """Behaves as its base class does, and keeps a history."""

    def __init__(self, plan: Plan, worker: int, workers: int, *more: Any) -> None:
        self._events: list[Event] = []
        self._offered: dict[str, deque[Sent]] = {s.name: deque() for s in plan.inputs.values()}
        self._offered_epochs: dict[str, int | None] = {}
        self._has_finished = False
        self._reported: dict[Location, int | None] = {
            Location(stage.name, "in"): 0 for stage in plan.outputs.values()
        }
        super().__init__(with_spies(plan, self._events), worker, workers, *more)
        self._ports = {
            Location(stage, "in", port): number
            for stage, numbers in self._locations.inputs.items()
            for port, number in enumerate(numbers)
        }

    def offer_scripts(self, program: Program) -> None:
        for name, stage in program.plan.inputs.items():
            for feeding in program.scripts[self.worker, name]:
                self.offer(stage.name, feeding)

    def offer(self, stage: str, feeding: Feeding) -> None:
        epoch = self._offered_epochs.get(stage, self.input_epochs[stage])
        assert epoch is not None
        sending = sent(self.plan, self.worker, Port(stage), Time(epoch), feeding.batch)
        self._offered[stage].append(sending)
        self._offered_epochs[stage] = feeding.next_epoch
        super().offer(stage, feeding)

    def take(self, action: Action) -> list[Effect]:
        if isinstance(action, Feed) and (sending := self._offered[action.stage].popleft()).records:
            self._events.append(sending)
        return self._observed(super().take(action))

    def _observed(self, effects: list[Effect]) -> list[Effect]:
        for effect in effects:
            if isinstance(effect, Emit):
                records = records_of(effect.batch)
                self._events.append(Published(self.worker, effect.output, effect.epoch, records))
            elif isinstance(effect, Complete):
                self._events.append(Completed(self.worker, effect.output, effect.epoch))
                self._reported[Location(self.plan.outputs[effect.output].name, "in")] = effect.epoch
        if not self._has_finished and self.is_done:
            self._has_finished = True
            self._events.append(Finished(self.worker))
        return effects

    def take_events(self) -> list[Event]:
        """What has happened since the last call."""
        events = list(self._events)
        self._events.clear()
        return events

    def status(self) -> Status:
        tracked = self._tracker.frontiers
        least = [tuple(tracked[number].least) for number in self._ports.values()]
        return Status(self._ports, least, dict(self._reported))


class ObservedRecoverableCore(ObservedCore, RecoverableCore):
    def __init__(
        self, plan: Plan, worker: int, workers: int, manifest: Manifest, log: LogLimits | None
    ) -> None:
        super().__init__(plan, worker, workers, manifest, log)
        for resident in self.residents.values():
            assert isinstance(resident.vertex, Spy)
            resident.pickling = VertexPickling(resident.vertex.watched, resident.context)

    def begin(self, counts: Changes) -> list[Effect]:
        return self._observed(super().begin(counts))

    def take(self, action: Action) -> list[Effect]:
        if isinstance(action, Snapshot):
            self._events.append(Snapshotted(self.worker))
        elif isinstance(action, (Start, Feed, Receive, Notify)):
            self._events.append(Acted(self.worker, action))
        return super().take(action)


def new_cores(program: Program) -> list[ObservedCore]:
    return [ObservedCore(program.plan, w, program.workers) for w in range(program.workers)]
