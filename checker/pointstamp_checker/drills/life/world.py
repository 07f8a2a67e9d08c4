"""All that outlives a job's processes: the disk, what its sinks have had, and what they should."""

import math
from abc import ABC, abstractmethod
from random import Random
from typing import Any

from pointstamp.recovery.options import MODES, RecoveryOptions, recovery_options
from pointstamp.recovery.outbox import Outbox
from pointstamp_checker.drills.disks import FOLDER, Access, contents
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.life.accounts import Accounts, Place
from pointstamp_checker.drills.life.delivery import Promise, check_delivery
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.drills.life.sinks import Destination
from pointstamp_checker.drills.life.workers import MOST_STEPS, without_checkpoints
from pointstamp_checker.history import Event
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.actions import Action
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE


class World(Drill, ABC):
    judges = RECOVERY_EQUIVALENCE
    sink_kind: str

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._disk = SimulatedDisk()
        self._destinations: dict[str, Destination] = {}
        self.promises: dict[str, Promise] = {}
        self._process: tuple[Job, Accounts] | None = None
        self._durable: dict[str, Place] = {}
        """Where each logged input was when it was last saved."""
        self._settled: dict[str, float] = {}
        """Each output's frontier at the last checkpoint."""

    def start(self) -> list[Event]:
        self._expected, self._length = without_checkpoints(self.program)
        scripts = self.program.scripts.values()
        self._epochs = 1 + max(then or 0 for script in scripts for _, then in script)
        self._horizon = 0.8
        return []

    # Processes

    @abstractmethod
    def launch(self, random: Random) -> None:
        """Choose the kinds of input and sink, and start the first process, if there is none."""

    @property
    def job(self) -> Job:
        self.launch(Random(0))
        assert self._process is not None
        return self._process[0]

    @property
    def _accounts(self) -> Accounts:
        assert self._process is not None
        return self._process[1]

    def options(self, random: Random, **given: Any) -> RecoveryOptions:
        """Those of the next process, which is free to change its mode."""
        arguments: Any = {"checkpoint_dir": FOLDER, "checkpoint_mode": random.choice(MODES)}
        for name in ("at_least_once", "drop_unmatched_state") if self._process else ():
            arguments[name] = getattr(self.job.command.options, name)
        options = recovery_options(arguments | given)
        assert options is not None
        return options

    def new_job(self, command: Command, sink_kind: str | None = None) -> Job:
        sinks = {}
        for name, stage in command.plan.outputs.items():
            expected = None if stage.order_dependent else self._expected.get(name)
            self.promises.setdefault(name, Promise(name, expected))
            destination = self._destinations.setdefault(name, Destination())
            destination.vetted = None
            sinks[name] = destination.sink(sink_kind or self.sink_kind)
            # These jobs' manifests carry their small objects.
            sinks[name]._is_urgent = command.workers % 2 == 1
        return Job(command, sinks, Access(self._disk))

    def start_process(
        self, command: Command, is_racing: bool = False, is_vetted: bool = True
    ) -> None:
        mode = command.options.checkpoint_mode
        self.tell(f"a process starts, on {command.workers} workers and in {mode} mode")
        earlier = self._process[0].coordinator.manifest.job if self._process else None
        self._allow_repeats()
        job = self.new_job(command)
        accounts = Accounts(job, self)
        if is_vetted:
            job.vet()
        vetted = {name: self._destinations[name].vetted for name in job.outboxes}
        job.begin_run()
        self._process = job, accounts
        accounts.places = {name: Place.of(log) for name, log in job.keeper.logs.items()}
        if not is_racing:
            durable = {name: self._durable.get(name, Place()) for name in accounts.places}
            self.require_equal(accounts.places, durable, "places from which the inputs go on")
        self._durable = dict(accounts.places)
        for name in job.outboxes if self.sink_kind != "subscriber" else ():
            context = self._destinations[name].context
            assert context is not None
            identity = earlier or job.coordinator.manifest.job
            is_exact = self.sink_kind == "transactional" and not command.options.at_least_once
            found = context.output, context.job, bool(context.exactly_once)
            self.require_equal(found, (name, identity, is_exact), "context of a sink")
            self.require_equal(
                vetted[name] or context, context, "context in which a sink is vetted"
            )
        self._check()

    # Work and checkpoints

    def _work(self, job: Job, random: Random) -> None:
        """Input comes a little at a time, so that most events fall in the middle of the job."""
        if random.random() < 0.35:
            self._wait_for_straggler(job, random)
            return
        if random.random() < 0.7:
            job.workers.horizons = [self._horizon - 1] * len(job.cores)
            self._settle(job, random)
        job.workers.horizons = [self._horizon + random.choice([-1, 0, 0, 1, 3]) for _ in job.cores]
        self._horizon += random.random() * self._epochs / 5
        steps = random.randrange(1, self._length // random.choice([1, 3, 6]) + 2)
        self.tell(f"it gets input as far as epoch {int(max(job.workers.horizons))}")
        for _ in range(steps):
            job.step(random)
        if random.random() < 0.6:
            job.workers.pile_up(random)

    def _wait_for_straggler(self, job: Job, random: Random) -> None:
        """One worker's input lags, so the others are left with requests and with held output."""
        job.workers.horizons = [self._horizon + 1] * len(job.cores)
        job.workers.horizons[random.randrange(len(job.cores))] = self._horizon - 2
        self._horizon += random.random() * self._epochs / 5
        self.tell("it does all that it can while one worker's input lags")
        self._settle(job, random)

    def _withhold(self, kind: type[Action], random: Random) -> None:
        job = self.job
        job.workers.horizons = [self._horizon] * len(job.cores)
        self._horizon += 1
        self.tell(f"it does all that it can, but one worker takes no {kind.__name__.lower()} step")
        job.workers.withhold(kind, random.randrange(len(job.cores)), random)
        self._check()

    def _settle(self, job: Job, random: Random) -> None:
        is_idle = any(not job.step(random) for _ in range(MOST_STEPS))
        self.require(is_idle, "endless", "The job never runs out of work.")

    def _await_snapshots(self, job: Job, random: Random, is_last: bool, halt: bool = False) -> None:
        job.ask(is_last, halt)
        for _ in range(MOST_STEPS):
            if len(job.coordinator.snapshots) == job.command.workers:
                return
            self.require(not job.coordinator.can_commit, "hasty", "A snapshot is still missing.")
            self.require(job.step(random), "stuck", "The checkpoint is never taken.")

    def _commit(self, job: Job, random: Random, is_last: bool, halt: bool = False) -> None:
        self._await_snapshots(job, random, is_last, halt)
        for _ in range(random.choice([0, 0, 6])):
            job.step(random)
        self.require(job.coordinator.can_commit, "stuck", "The checkpoint is never committed.")
        before = self._calls()
        job.commit(self._next_time(job))
        self.tell("a checkpoint commits")
        self._accounts.note_commit()
        self._durable = dict(self._accounts.places)
        frontiers = {name: outbox.part.frontier for name, outbox in job.outboxes.items()}
        self._settled = {name: math.inf if at is None else at for name, at in frontiers.items()}
        if not job.command.options.at_least_once:
            self.require(self._calls() == before, "early", "A sink was called before publication.")
        if is_last:
            logs = [name for part in job.coordinator.manifest.workers for name in part.log]
            self.require_equal(logs, [], "log of a job that was stopped")

    def _publish(self) -> None:
        outboxes = self.job.outboxes
        before = {name: self._count(name) - outbox.records for name, outbox in outboxes.items()}
        self.job.coordinator.publish()
        after = {name: self._count(name) - outbox.records for name, outbox in outboxes.items()}
        self.require_equal(after, before, "count of the published records")
        self._check()

    def _run_to_end(self, random: Random) -> None:
        job = self.job
        job.workers.horizons = [math.inf] * len(job.cores)
        self._settle(job, random)
        is_done = all(core.is_done for core in job.cores)
        self.require(is_done, "stuck", "The resumed job does not end.")
        self._commit(job, random, is_last=True)
        self._publish()
        self.require(job.coordinator.manifest.is_finished, "unfinished", "Its end is not noted.")

    def _next_time(self, job: Job) -> float:
        return (job.coordinator.manifest.taken_at or 0) + 1

    # The oracle

    def files(self) -> dict[str, bytes]:
        return contents(self._disk)

    def _calls(self) -> int:
        return sum(len(destination.calls) for destination in self._destinations.values())

    def _count(self, output: str) -> int:
        return sum(len(records or ()) for _, records in self._destinations[output].calls)

    def _allow_repeats(self, zombie: Job | None = None) -> None:
        """At least once, a run may repeat what came after the checkpoint from which it begins."""
        if self._process and self.job.command.options.at_least_once:
            for name, promise in self.promises.items():
                first = 0 if zombie else min(promise.repeats_from, self._settled.get(name, 0))
                self.promises[name] = promise._replace(repeats_from=first)

    def _check(self) -> None:
        self._accounts.check_outboxes()
        for name, outbox in self.job.outboxes.items():
            seen = self._destinations[name]
            check_delivery(self, self.promises[name], seen, outbox.frontier)
            if isinstance(outbox, Outbox) and seen.is_whole:
                self.require_equal(outbox.frontier, math.inf, "frontier of a whole output")
