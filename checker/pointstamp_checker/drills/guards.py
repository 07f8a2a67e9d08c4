"""Vertices that try whatever they like. What the rules allow happens, and the rest is refused."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, ClassVar

import pyarrow as pa

import pointstamp as ps
from pointstamp.batches import as_rows
from pointstamp.worker.core import WorkerCore
from pointstamp_checker.drills.drill import Drill
from pointstamp_spec.actions import Flush, Notify, Receive, Start
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding
from pointstamp_spec.properties import CONFORMANCE
from pointstamp_spec.time import Time, earliest

_NAME = "reckless"
_PORTS = 2
_COLUMNS = pa.record_batch({"n": [7]})

_Deed = Callable[[ps.Vertex], None]


class _Reckless(ps.Vertex):
    """Asks for the earliest time with some capabilities, and does its deed when notified."""

    def __init__(self, held: list[Time | None], deed: _Deed) -> None:
        self.held, self.deed = held, deed

    def on_start(self, time: Time) -> None:
        for capability in self.held:
            self.notify_at(time, capability)

    def on_notify(self, time: Time) -> None:
        self.deed(self)


class _WantsColumns(ps.Vertex):
    wants_arrow = True


def reckless() -> ps.Dataflow:
    def body(numbers: ps.Stream[Any]) -> tuple[ps.Stream[Any], ps.Stream[Any]]:
        streams: tuple[ps.Stream[Any], ps.Stream[Any]] = numbers.apply(
            partial(_Reckless, [], print), outputs=_PORTS, name=_NAME
        )
        return streams

    flow = ps.Dataflow()
    flow.input("numbers").iterate(body).output("out")
    return flow


class GuardDrill(Drill):
    judges = CONFORMANCE
    operations: ClassVar = {"send": 3, "request": 3, "garble": 2, "fail": 1, "misdeclare": 1}

    def send(self, random: Random) -> None:
        held, time = _capabilities(random), _time(random)
        port = random.choice([0, 1, 1, 1, _PORTS, -1])
        method, records = random.choice(
            [("send_by", (7,)), ("send_batch", [(7,)]), ("send_batch", _COLUMNS)]
        )
        self.tell(f"a callback that holds {_listed(held)} calls {method} on port {port} at {time}")
        attempt = partial(self._run, held, lambda v: getattr(v, method)(port, records, time))
        if port not in range(_PORTS):
            with self.refused(ps.JobError, _NAME, f"port {port}", f"outputs={_PORTS}"):
                attempt()
        elif not _covers(held, time):
            with self.refused(ps.JobError, _NAME, f"send at time {time}", *_named(held)):
                attempt()
        else:
            queued = [(Time(*at), as_rows(batch)) for _, (at, batch) in attempt().messages.items()]
            arrival = Time(time.epoch) if port else time.next_round()
            self.require_equal(queued, [(arrival, [(7,)])], "messages")

    def request(self, random: Random) -> None:
        held, time = _capabilities(random), _time(random)
        capability = random.choice([time, None, _time(random)])
        self.tell(f"a callback that holds {_listed(held)} asks for {time}, to hold {capability}")
        attempt = partial(self._run, held, lambda vertex: vertex.notify_at(time, capability))
        if capability is not None and not _covers(held, capability):
            causes = f"notification at time {capability}", *_named(held)
            with self.refused(ps.JobError, _NAME, *causes):
                attempt()
        elif capability is not None and not time <= capability:
            with self.refused(ps.JobError, _NAME, time, capability):
                attempt()
        else:
            core = attempt()
            core.take(Flush(0))
            frontier = frozenset([] if capability is None else [Time(capability.epoch)])
            self.require_equal(core.frontier("output(out)", 0), frontier, "frontier downstream")
            self.require(not core.is_done, "lost request", "The worker is done, unnotified.")

    def garble(self, random: Random) -> None:
        start = earliest(1)
        time, cause = random.choice(
            [
                (Time(1), "0 loop counters"),
                (Time(1, (0, 0)), "2 loop counters"),
                ((1, (0,)), "not a Time"),
                (1, "not a Time"),
            ]
        )
        deeds: list[tuple[str, tuple[Any, ...], str]] = [
            ("send_by", (0, 7, time), cause),
            ("notify_at", (time, None), cause),
            ("notify_at", (start, time), cause),
            ("send_batch", (0, (7, 8), start), "not a tuple"),
        ]
        method, arguments, cause = random.choice(deeds)
        self.tell(f"a callback calls {method}{arguments}")
        with self.refused(ps.JobError, _NAME, cause):
            self._run([start], lambda vertex: getattr(vertex, method)(*arguments))

    def fail(self, random: Random) -> None:
        if random.random() < 0.5:
            self.tell("a callback raises")
            with self.refused(ps.JobError, _NAME, "KeyError: 'absent'"):
                self._run([None], lambda vertex: vertex.context.keyed_state("table")["absent"])
            return
        self.tell("a vertex that wants columns is sent records that make none")
        core = WorkerCore(self._plan(_WantsColumns), 0, 1)
        core.offer("input(numbers)", Feeding([(1,), ("one", 2)], None))
        with self.refused(ps.JobError, _NAME, "column"):
            while not any(isinstance(action, Receive) for action in core.enabled()):
                core.take(core.enabled()[0])
            core.take(core.enabled()[0])

    def misdeclare(self, random: Random) -> None:
        callback = random.choice(["on_start", "on_recv", "on_batch", "on_notify"])
        factories: list[tuple[Callable[[], Any], str]] = [
            (type("Yields", (ps.Vertex,), {callback: _generator}), f"{callback} would never"),
            (type("Awaits", (ps.Vertex,), {callback: _coroutine}), f"{callback} would never"),
            (Counter, "Counter(), which is not a Vertex"),
            (partial(int, "no number"), "ValueError"),
        ]
        factory, cause = random.choice(factories)
        self.tell(f"a vertex is made by {factory}")
        with self.refused(ps.JobError, _NAME, cause):
            WorkerCore(self._plan(factory), 0, 1)

    def _plan(self, factory: Callable[[], Any]) -> Plan:
        plan = self.program.plan
        return Plan(
            {**plan.stages, _NAME: replace(plan.stages[_NAME], factory=factory)}, plan.edges
        )

    def _run(self, held: list[Time | None], deed: _Deed) -> WorkerCore:
        """A worker on which the deed has been done."""
        core = WorkerCore(self._plan(partial(_Reckless, held, deed)), 0, 1)
        core.offer("input(numbers)", Feeding([], None))
        core.take(Start(0, _NAME))
        while (action := core.enabled()[0]) != Notify(0, _NAME, earliest(1)):
            core.take(action)
        core.take(action)
        return core


def _time(random: Random) -> Time:
    return Time(random.randrange(3), (random.randrange(3),))


def _capabilities(random: Random) -> list[Time | None]:
    return [_time(random) for _ in range(random.choice([0, 1, 2, 2]))] or [None]


def _covers(held: list[Time | None], time: Time) -> bool:
    return any(each is not None and each <= time for each in held)


def _named(held: list[Time | None]) -> list[str]:
    return [str(each or "no capability") for each in held]


def _listed(held: list[Time | None]) -> str:
    return " and ".join(_named(held))


def _generator(*arguments: object) -> Iterator[None]:
    yield


async def _coroutine(*arguments: object) -> None:
    pass
