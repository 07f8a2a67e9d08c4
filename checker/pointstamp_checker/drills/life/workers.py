"""Workers under the production scheduler, which move at random and keep no history."""

import copy
import math
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import count
from random import Random

from pointstamp.batches import as_rows
from pointstamp.recovery.scheduler import CheckpointingScheduler
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Effect, Emit, Envelope, Marker, Pressure, Progress
from pointstamp.worker.scheduler import Scheduler, Transport
from pointstamp_checker.snapshots import records_of
from pointstamp_checker.systems.system import Hear
from pointstamp_checker.systems.wire import across
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive
from pointstamp_spec.program import Feeding, Program

Results = dict[str, dict[int, list[Hashable]]]
"""Each output's records, by epoch."""

MOST_STEPS = 50_000
_BUDGET = 1 << 30


class _Port:
    """One worker's transport."""

    def __init__(self, carry: Callable[[Effect], None]) -> None:
        self._carry = carry

    def carry(self, effects: list[Effect]) -> None:
        for effect in effects:
            self._carry(effect)

    def peer_backlog(self) -> int:
        return 0

    def output_backlog(self) -> int:
        return 0


class Workers:
    def __init__(
        self,
        cores: Sequence[WorkerCore],
        hear: Hear,
        scheduler: Callable[..., Scheduler] = Scheduler,
    ) -> None:
        self.ports: list[Transport] = [_Port(partial(self._carry, c.worker)) for c in cores]
        self.schedulers = [scheduler(c, self.ports[c.worker], _BUDGET) for c in cores]
        self.awake = dict.fromkeys(range(len(cores)))
        self.horizons = [math.inf] * len(cores)
        """The last epoch of input that each worker takes in, for now."""
        self._cores = cores
        self._hear = hear
        self._links: dict[tuple[int, int], deque[Envelope]] = {}
        self._intakes: dict[tuple[int, str], deque[Feeding]] = {}
        self._epochs = {(c.worker, s): e for c in cores for s, e in c.input_epochs.items()}

    def send(self, worker: int, name: str, feeding: Feeding) -> None:
        stage = self._cores[worker].plan.inputs[name].name
        self._intakes.setdefault((worker, stage), deque()).append(feeding)

    def step(self, random: Random) -> bool:
        """Returns False if there is nothing to do."""
        moves: list[Callable[[], None]] = [partial(self._turn, w, random) for w in self.awake]
        moves += [partial(self._arrive, link) for link in self._links]
        moves += [partial(self._admit, intake, random) for intake in self._open_intakes()]
        if moves:
            random.choice(moves)()
        return bool(moves)

    def take_in(self, random: Random) -> None:
        """Offer some of what has come to the cores, which do not feed it yet."""
        for intake in self._open_intakes():
            self._admit(intake, random)

    def pile_up(self, random: Random) -> None:
        """Feed what has come, and take it a step or two on. The scheduler keeps queues short."""
        self._finish_inherited_work()
        self.take_in(random)
        for core, port in zip(self._cores, self.ports, strict=True):
            for kind in (Feed, Feed, *[Receive] * random.randrange(4)):
                if actions := [each for each in core.enabled() if isinstance(each, kind)]:
                    port.carry(core.take(random.choice(actions)))
                    self.awake[core.worker] = None

    def withhold(self, kind: type[Action], laggard: int, random: Random) -> None:
        """All do what they can, but one worker takes no action of this kind."""
        self._finish_inherited_work()
        core, others = self._cores[laggard], {Feed, Receive, Notify, Flush, Learn} - {kind}
        for _ in range(MOST_STEPS):
            actions = [each for each in core.enabled() if type(each) in others]
            if actions:
                self.ports[laggard].carry(core.take(random.choice(actions)))
            self.awake.pop(laggard, None)
            if not self.step(random) and not actions:
                break
        self.awake[laggard] = None

    def drop_progress(self) -> None:
        """As their shells do, new cores ignore what the ones that they replace had announced."""
        for link, envelopes in self._links.items():
            self._links[link] = deque(each for each in envelopes if not isinstance(each, Progress))

    def _finish_inherited_work(self) -> None:
        """Its order is the scheduler's to keep, so no action may be taken behind its back."""
        for scheduler in self.schedulers:
            while isinstance(scheduler, CheckpointingScheduler) and scheduler.has_inherited_work:
                scheduler.turn(lambda: False)

    def _open_intakes(self) -> list[tuple[int, str]]:
        return [at for at in self._intakes if (self._epochs[at] or 0) <= self.horizons[at[0]]]

    def _turn(self, worker: int, random: Random) -> None:
        taken, steps = count(1), random.choice([1, 3, 9])
        if not self.schedulers[worker].turn(lambda: next(taken) < steps):
            del self.awake[worker]

    def _arrive(self, link: tuple[int, int]) -> None:
        _, receiver = link
        for envelope in self._links.pop(link):
            self.schedulers[receiver].deliver(envelope)
        self.awake[receiver] = None

    def _admit(self, intake: tuple[int, str], random: Random) -> None:
        """As a worker's shell does, it may cut a batch, and it passes over epochs that are over."""
        (worker, stage), feedings, epoch = intake, self._intakes[intake], self._epochs[intake]
        batch, next_epoch = feedings.popleft()
        if epoch is not None:
            if len(batch) > 1 and random.random() < 0.5:
                feedings.appendleft(Feeding(batch[1:], next_epoch))
                batch, next_epoch = batch[:1], epoch
            self._epochs[intake] = None if next_epoch is None else max(epoch, next_epoch)
            self._cores[worker].offer(stage, Feeding(batch, self._epochs[intake]))
            self.awake[worker] = None
        if not feedings:
            del self._intakes[intake]

    def _carry(self, sender: int, effect: Effect) -> None:
        if not isinstance(effect, Data | Progress | Pressure | Marker):
            self._hear(sender, effect)
            return
        peers = [worker for worker in range(len(self._cores)) if worker != sender]
        for receiver in [effect.receiver] if isinstance(effect, Data) else peers:
            self._links.setdefault((sender, receiver), deque()).append(across(effect))


def without_checkpoints(program: Program) -> tuple[Results, int]:
    """What the program publishes if nothing befalls it, and in how many steps."""
    results: Results = {name: {} for name in program.plan.outputs}

    def hear(worker: int, effect: Effect) -> None:
        if isinstance(effect, Emit):
            records = records_of(as_rows(effect.batch))
            results[effect.output].setdefault(effect.epoch, []).extend(records)

    cores = [WorkerCore(program.plan, w, program.workers) for w in range(program.workers)]
    workers, random = Workers(cores, hear), Random(0)
    for scheduler in workers.schedulers:
        scheduler.start()
    for (worker, name), script in copy.deepcopy(program.scripts).items():
        for feeding in script:
            workers.send(worker, name, feeding)
    steps = 0
    while steps < MOST_STEPS and workers.step(random):
        steps += 1
    return results, steps
