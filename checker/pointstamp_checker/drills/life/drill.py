"""Whatever befalls a job, its sinks get what they would have got without that."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random
from typing import Any, ClassVar

from pointstamp.errors import CheckpointError, FencedError, PointstampError
from pointstamp.recovery.options import MODES, RecoveryOptions, recovery_options
from pointstamp.recovery.outbox import Outbox
from pointstamp_checker.drills.disks import FOLDER, Access, contents, damaged, replaced
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.life import mistakes
from pointstamp_checker.drills.life.accounts import Accounts, Place
from pointstamp_checker.drills.life.delivery import Promise, check_delivery
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.drills.life.sinks import SINK_KINDS, Destination
from pointstamp_checker.drills.life.sources import INPUT_KINDS, Script
from pointstamp_checker.drills.life.workers import MOST_STEPS, without_checkpoints
from pointstamp_checker.history import Event, Published
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.program import Program
from pointstamp_spec.properties import RECOVERY_EQUIVALENCE

WORKER_COUNTS = (1, 2, 3, 4)
# A commit and its publication have up to about this many disk operations.
_OPERATIONS = 30


class LifeDrill(Drill):
    judges = RECOVERY_EQUIVALENCE
    events_of_life: ClassVar[dict[str, float]] = {
        "lose_worker": 2,
        "restart": 2,
        "rescale": 4,
        "take_over": 1.5,
        "damage": 0.5,
        "mistake": 1.5,
    }
    operations: ClassVar = {"launch": 0, "work": 0, "checkpoint": 0, "log": 0, **events_of_life}
    cost = 12
    must_move: ClassVar = False
    """Whether it is a violation if a move to another number of workers is refused."""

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

    @classmethod
    def draw(cls, random: Random) -> list[str]:
        weights = [each * random.choice([0.05, 1, 3]) for each in cls.events_of_life.values()]
        names = ["launch"]
        for event in random.choices(list(cls.events_of_life), weights, k=4):
            names += ["work", "checkpoint"] * random.choice([0, 1, 1, 1, 2])
            names += random.choice([[], ["work"], ["work", "log"], ["work", "log", "work"]])
            names.append(event)
        return names

    # Operations

    def launch(self, random: Random) -> None:
        if self._process:
            return
        self.sink_kind, at_least_once = random.choice(SINK_KINDS), random.random() < 0.35
        self.tell(f"its sinks are {self.sink_kind}{', at least once' * at_least_once}")
        sources: dict[str, Script] = {}
        sent: dict[str, Script] = {}
        for name in self.program.plan.inputs:
            kind = random.randrange(len(INPUT_KINDS))
            self.tell(f"input {name!r} is {INPUT_KINDS[kind]}")
            (sources if kind else sent)[name] = Script(self.program, name, parallel=kind == 2)
        options = self.options(random, at_least_once=at_least_once)
        workers = random.choice([self.program.workers, *WORKER_COUNTS[:3]])
        self.start_process(Command(self.program.plan, workers, options, sources, sent))

    def work(self, random: Random) -> None:
        self._work(self.job, random)
        self._check()

    def checkpoint(self, random: Random) -> None:
        """Now and then the process dies, or loses a worker, between committing and publishing."""
        self._commit(self.job, random, is_last=random.random() < 0.15)
        if random.random() < 0.15:
            self.tell("it has yet to be published")
            random.choice([self.restart, self.lose_worker])(random)
        else:
            self._publish()
            self._accounts.check_listing(self._next_time(self.job) - 1, self.files())

    def log(self, random: Random) -> None:
        self.job.log_news()
        self._durable |= {name: self._accounts.places[name] for name in self.job.command.sent}

    def lose_worker(self, random: Random) -> None:
        job = self.job
        self._allow_repeats()
        self._accounts.begin_run()
        job.begin_run()
        self._check()

    def restart(self, random: Random) -> None:
        self.start_process(replace(self.job.command, options=self.options(random)))

    def rescale(self, random: Random) -> None:
        command = self.job.command
        saved = len(self.job.coordinator.manifest.workers)
        workers = random.choice([each for each in WORKER_COUNTS if each != command.workers])
        try:
            self.start_process(replace(command, workers=workers, options=self.options(random)))
        except CheckpointError as error:
            self.tell(f"that is refused: {error}")
            self.require(not self.must_move, "immovable", "Its state is all keyed, and must move.")
            self.require_named(error, f"from {saved} to {workers} workers", f"--workers {saved}")
            is_named = any(f"operator {name!r}" in str(error) for name in command.plan.stages)
            self.require(is_named, "unnamed cause", "That names no operator.")
            self.start_process(replace(command, workers=saved))

    def take_over(self, random: Random) -> None:
        """The job is started again while it is alive. The old process wakes later, as a zombie."""
        zombie = self.job
        # Only a transactional sink can tell a repeat, so only then may the zombie be publishing.
        is_safe = self.sink_kind == "transactional" and not zombie.command.options.at_least_once
        if is_safe and random.random() < 0.7:
            self._race(zombie, random)
        else:
            self._supplant(random)
        self.tell("the zombie wakes")
        self._allow_repeats(zombie)
        with self.refused(FencedError, "newer run"), _as_zombie(zombie):
            self._work(zombie, random)
            if not zombie.coordinator.snapshots:
                self._await_snapshots(zombie, random, is_last=False)
            zombie.commit(now=0)
        self._check()

    def damage(self, random: Random) -> None:
        """One of the objects that a new process needs is damaged, and later mended."""
        job, files = self.job, self.files()
        name = random.choice(job.coordinator.manifest.objects)
        other = next(content for n, content in files.items() if n.startswith("manifest"))
        if files[name].index(b"\n") + 1 == len(files[name]):
            return
        accident, content, word = damaged(files[name], other, random)
        self.tell(f"{name.rpartition('-')[2]!r} {accident}")
        with replaced(self._disk, name, content), self.refused(CheckpointError, name, word):
            self.start_process(job.command)
        self.start_process(job.command)

    def mistake(self, random: Random) -> None:
        mistakes.make_some(self, random)

    def finish(self, random: Random) -> None:
        if self._process:
            self._end(random)
        # This is for the other monitors, which hold it to the expected outputs.
        for name, epochs in self._expected.items():
            self.events += [Published(0, name, e, tuple(each)) for e, each in epochs.items()]

    def _end(self, random: Random) -> None:
        self._run_to_end(random)
        for name, outbox in self.job.outboxes.items():
            self.require_equal(outbox.frontier, math.inf, "frontier of a finished output")
            outbox.end(succeeded=True)
            seen = self._destinations[name]
            if self.sink_kind != "subscriber":
                self.require_equal(seen.ending, "closed", "last call to a sink")
            self.require_equal(seen.is_whole, self.sink_kind == "transactional", "last commit")
        for log in self.job.keeper.logs.values():
            self.require_equal(log.size, 0, "size of a finished input's log")

        self.tell("the finished job is run again")
        before = self._calls()
        self.restart(random)
        self._run_to_end(random)
        self.require(self._calls() == before, "rerun", "The finished job published more.")

    # Processes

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
            sinks[name] = destination.sink(sink_kind or self.sink_kind)
        return Job(command, sinks, Access(self._disk))

    def start_process(self, command: Command, is_racing: bool = False) -> None:
        mode = command.options.checkpoint_mode
        self.tell(f"a process starts, on {command.workers} workers and in {mode} mode")
        earlier = self._process[0].coordinator.manifest.job if self._process else None
        self._allow_repeats()
        job = self.new_job(command)
        accounts = Accounts(job, self)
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
        self._check()

    def _supplant(self, random: Random, is_racing: bool = False) -> None:
        self.start_process(self.job.command, is_racing)
        for _ in range(random.randrange(3)):
            self._work(self.job, random)
            self._commit(self.job, random, is_last=False)
            self._publish()

    def _race(self, zombie: Job, random: Random) -> None:
        def meanwhile() -> None:
            self.tell("it stands still in the middle of a commit")
            self._supplant(random, is_racing=True)

        self._await_snapshots(zombie, random, is_last=False)
        try:
            with zombie.access.suspended(random.randrange(_OPERATIONS), meanwhile):
                zombie.commit(self._next_time(zombie))
            zombie.coordinator.publish()
        except PointstampError:
            if zombie is self.job:
                raise
        if zombie is self.job:
            self._supplant(random, is_racing=True)

    # Work and checkpoints

    def _work(self, job: Job, random: Random) -> None:
        """Input comes a little at a time, so that most events fall in the middle of the job."""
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

    def _settle(self, job: Job, random: Random) -> None:
        is_idle = any(not job.step(random) for _ in range(MOST_STEPS))
        self.require(is_idle, "endless", "The job never runs out of work.")

    def _await_snapshots(self, job: Job, random: Random, is_last: bool) -> None:
        job.ask(is_last)
        for _ in range(MOST_STEPS):
            if len(job.coordinator.snapshots) == job.command.workers:
                return
            self.require(not job.coordinator.can_commit, "hasty", "A snapshot is still missing.")
            self.require(job.step(random), "stuck", "The checkpoint is never taken.")

    def _commit(self, job: Job, random: Random, is_last: bool) -> None:
        self._await_snapshots(job, random, is_last)
        for _ in range(random.choice([0, 0, 6])):
            job.step(random)
        self.require(job.coordinator.can_commit, "stuck", "The checkpoint is never committed.")
        before = self._calls()
        job.commit(self._next_time(job))
        self.tell("a checkpoint commits")
        self._accounts.note_commit()
        self._durable = dict(self._accounts.places)
        self._settled = {name: outbox.frontier for name, outbox in job.outboxes.items()}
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


class MovingLifeDrill(LifeDrill):
    must_move: ClassVar = True


@contextmanager
def _as_zombie(job: Job) -> Iterator[None]:
    """A newer run overtakes its files, which looks like all sorts of harm. So it asks why."""
    job.watch, job.watch_input = (lambda worker, effect: None), (lambda name, feedings: None)
    try:
        yield
    except CheckpointError:
        job.coordinator.ledger.check_fence()
        raise
