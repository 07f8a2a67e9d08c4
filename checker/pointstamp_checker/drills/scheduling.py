"""One worker's scheduler under load: flow control holds back what it should, and nothing starves.

The drill plays the other worker, the sources and the sink.
"""

from collections import Counter
from itertools import count
from random import Random
from typing import Any, ClassVar

import pointstamp as ps
from pointstamp.batches import approximate_size
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Effect, Pressure
from pointstamp.worker.scheduler import Scheduler
from pointstamp_checker.drills.drill import Drill
from pointstamp_spec.actions import Action, Feed, Notify, Receive
from pointstamp_spec.program import Feeding, Program
from pointstamp_spec.properties import TERMINATION

_BUDGET = 64_000
# What a queue may charge for an item, besides its records.
_LEAST_OVERHEAD, _MOST_OVERHEAD = 16, 300
_MOST_CALLBACKS_WAITED = 130
_MOST_TURNS_WAITED = 12

_Callback = Receive | Notify | Feed


class _Spin(ps.Vertex):
    def on_recv(self, port: int, rounds: int, time: ps.Time) -> None:
        self.send_by(0 if rounds else 1, rounds - 1, time)


class _Tick(ps.Vertex):
    """Always has a notification that is due, for as long as it has been told to."""

    def __init__(self) -> None:
        self.left = 0

    def on_recv(self, port: int, ticks: int, time: ps.Time) -> None:
        self.left = ticks
        self.notify_at(ps.Time(0), capability=None)

    def on_notify(self, time: ps.Time) -> None:
        self.left -= 1
        if self.left > 0:
            self.notify_at(time, capability=None)


def busy() -> ps.Dataflow:
    flow = ps.Dataflow()
    flow.input("spins").iterate(lambda spins: spins.apply(_Spin, outputs=2)).output("spun")
    flow.input("bulk").output("bulk")
    ticks = flow.input("ticks")
    for name in ("tick", "tock"):
        ticks.apply(_Tick, name=name).output(name)
    return flow


class _Watched(WorkerCore):
    def __init__(self, program: Program, drill: "SchedulingDrill") -> None:
        super().__init__(program.plan, 0, 1)
        self._drill = drill

    def take(self, action: Action) -> list[Effect]:
        self._drill.judge(action, self.enabled())
        return super().take(action)


