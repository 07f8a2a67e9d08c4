"""Workers that take one of the specification's actions at a time."""

from collections.abc import Sequence
from typing import Protocol, cast

from pointstamp.worker.effects import Data, Effect, Emit, Envelope, Marker, Pressure, Progress
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Move
from pointstamp_checker.systems.observed import ObservedCore, Status, new_cores
from pointstamp_checker.systems.system import Hear, System
from pointstamp_checker.systems.wire import across, to_sink
from pointstamp_spec.actions import Action
from pointstamp_spec.program import Program


class Cluster(System, Protocol):
    """What is sent is in its receiver's queue at once. The schedule says when it leaves it."""

    def status(self, worker: int) -> Status: ...


class SimulatedCluster:
    """All the workers in this process."""

    def __init__(
        self, program: Program, cores: Sequence[ObservedCore] = (), hear: Hear | None = None
    ) -> None:
        """Recovery supplies its own `cores`, and a supervisor to `hear` their effects."""
        self._program = program
        self._cores = cores
        self._hear = hear
        self._enabled: list[list[Action] | None] = [None] * program.workers
        """What each worker offers, unless it has changed since it was asked."""

    def start(self) -> list[Event]:
        self._cores = self._cores or new_cores(self._program)
        for core in self._cores:
            core.offer_scripts(self._program)
        starts = [action for core in self._cores for action in core.starts()]
        return [event for action in starts for event in self.take(action)]

    def enabled(self) -> list[Action]:
        actions: list[Action] = []
        for worker, offered in enumerate(self._enabled):
            if offered is None:
                offered = self._enabled[worker] = self._cores[worker].enabled()
            actions += offered
        return actions

    def take(self, move: Move) -> list[Event]:
        core, self._enabled[move.worker] = self._cores[move.worker], None
        effects = core.take(cast(Action, move))
        if self._hear:
            for effect in effects:
                self._hear(core.worker, effect)
        for receiver, envelope in addressed(core, effects):
            copy = across(envelope)
            assert not isinstance(copy, Pressure)
            self._cores[receiver].deliver(copy)
            self._enabled[receiver] = None
        return core.take_events()

    def status(self, worker: int) -> Status:
        return self._cores[worker].status()


def addressed(core: ObservedCore, effects: list[Effect]) -> list[tuple[int, Envelope]]:
    """The envelopes among a core's effects, each with its receiver."""
    envelopes: list[tuple[int, Envelope]] = []
    for effect in effects:
        if isinstance(effect, Data):
            envelopes.append((effect.receiver, effect))
        elif isinstance(effect, (Progress, Marker)):
            envelopes += [(peer, effect) for peer in range(core.workers) if peer != core.worker]
        elif isinstance(effect, Emit):
            to_sink(effect)  # Outputs leave the process too, so their records must be able to.
    return envelopes
