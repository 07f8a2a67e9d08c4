"""A job with checkpoints: workers, a supervisor and a disk, any of which may fail at any step."""

import errno
import os
from collections.abc import Sequence

from pointstamp import CheckpointError, PointstampError
from pointstamp_checker.history import Event, Released, Resumed
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import Ask, DiskFault, Move
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.cluster import SimulatedCluster
from pointstamp_checker.systems.disk import Struck
from pointstamp_checker.systems.observed import ObservedRecoverableCore, Status
from pointstamp_checker.systems.policy import PolicySystem
from pointstamp_checker.systems.supervision import Supervision
from pointstamp_spec.actions import SUPERVISOR, Commit, Crash, Pause, Publish, Recover
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE


class RecoveringSystem:
    """Disturbances are never listed as enabled, and may always be taken."""

    def __init__(self, program: Program, setting: Setting) -> None:
        self._setting = setting
        self._workers = range(program.workers)
        self._supervision = Supervision(program, setting)
        self._events: list[Event] = []
        self._restored: dict[int, ObservedRecoverableCore] = {}
        self._running: SimulatedCluster | PolicySystem | None = None

    def start(self) -> list[Event]:
        for worker in self._workers:
            self._recover(worker)
        self._supervision.publish()
        return [event for event in self._take_events() if not isinstance(event, Resumed | Released)]

    def enabled(self) -> Sequence[Move]:
        if self._running is None:
            return [Recover(worker) for worker in self._workers if worker not in self._restored]
        moves = [move for move in self._running.enabled() if not isinstance(move, Pause)]
        return [*moves, *self._supervision.enabled()]

    def take(self, move: Move) -> list[Event]:
        try:
            self._take(move)
        except Struck:
            self._crash(SUPERVISOR)
        except PointstampError as error:
            if self._supervision.disk.struck and os.strerror(errno.ENOSPC) in str(error):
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
            self._supervision.disk.arm(move)
        elif isinstance(move, Crash):
            self._crash(move.worker)
        elif isinstance(move, Recover):
            self._recover(move.worker)
        elif self._running is not None:
            self._take_while_running(move, self._running)
        if self._running is not None and all(core.is_done for core in self._restored.values()):
            self._supervision.note_all_done()

    def _take_while_running(self, move: Move, running: SimulatedCluster | PolicySystem) -> None:
        if isinstance(move, Ask):
            self._supervision.ask()
        elif isinstance(move, Commit):
            self._supervision.commit()
        elif isinstance(move, Publish):
            self._supervision.publish()
        else:
            if isinstance(move, Pause):
                self._supervision.note_pause(move.worker)
            self._events += running.take(move)

    def _crash(self, victim: int) -> None:
        # The step may have been cut short after its callback, whose events must not be lost.
        self._events += [event for core in self._restored.values() for event in core.take_events()]
        self._supervision.crash(victim)
        self._restored, self._running = {}, None

    def _recover(self, worker: int) -> None:
        """The supervisor recovers with the first worker, and lets them all go with the last."""
        supervision = self._supervision
        if not self._restored:
            supervision.resume()
            self._events += supervision.take_events()
        self._restored[worker] = supervision.restore(worker)
        if len(self._restored) < len(self._workers):
            return

        cores = [self._restored[index] for index in self._workers]
        counts = supervision.admit(core.holdings() for core in cores)
        for core in cores:
            for effect in core.begin(counts):
                supervision.hear(core.worker, effect)
            self._events += core.take_events()
        program, budget = supervision.remaining_program(), self._setting.budget
        if budget is None:
            self._running = SimulatedCluster(program, cores, supervision.hear)
        else:
            self._running = PolicySystem(program, budget, cores, supervision.hear)
        self._events += self._running.start()

    def _take_events(self) -> list[Event]:
        events, self._events = self._events + self._supervision.take_events(), []
        return events
