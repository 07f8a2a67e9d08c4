"""All of a job with checkpoints but its workers: the disk, the supervisor, and what it asks."""

from collections.abc import Iterable

from pointstamp.progress.stamps import Changes
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.resuming import recover
from pointstamp.worker.effects import Effect
from pointstamp_checker.history import Committed, Crashed, Event, Resumed
from pointstamp_checker.schedule import Setting
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_checker.systems.observed import ObservedRecoverableCore
from pointstamp_checker.systems.supervisor import SimulatedSupervisor, read_outputs
from pointstamp_spec.actions import SUPERVISOR, Action, Commit, Pause, Publish
from pointstamp_spec.program import Program

# Small enough that a short run writes ahead and compacts.
_LOG_LIMITS = LogLimits(object_bytes=400, checkpoints=2)


class Supervision:
    def __init__(self, program: Program, setting: Setting) -> None:
        self.disk = SimulatedDisk()
        self._program = program
        self._log = _LOG_LIMITS if setting.checkpoints == "log" else None
        self._process: SimulatedSupervisor | None = None
        self._commits = 0
        self._events: list[Event] = []
        self._is_asking = False
        self._asked: set[int] = set()
        """The workers that have been asked to pause, and have yet to hear it."""

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    # While the workers run

    def enabled(self) -> list[Action]:
        actions: list[Action] = [Pause(worker) for worker in sorted(self._asked)]
        if self._supervisor.coordinator.can_commit:
            actions.append(Commit())
        if self._supervisor.coordinator.owes_output:
            actions.append(Publish())
        return actions

    def hear(self, worker: int, effect: Effect) -> None:
        self._supervisor.hear(worker, effect)

    def ask(self) -> None:
        if not self._is_asking:
            self._is_asking, self._asked = True, set(range(self._program.workers))

    def note_all_done(self) -> None:
        """As in a real job, the last checkpoint is taken when every worker is done."""
        if not self._supervisor.coordinator.manifest.is_finished:
            self.ask()

    def note_pause(self, worker: int) -> None:
        self._asked.discard(worker)

    def commit(self) -> None:
        self._commits += 1
        try:
            self._supervisor.commit(self._commits)
        finally:
            self._events.append(Committed(self._commits, is_certain=not self.disk.struck))
        self._is_asking = False

    def publish(self) -> None:
        self._supervisor.coordinator.publish()
        self._events += read_outputs(self._program, self.disk, are_whole=True)

    # A crash, and the steps of recovery in their order

    def crash(self, victim: int) -> None:
        self._events += read_outputs(self._program, self.disk, are_whole=False)
        self._events.append(Crashed(self.disk.struck.kind if self.disk.struck else None))
        self.disk.restart()
        self._is_asking, self._asked = False, set()
        if victim == SUPERVISOR:
            self._process = None

    def resume(self) -> None:
        self._process = self._process or SimulatedSupervisor(self._program, self.disk)
        self._events.append(Resumed(self._process.recover()))

    def restore(self, worker: int) -> ObservedRecoverableCore:
        plan, workers = self._program.plan, self._program.workers
        coordinator = self._supervisor.coordinator
        core = ObservedRecoverableCore(plan, worker, workers, coordinator.manifest, self._log)
        recover(core, coordinator.manifest, coordinator.vault)
        core.take_events()  # Those of a replayed log have happened before.
        return core

    def admit(self, holdings: Iterable[Changes]) -> Changes:
        return self._supervisor.coordinator.admit(holdings)

    def remaining_program(self) -> Program:
        return self._supervisor.remaining_program()

    @property
    def _supervisor(self) -> SimulatedSupervisor:
        assert self._process is not None
        return self._process
