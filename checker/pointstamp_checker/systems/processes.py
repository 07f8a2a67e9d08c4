"""Real worker processes, which exchange their envelopes over real sockets."""

import pickle
from collections.abc import Iterable
from typing import Self

from pointstamp import FlowError
from pointstamp.runtime import cluster
from pointstamp.runtime.shipping import ship
from pointstamp_checker.history import Event
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import Move
from pointstamp_checker.systems.observed import Status
from pointstamp_checker.systems.puppet import Reply, run_puppet
from pointstamp_spec.actions import Action, Start
from pointstamp_spec.program import Program
from pointstamp_spec.properties import TERMINATION


class ProcessPool:
    """Keeps the processes from one run to the next, since starting them takes far longer."""

    def __init__(self, mutant: str | None) -> None:
        self._mutant = mutant
        self._processes: cluster.Cluster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def cluster(self, program: Program) -> "ProcessCluster":
        try:
            shipped = ship(program)
        except Exception as error:
            raise FlowError(f"the flow cannot be sent to the workers: {error}") from None
        links = self._processes.links if self._processes else []
        if len(links) != program.workers or any(link.is_closed for link in links):
            self._close()
        if self._processes is None:
            self._processes = cluster.Cluster(run_puppet, program.workers)
        return ProcessCluster(self._processes, program, shipped, self._mutant)

    def _close(self) -> None:
        if self._processes is not None:
            self._processes.close()
            self._processes = None


class ProcessCluster:
    """A step is over when the envelopes that it sent have reached their workers' queues."""

    def __init__(
        self, processes: cluster.Cluster, program: Program, shipped: bytes, mutant: str | None
    ) -> None:
        self._processes = processes
        self._program = program
        self._load = ("load", mutant), shipped
        self._latest: dict[int, Reply] = {}

    def start(self) -> list[Event]:
        workers = range(self._program.workers)
        for link in self._processes.links:
            link.send(*self._load)
        self._replies(workers)
        stages = [stage.name for stage in self._program.plan.stages.values() if stage.starts]
        starts = [Start(worker, stage) for worker in workers for stage in stages]
        return [event for action in starts for event in self.take(action)]

    def enabled(self) -> list[Action]:
        return [action for reply in self._latest.values() for action in reply.enabled]

    def take(self, move: Move) -> list[Event]:
        self._processes.links[move.worker].send(("take", move))
        (reply,) = self._replies([move.worker])
        for receiver, count in reply.posted.items():
            self._processes.links[receiver].send(("accept", move.worker, count))
        self._replies(reply.posted)
        return reply.events

    def status(self, worker: int) -> Status:
        return self._latest[worker].status

    def _replies(self, workers: Iterable[int]) -> list[Reply]:
        # All are read before any failure is raised, so that none is left for the next run.
        answers = {worker: self._answer(worker) for worker in workers}
        replies = []
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise answer
            self._latest[worker] = answer
            replies.append(answer)
        return replies

    def _answer(self, worker: int) -> Reply | Exception:
        frames = self._processes.links[worker].receive()
        if not frames:
            ending = self._processes.describe_end(worker)
            return BreachError(TERMINATION, "worker died", f"The run failed: {ending}.")
        answer: Reply | Exception = pickle.loads(frames[0][1])
        return answer