class SchedulingDrill(Drill):
    judges = TERMINATION
    operations: ClassVar = {"turn": 5, "flood": 3, "read": 2, "clog": 2, "signal": 1, "churn": 0.4}

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._core = _Watched(program, self)
        self._scheduler = Scheduler(self._core, self, _BUDGET)
        self._peer_backlog = self._output_backlog = 0
        self._congested = dict.fromkeys(range(3), False)
        """What each worker said last. This one is worker 0."""
        self._taken: list[Action] = []
        self._waited: Counter[Action] = Counter()
        self._kinds_waited: Counter[type] = Counter()
        self._offer("ticks", [], next_epoch=1)

    # Operations

    def turn(self, random: Random) -> None:
        self._turn(random.choice([1, 1, 2, 5, 50]))

    def flood(self, random: Random) -> None:
        batch = ["x" * random.choice([1, _BUDGET // 5, _BUDGET // 2])]
        self.tell(f"3 messages of {approximate_size(batch):,} bytes arrive")
        (edge,) = (name for name in self._core.plan.edges if "bulk" in name)
        for _ in range(3):
            self._scheduler.deliver(Data(1, 0, edge, (0, ()), batch))

    def read(self, random: Random) -> None:
        self._offer("bulk", ["x" * random.choice([1, _BUDGET // 200, _BUDGET // 50])])
        self._check_admission()

    def clog(self, random: Random) -> None:
        sizes = [0, 0, _BUDGET // 2, _BUDGET // 2 + 1, _BUDGET, _BUDGET + 1]
        self._peer_backlog, self._output_backlog = random.choices(sizes, k=2)
        self.tell(f"{self._peer_backlog:,} bytes await peers and {self._output_backlog:,} the sink")

    def signal(self, random: Random) -> None:
        signal = Pressure(random.choice([1, 2]), random.random() < 0.3)
        self.tell(f"worker {signal.sender} is {'over' if signal.congested else 'within'} budget")
        self._congested[signal.sender] = signal.congested
        self._scheduler.deliver(signal)
        self._check_admission()

    def churn(self, random: Random) -> None:
        """Work that keeps coming, of one kind or two, beside work of the other kinds."""
        self._peer_backlog = self._output_backlog = 0
        length = _MOST_CALLBACKS_WAITED + 70
        self._offer("ticks", [random.choice([1, length])])
        self._turn(4)
        self._offer("spins", [random.choice([0, length, length])])
        self._offer("spins", [0])
        self._offer("bulk", ["x"])
        self._turn(length)

    def finish(self, random: Random) -> None:
        self._peer_backlog = self._output_backlog = 0
        self._turn(1)

    # As the transport

    def carry(self, effects: list[Effect]) -> None:
        for signal in (effect for effect in effects if isinstance(effect, Pressure)):
            self.require_equal(signal, (0, not self._congested[0]), "signal of pressure")
            self._congested[0] = signal.congested

    def peer_backlog(self) -> int:
        return self._peer_backlog

    def output_backlog(self) -> int:
        return self._output_backlog

    # The oracle

    def judge(self, action: Action, enabled: list[Action]) -> None:
        self._taken.append(action)
        if action not in enabled:
            raise self.breach("not enabled", f"This was not enabled: {action}.")
        if isinstance(action, _Callback):
            is_clogged = self._output_backlog > _BUDGET
            self.require(not is_clogged, "overflow", "A callback ran while the sink was behind.")
            self._check_fairness(action, [each for each in enabled if isinstance(each, _Callback)])

    def _check_fairness(self, action: Action, enabled: list[Action]) -> None:
        """Each kind of callback gets its turn, and so does each callback within its kind."""
        kind = type(action)
        kinds = {type(each) for each in enabled} - {kind}
        self._kinds_waited = Counter({each: self._kinds_waited[each] + 1 for each in kinds})
        self._waited = Counter(
            {e: self._waited[e] + (type(e) is kind) for e in enabled if e != action}
        )
        for each in enabled:
            waited = self._kinds_waited[type(each)]
            if waited > _MOST_CALLBACKS_WAITED or self._waited[each] > _MOST_TURNS_WAITED:
                raise self.breach("starved", f"Other callbacks keep going before this: {each}.")

    def _offer(self, name: str, batch: list[Any], next_epoch: int | None = None) -> None:
        stage = self._core.plan.inputs[name].name
        self.tell(f"{name} offers {batch!r:.20}")
        epoch = next_epoch or int(name == "ticks")
        self._core.offer(stage, Feeding(batch, epoch))

    def _turn(self, steps: int) -> None:
        self.tell(f"a turn of up to {steps}")
        taken, self._taken = count(1), []
        is_awake = self._scheduler.turn(lambda: next(taken) < steps)
        core = self._core
        self.require(not core.unsent, "unflushed", "A turn ended with progress unannounced.")
        self.require(len(self._taken) <= steps + 1, "overrun", "A turn went on past its time.")
        if core.enabled() and self._output_backlog <= _BUDGET:
            self.require(is_awake, "asleep", "The worker may sleep, although it has work.")
        if len(self._taken) < steps:
            self.require(not is_awake, "spinning", "The worker stays awake with nothing to do.")
        least, most = _sizes([batch for _, (_, batch) in core.messages.items()])
        room = _BUDGET - self._peer_backlog - self._output_backlog
        if least > room or most <= room:
            self.require_equal(self._congested[0], least > room, "claim to be over budget")
        self._check_admission()

    def _check_admission(self) -> None:
        least, most = _sizes([feeding.batch for _, feeding in self._core.feedings.items()])
        must_wait = any(self._congested.values()) or least > _BUDGET // 64
        if must_wait or most <= _BUDGET // 64:
            self.require_equal(self._scheduler.accepts_input(), not must_wait, "admission of input")


def _sizes(batches: list[Any]) -> tuple[int, int]:
    """The least and the most that a queue may reckon these to take."""
    size = sum(map(approximate_size, batches))
    return size + _LEAST_OVERHEAD * len(batches), size + _MOST_OVERHEAD * len(batches)
