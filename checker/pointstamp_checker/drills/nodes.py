"""Workers on several nodes: the production cores, schedulers and switchboards, on slow links.

The rules of accumulation follow every step. Whenever all is quiet, each frontier must be exact, so
a sum that is held for too long shows even if the job would end.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count, product
from random import Random
from typing import Any, ClassVar

import pointstamp as ps
from pointstamp.batches import as_rows
from pointstamp.runtime.codec import decode_node_frame, encode_node_frame
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Effect, Emit, Holding, Progress
from pointstamp.worker.scheduler import Scheduler
from pointstamp.worker.switchboard import Switchboard
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.sums import Auditor
from pointstamp_checker.systems.wire import across
from pointstamp_spec.actions import Action, Learn
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding, Program
from pointstamp_spec.properties import CONFORMANCE

# Each has each worker's node. A node's workers need not be next to each other.
LAYOUTS = (0, 0, 1, 1), (0, 1, 0, 2), (1, 0, 1), (0, 1), (0, 1, 1, 1)

_AMPLE_BYTES = 1 << 30
_LARGEST_NUMBER = 12
_MOST_MOVES = 20_000


def _halve(numbers: ps.Stream[int]) -> tuple[ps.Stream[int], ps.Stream[int]]:
    distinct = numbers.distinct()
    return distinct.filter(lambda number: number > 1).map(lambda number: number // 2), distinct


def halving() -> ps.Dataflow:
    """A loop with an exchange, and then notifications."""
    flow = ps.Dataflow()
    flow.input("numbers").iterate(_halve).count().output("counts")
    return flow


def expected_counts(numbers: set[int]) -> Counter[int]:
    """In how many rounds each number turns up."""
    counts: Counter[int] = Counter()
    while numbers:
        counts.update(numbers)
        numbers = {number // 2 for number in numbers if number > 1}
    return counts


@cache
def _order() -> CouldResultIn:
    return CouldResultIn(halving().plan())


class WatchedCore(WorkerCore):
    def __init__(self, auditor: Auditor, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._auditor = auditor

    def take(self, action: Action) -> list[Effect]:
        if isinstance(action, Learn):
            self._auditor.learns(self.worker, action.sender, self.announcements.peek(action.sender))
        return super().take(action)


class _Worker:
    """What the shell is to a worker's process. It sleeps as the shell does."""

    def __init__(self, core: WorkerCore, nodes: Sequence[int], auditor: Auditor) -> None:
        self.core = core
        self.scheduler = Scheduler(core, self, _AMPLE_BYTES)
        self.switchboard = Switchboard(core, nodes, self._send)
        self.outgoing: list[deque[Any]] = [deque() for _ in nodes]
        self.emitted: list[tuple[int, Any]] = []
        self.is_awake = True
        self._auditor = auditor

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Progress):
                self._auditor.announces(effect)
                self.switchboard.announce(effect)
            elif isinstance(effect, Data):
                self.outgoing[effect.receiver].append(across(effect))
            elif isinstance(effect, Emit):
                self.emitted += [(effect.epoch, record) for record in as_rows(effect.batch)]

    def peer_backlog(self) -> int:
        return 0

    def output_backlog(self) -> int:
        return 0

    def turn(self, steps: int) -> None:
        taken = count(1)
        self.is_awake = self.scheduler.turn(lambda: next(taken) < steps)
        self.switchboard.end_turn()

    def hear(self, peer: int, envelope: Data | Progress | Holding) -> None:
        self.is_awake = True
        if isinstance(envelope, Data):
            self.scheduler.deliver(envelope)
        else:
            self._auditor.hears(
                self.core.worker, peer, envelope, self.switchboard.last_hop(envelope)
            )
            self.switchboard.hear(envelope)

    def _send(self, peers: Sequence[int], envelope: Progress | Holding) -> None:
        self._auditor.sends(self.core.worker, envelope)
        for peer in peers:
            self.outgoing[peer].append(decode_node_frame(encode_node_frame(envelope)))


