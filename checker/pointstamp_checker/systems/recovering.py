"""A job with checkpoints: workers, a supervisor and a disk, any of which may fail at any step."""

import errno
import os
from collections.abc import Sequence

from pointstamp import CheckpointError, PointstampError
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.resuming import recover
from pointstamp_checker.history import Committed, Crashed, Event, Resumed
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import Ask, DiskFault, Move
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.cluster import SimulatedCluster
from pointstamp_checker.systems.disk import SimulatedDisk, Struck
from pointstamp_checker.systems.observed import ObservedRecoverableCore, Status
from pointstamp_checker.systems.policy import PolicySystem
from pointstamp_checker.systems.supervisor import SimulatedSupervisor, read_outputs
from pointstamp_spec.actions import SUPERVISOR, Commit, Crash, Pause, Publish, Recover
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE

# Small enough that a short run writes ahead and compacts.
_LOG_LIMITS = LogLimits(object_bytes=400, checkpoints=2)


class RecoveringSystem:
    """Disturbances are never listed as enabled, and may always be taken."""

    def __init__(self, program: Program, setting: Setting) -> None:
        self._program = program
        self._setting = setting
        self._workers = range(program.workers)
        self._disk = SimulatedDisk()
        self._commits = 0
        self._events: list[Event] = []
        self._supervisor: SimulatedSupervisor | None = None
        self._asked: set[int] = set()
        """The workers that have been asked to pause, and have yet to hear it."""
        self._lose_workers()

    def start(self) -> list[Event]:
        for worker in self._workers:
            self._recover(worker)
        assert self._supervisor is not None
        self._supervisor.coordinator.publish()
        return [event for event in self._take_events() if not isinstance(event, Resumed)]

    def enabled(self) -> Sequence[Move]:
        if self._running is None or self._supervisor is None:
            return [Recover(worker) for worker in self._workers if worker not in self._restored]
        coordinator = self._supervisor.coordinator
        moves: list[Move] = [m for m in self._running.enabled() if not isinstance(m, Pause)]
        moves += map(Pause, sorted(self._asked))
        if coordinator.can_commit:
            moves.append(Commit())
        if coordinator.owes_output:
            moves.append(Publish())
        return moves

    def take(self, move: Move) -> list[Event]:
        try:
            self._take(move)
        except Struck:
            self._crash(SUPERVISOR)
        except PointstampError as error:
            if self._disk.struck and os.strerror(errno.ENOSPC) in str(error):
                self._crash(SUPERVISOR)
            elif isinstance(error, CheckpointError):
                cause = f"The job cannot resume: {error}"
                raise BreachError(RECOVERY_EQUIVALENCE, "cannot resume", cause) from None
            else:
                raise
        return self._take_events()

    def status(self, worker: int) -> Status:
        return self._restored[worker].status()

    def _take(self, move: Move) -> None:
        if isinstance(move, DiskFault):
            self._disk.arm(move)
        elif isinstance(move, Crash):
            self._crash(move.worker)
        elif isinstance(move, Recover):
            self._recover(move.worker)
        elif self._running is not None and self._supervisor is not None:
            self._take_while_running(move, self._running, self._supervisor)
        if self._running is not None and self._supervisor is not None:
            # As in a real job, the last checkpoint is taken when every worker is done.
            is_done = all(core.is_done for core in self._restored.values())
            if is_done and not self._supervisor.coordinator.manifest.is_finished:
                self._ask()

    def _take_while_running(
        self, move: Move, running: SimulatedCluster | PolicySystem, supervisor: SimulatedSupervisor
    ) -> None:
        if isinstance(move, Ask):
            self._ask()
        elif isinstance(move, Commit):
            self._commits += 1
            try:
                supervisor.commit(self._commits)
            finally:
                self._events.append(Committed(self._commits, is_certain=not self._disk.struck))
            self._is_asking = False
        elif isinstance(move, Publish):
            supervisor.coordinator.publish()
            self._events += read_outputs(self._program, self._disk, are_whole=True)
        else:
            self._asked.discard(move.worker if isinstance(move, Pause) else SUPERVISOR)
            self._events += running.take(move)

    def _ask(self) -> None:
        if not self._is_asking:
            self._is_asking, self._asked = True, set(self._workers)

    def _crash(self, victim: int) -> None:
        # The step may have been cut short after its callback, whose events must not be lost.
        self._events += [event for core in self._restored.values() for event in core.take_events()]
        self._events += read_outputs(self._program, self._disk, are_whole=False)
        self._events.append(Crashed(self._disk.struck.kind if self._disk.struck else None))
        self._disk.restart()
        self._lose_workers()
        if victim == SUPERVISOR:
            self._supervisor = None

    def _lose_workers(self) -> None:
        self._restored: dict[int, ObservedRecoverableCore] = {}
        self._running: SimulatedCluster | PolicySystem | None = None
        self._is_asking = False
        self._asked = set()

    def _recover(self, worker: int) -> None:
        """The supervisor recovers with the first worker, and lets them all go with the last."""
        supervisor = self._supervisor = self._supervisor or SimulatedSupervisor(
            self._program, self._disk
        )
        if not self._restored:
            self._events.append(Resumed(supervisor.recover()))
        coordinator, plan = supervisor.coordinator, self._program.plan
        log = _LOG_LIMITS if self._setting.checkpoints == "log" else None
        core = ObservedRecoverableCore(plan, worker, len(self._workers), coordinator.manifest, log)
        recover(core, coordinator.manifest, coordinator.vault)
        core.take_events()  # Those of a replayed log have happened before.
        self._restored[worker] = core
        if len(self._restored) < len(self._workers):
            return

        cores = [self._restored[index] for index in self._workers]
        counts = coordinator.admit(core.holdings() for core in cores)
        for core in cores:
            for effect in core.begin(counts):
                supervisor.hear(core.worker, effect)
            self._events += core.take_events()
        program, budget = supervisor.remaining_program(), self._setting.budget
        if budget is None:
            self._running = SimulatedCluster(program, cores, supervisor.hear)
        else:
            self._running = PolicySystem(program, budget, cores, supervisor.hear)
        self._events += self._running.start()

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events
