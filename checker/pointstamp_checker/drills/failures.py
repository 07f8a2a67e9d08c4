"""Users' code fails while it is saved or restored. The job must say whose it is, and why."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, ClassVar

import pointstamp as ps
from pointstamp.io.sink import Sink
from pointstamp.recovery.options import RecoveryOptions
from pointstamp_checker.drills.disks import FOLDER, Access
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.drills.life.sinks import Destination
from pointstamp_checker.drills.life.sources import Script
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.plan import Plan
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE

_NAME = "brittle"
_CAUSE = "ZeroDivisionError"


def _fail(*arguments: object) -> Any:
    return 1 / 0


class _Unreadable:
    """It can be pickled, but not read back, like an instance of a class that has been removed."""

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[()]]:
        return _fail, ()


class _Brittle(ps.Vertex):
    """Once it has had a record, it holds what `make` makes."""

    def __init__(self, make: Callable[[], Any] = int) -> None:
        self.make = make

    def on_recv(self, port: int, record: Any, time: ps.Time) -> None:
        self.made = self.make()
        self.send_by(0, record, time)


def brittle() -> ps.Dataflow:
    flow = ps.Dataflow()
    flow.input("numbers", sample=[[1, 2], [3]]).apply(_Brittle, name=_NAME).output("out")
    return flow


def _with(method: str, function: Callable[..., Any]) -> type[_Brittle]:
    return type("Edited", (_Brittle,), {method: function})


def _makes_nothing(vertex: _Brittle) -> None:
    pass


class FailureDrill(Drill):
    judges = RECOVERY_EQUIVALENCE
    operations: ClassVar = {"saving": 2, "restoring": 3, "source": 2, "sink": 2}
    length = 6
    cost = 15

    def saving(self, random: Random) -> None:
        lock = threading.Lock
        cases: list[tuple[Callable[[], Any], list[str]]] = [
            (_with("checkpoint", _fail), ["checkpoint() of", _CAUSE]),
            (_with("checkpoint", lambda vertex: [lock()]), ["some of its state", "lock"]),
            (_with("checkpoint", lambda vertex: {"k": lock()}), ["some of its state", "lock"]),
            (partial(_Brittle, lambda: lock()), ["attribute 'made'", "checkpoint()"]),
        ]
        vertex, causes = random.choice(cases)
        self.tell(f"a vertex cannot be saved ({causes[0]})")
        with self.refused(ps.JobError, repr(_NAME), *causes):
            self._run(SimulatedDisk(), random, vertex)

    def restoring(self, random: Random) -> None:
        plain = partial(_Brittle, lambda: 0)
        cases: list[tuple[Callable[[], Any], Callable[[], Any], list[str]]] = [
            (_Brittle, _with("restore", _fail), ["restore() of", _CAUSE]),
            (_Brittle, _with("on_recv", _fail), ["replaying its log", _CAUSE]),
            (partial(_Brittle, _Unreadable), _Brittle, ["cannot be read back", _CAUSE]),
            (plain, _with("__init__", _makes_nothing), ["no longer makes its 'make'"]),
        ]
        before, after, causes = random.choice(cases)
        self.tell(f"a vertex cannot be restored ({causes[0]})")
        self._run(disk := SimulatedDisk(), random, before, logs="log" in causes[0])
        with self.refused(ps.PointstampError, repr(_NAME), *causes):
            self._job(disk, after).begin_run()

    def source(self, random: Random) -> None:
        source = Script(self.program, "numbers", parallel=True)
        disk, cause = SimulatedDisk(), "the source of input 'numbers'"
        if random.random() < 0.5:
            self.tell("a source fails to resume")
            self._run(disk, random, source=source)
            vars(source)["resume"] = _fail
        else:
            self.tell("a bookmark cannot be read back")
            source.parallel, cause = False, "the position of input 'numbers'"
            vars(source)["read"] = lambda context: iter([ps.Bookmark(_Unreadable())])
            self._run(disk, random, source=source)
        with self.refused(ps.PointstampError, cause, _CAUSE):
            self._job(disk, source=source).begin_run()

    def sink(self, random: Random) -> None:
        sink, disk = Destination().sink("transactional"), SimulatedDisk()
        method, behaviour, cause = random.choice(
            [
                *((name, _fail, _CAUSE) for name in ("open", "write", "complete", "commit")),
                ("prepare", lambda is_last: threading.Lock(), "cannot be pickled: cannot pickle"),
                ("prepare", lambda is_last: (_Unreadable(), [], is_last), "cannot be read back"),
            ]
        )
        self.tell(f"a sink's {method} goes wrong")
        vars(sink)[method] = behaviour
        with self.refused(ps.PointstampError, "output 'out'", cause):
            self._run(disk, random, sink=sink)
            self._job(disk, sink=sink).begin_run()

    def _job(
        self,
        disk: SimulatedDisk,
        vertex: Callable[[], Any] = _Brittle,
        logs: bool = False,
        source: Script | None = None,
        sink: Sink | None = None,
    ) -> Job:
        plan = self.program.plan
        plan = Plan({**plan.stages, _NAME: replace(plan.stages[_NAME], factory=vertex)}, plan.edges)
        options = RecoveryOptions(FOLDER, checkpoint_mode="log" if logs else "snapshot")
        sources = {"numbers": source or Script(self.program, "numbers", parallel=False)}
        sinks = {"out": sink or Destination().sink("plain")}
        return Job(Command(plan, 1, options, sources, {}), sinks, Access(disk))

    def _run(self, disk: SimulatedDisk, random: Random, *parts: Any, **more: Any) -> None:
        """Take a checkpoint before any record, and another after the last."""
        job = self._job(disk, *parts, **more)
        job.begin_run()
        job.workers.horizons = [math.inf]
        for now in range(2):
            job.ask(is_last=False)
            while job.step(random):
                pass
            job.commit(now)
            job.coordinator.publish()
