"""The production scheduler, with a network, sources and a sink that take their time.

A worker whose turn says that it may sleep gets no other until something reaches it or one of its
backlogs shrinks. So a lost wake-up, like a deadlock, leaves a run with no move and work to do.
"""

from collections import deque
from itertools import count

from pointstamp.batches import approximate_size
from pointstamp.worker.effects import Data, Effect, Emit, Envelope, Pressure, Progress
from pointstamp.worker.scheduler import Scheduler
from pointstamp_checker.history import Event
from pointstamp_checker.moves import Arrive, Drain, Move, Read, Turn
from pointstamp_checker.systems.observed import ObservedCore
from pointstamp_checker.systems.wire import across, to_sink
from pointstamp_spec.program import Program

TIME_SLICES = (1, 3, 20)
_FRAME_BYTES = 64


class _Worker:
    """One worker, and the transport that its scheduler sees."""

    def __init__(self, program: Program, index: int, budget: int) -> None:
        self.core = ObservedCore(program.plan, index, program.workers)
        self.scheduler = Scheduler(self.core, self, budget)
        self.unread = {name: deque(program.scripts[index, name]) for name in program.plan.inputs}
        self.outgoing: dict[int, deque[Envelope]] = {
            peer: deque() for peer in range(program.workers) if peer != index
        }
        self.published: deque[Emit] = deque()
        self.is_awake = True
        self.has_reported_done = False

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Data):
                self.outgoing[effect.receiver].append(across(effect))
            elif isinstance(effect, Progress | Pressure):
                for link in self.outgoing.values():
                    link.append(across(effect))
            elif isinstance(effect, Emit):
                self.published.append(to_sink(effect))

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
    return 0 if isinstance(effect, Pressure) else _FRAME_BYTES


class PolicySystem:
    def __init__(self, program: Program, budget: int) -> None:
        self._program = program
        self._budget = budget
        self._workers: list[_Worker] = []

    def start(self) -> list[Event]:
        indices = range(self._program.workers)
        self._workers = [_Worker(self._program, index, self._budget) for index in indices]
        for worker in self._workers:
            worker.scheduler.start()
        return [event for worker in self._workers for event in worker.core.take_events()]

    def enabled(self) -> list[Move]:
        moves: list[Move] = []
        if all(worker.has_reported_done for worker in self._workers):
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
                worker.published.popleft()
        return worker.core.take_events()
