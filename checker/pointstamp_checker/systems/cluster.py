"""Workers that take one of the specification's actions at a time."""

from typing import Protocol

from pointstamp.worker.effects import Data, Effect, Emit, Envelope, Pressure, Progress
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Move, PolicyMove
from pointstamp_checker.systems.observed import ObservedCore, Status
from pointstamp_checker.systems.system import System
from pointstamp_checker.systems.wire import across, to_sink
from pointstamp_spec.actions import Action
from pointstamp_spec.program import Program


class Cluster(System, Protocol):
    """What is sent is in its receiver's queue at once. The schedule says when it leaves it."""

    def status(self, worker: int) -> Status: ...


class SimulatedCluster:
    """All the workers in this process."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._cores: list[ObservedCore] = []

    def start(self) -> list[Event]:
        plan, workers = self._program.plan, self._program.workers
        self._cores = [ObservedCore(plan, worker, workers) for worker in range(workers)]
        for core in self._cores:
            core.offer_scripts(self._program)
        starts = [action for core in self._cores for action in core.starts()]
        return [event for action in starts for event in self.take(action)]

    def enabled(self) -> list[Action]:
        return [action for core in self._cores for action in core.enabled()]

    def take(self, move: Move) -> list[Event]:
        assert not isinstance(move, PolicyMove)
        core = self._cores[move.worker]
        for receiver, envelope in addressed(core, core.take(move)):
            copy = across(envelope)
            assert not isinstance(copy, Pressure)
            self._cores[receiver].deliver(copy)
        return core.take_events()

    def status(self, worker: int) -> Status:
        return self._cores[worker].status()


def addressed(core: ObservedCore, effects: list[Effect]) -> list[tuple[int, Envelope]]:
    """The envelopes among a core's effects, each with its receiver."""
    envelopes: list[tuple[int, Envelope]] = []
    for effect in effects:
        if isinstance(effect, Data):
            envelopes.append((effect.receiver, effect))
        elif isinstance(effect, Progress):
            envelopes += [(peer, effect) for peer in range(core.workers) if peer != core.worker]
        elif isinstance(effect, Emit):
            to_sink(effect)  # Outputs leave the process too, so their records must be able to.
    return envelopes
