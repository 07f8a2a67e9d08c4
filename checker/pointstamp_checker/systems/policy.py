"""The production scheduler, with a network, sources and a sink that take their time.

A worker whose turn says that it may sleep gets no other until something reaches it or one of its
backlogs shrinks. So a lost wake-up, like a deadlock, leaves a run with no move and work to do.
"""

from collections import deque
from collections.abc import Sequence
from itertools import count

from pointstamp.batches import approximate_size
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.scheduler import CheckpointingScheduler
from pointstamp.worker.effects import (
    Data,
    Effect,
    Emit,
    Envelope,
    Marker,
    Pressure,
    Progress,
    Saved,
    Write,
)
from pointstamp.worker.scheduler import Scheduler
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Arrive, Drain, Move, Read, Turn
from pointstamp_checker.systems.observed import ObservedCore, new_cores
from pointstamp_checker.systems.system import Hear
from pointstamp_checker.systems.wire import across, to_sink
from pointstamp_spec.actions import Pause
from pointstamp_spec.program import Program

TIME_SLICES = (1, 3, 20)
_FRAME_BYTES = 64


class _Worker:
    """One worker, and the transport that its scheduler sees."""

    def __init__(self, program: Program, core: ObservedCore, budget: int) -> None:
        self.core, index = core, core.worker
        self.scheduler = Scheduler(core, self, budget)
        if isinstance(core, RecoverableCore):
            self.scheduler = CheckpointingScheduler(core, self, budget)
        self.unread = {name: deque(program.scripts[index, name]) for name in program.plan.inputs}
        self.outgoing: dict[int, deque[Envelope]] = {
            peer: deque() for peer in range(program.workers) if peer != index
        }
        self.published: deque[Effect] = deque()
        """What is on its way to the supervisor."""
        self.is_awake = True
        self.has_reported_done = False

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Data):
                self.outgoing[effect.receiver].append(across(effect))
            elif isinstance(effect, Progress | Pressure | Marker):
                for link in self.outgoing.values():
                    link.append(across(effect))
            elif isinstance(effect, Emit):
                self.published.append(to_sink(effect))
            elif isinstance(effect, Write | Saved):
                self.published.append(effect)

    def peer_backlog(self) -> int:
        return sum(_size(envelope) for link in self.outgoing.values() for envelope in link)

    def output_backlog(self) -> int:
        return sum(map(_size, self.published))

    def turn(self, steps: int) -> None:
        taken = count(1)
        self.is_awake = self.scheduler.turn(has_time=lambda: next(taken) < steps)
        self.has_reported_done |= not self.is_awake and self.core.is_done


def _size(effect: Effect) -> int:
    if isinstance(effect, Data | Emit):
        return _FRAME_BYTES + approximate_size(effect.batch)
    # Were a signal itself a backlog, a budget of one byte would set off signals for ever.
    return 0 if isinstance(effect, Pressure | Write) else _FRAME_BYTES


class PolicySystem:
    def __init__(
        self,
        program: Program,
        budget: int,
        cores: Sequence[ObservedCore] = (),
        hear: Hear | None = None,
    ) -> None:
        """Recovery supplies its own `cores`, and a supervisor to `hear` their effects."""
        self._program = program
        self._budget = budget
        self._cores = cores
        self._hear = hear
        self._workers: list[_Worker] = []

    def start(self) -> list[Event]:
        cores = self._cores or new_cores(self._program)
        self._workers = [_Worker(self._program, core, self._budget) for core in cores]
        for worker in self._workers:
            worker.scheduler.start()
        return [event for worker in self._workers for event in worker.core.take_events()]

    def enabled(self) -> list[Move]:
        moves: list[Move] = []
        if not self._hear and all(worker.has_reported_done for worker in self._workers):
            return moves  # The supervisor ends the job here, whatever is left.
        for index, worker in enumerate(self._workers):
            moves += [Arrive(peer, index) for peer, link in worker.outgoing.items() if link]
            if worker.published:
                moves.append(Drain(index))
            if worker.scheduler.accepts_input():
                moves += [Read(index, name) for name, script in worker.unread.items() if script]
            if worker.is_awake:
                moves += [Turn(index, steps) for steps in TIME_SLICES]
        return moves

    def take(self, move: Move) -> list[Event]:
        worker = self._workers[move.worker]
        worker.is_awake = True
        match move:
            case Turn(_, steps):
                worker.turn(steps)
            case Read(_, name):
                stage = self._program.plan.inputs[name].name
                worker.core.offer(stage, worker.unread[name].popleft())
            case Arrive(receiver, sender):
                envelope = self._workers[sender].outgoing[receiver].popleft()
                worker.scheduler.deliver(envelope)
                if _size(envelope):
                    self._workers[sender].is_awake = True
            case Drain():
                effect = worker.published.popleft()
                if self._hear:
                    self._hear(move.worker, effect)
            case Pause():
                # The request arrives. When to pause is for the scheduler to say.
                assert isinstance(worker.scheduler, CheckpointingScheduler)
                worker.scheduler.ask_for_snapshot()
        return worker.core.take_events()