class NodesDrill(Drill):
    judges = CONFORMANCE
    operations: ClassVar = {"feed": 3, "advance": 3, "stir": 4, "lag": 2, "settle": 1}
    length = 14
    cost = 6

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._plan = _order().plan
        self._workers: list[_Worker] = []
        self._fed: list[set[int]] = []
        """The numbers of each epoch."""

    def new_core(self, auditor: Auditor, plan: Plan, worker: int, workers: int) -> WorkerCore:
        return WatchedCore(auditor, plan, worker, workers)

    # Operations

    def feed(self, random: Random) -> None:
        worker = random.choice(self._started(random))
        self._offer(worker, random.sample(range(1, _LARGEST_NUMBER), 2), self._epochs[worker])

    def advance(self, random: Random) -> None:
        """Some inputs go on to their next epoch, and the others stay behind."""
        workers = self._started(random)
        for worker in random.sample(workers, random.choice([1, len(workers) - 1, len(workers)])):
            self._offer(worker, [], self._epochs[worker] + 1)

    def stir(self, random: Random) -> None:
        self._run(random, self._started(random), most=random.choice([5, 20, 60]))

    def lag(self, random: Random) -> None:
        """One worker does nothing, until the others can do no more."""
        workers = self._started(random)
        laggard = random.choice(workers)
        self.tell(f"worker {laggard.core.worker} lags")
        self._run(random, [worker for worker in workers if worker is not laggard])

    def settle(self, random: Random) -> None:
        self._run(random, self._started(random))
        self._auditor.check_quiet([worker.core for worker in self._workers])

    def finish(self, random: Random) -> None:
        for worker in self._started(random):
            self._offer(worker, [], None)
        self.settle(random)
        for number, worker in enumerate(self._workers):
            self.require(worker.core.is_done, "not done", f"Worker {number} is never done.")
        expected = [
            (epoch, record)
            for epoch, numbers in enumerate(self._fed)
            for record in expected_counts(numbers).items()
        ]
        emitted = [each for worker in self._workers for each in worker.emitted]
        self.require_equal(sorted(emitted), sorted(expected), "output")

    # The workers and their links

    def _started(self, random: Random) -> list[_Worker]:
        if not self._workers:
            nodes = random.choice(LAYOUTS)
            self.tell(f"the workers are on the nodes {list(nodes)}")
            self._auditor = Auditor(self, _order(), nodes)
            cores = [
                self.new_core(self._auditor, self._plan, worker, len(nodes))
                for worker in range(len(nodes))
            ]
            self._workers = [_Worker(core, nodes, self._auditor) for core in cores]
            self._epochs = dict.fromkeys(self._workers, 0)
            for worker in self._workers:
                worker.switchboard.start()
                worker.scheduler.start()
        return self._workers

    def _offer(self, worker: _Worker, numbers: list[int], next_epoch: int | None) -> None:
        epoch = self._epochs[worker]
        self.tell(
            f"worker {worker.core.worker} reads {numbers} in epoch {epoch}, then {next_epoch}"
        )
        self._fed += [set() for _ in range(len(self._fed), epoch + 1)]
        self._fed[epoch].update(numbers)
        self._epochs[worker] = next_epoch or epoch
        worker.core.offer(self._plan.inputs["numbers"].name, Feeding(numbers, next_epoch))
        worker.is_awake = True

    def _run(self, random: Random, workers: Sequence[_Worker], most: int | None = None) -> None:
        """Turns and arrivals in any order. Each link keeps its own."""
        for _ in range(most or _MOST_MOVES):
            moves: list[Callable[[], None]] = [
                partial(worker.turn, random.choice([1, 3, 20]))
                for worker in workers
                if worker.is_awake
            ]
            moves += [
                partial(self._arrive, sender, receiver)
                for sender, receiver in product(self._workers, workers)
                if sender.outgoing[receiver.core.worker]
            ]
            if not moves:
                return
            random.choice(moves)()
        self.require(most, "restless", "The workers never fall quiet.")

    def _arrive(self, sender: _Worker, receiver: _Worker) -> None:
        receiver.hear(sender.core.worker, sender.outgoing[receiver.core.worker].popleft())
