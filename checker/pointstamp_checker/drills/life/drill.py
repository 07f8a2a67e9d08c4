"""Whatever befalls a job, its sinks get what they would have got without that."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random
from typing import ClassVar

from pointstamp.errors import CheckpointError, FencedError, PointstampError
from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS
from pointstamp_checker.drills.disks import damaged, replaced
from pointstamp_checker.drills.life import mistakes
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.drills.life.sinks import SINK_KINDS
from pointstamp_checker.drills.life.sources import INPUT_KINDS, Script
from pointstamp_checker.drills.life.world import World
from pointstamp_checker.history import Published

WORKER_COUNTS = (1, 2, 3, 4)
# A commit and its publication have up to about this many disk operations.
_OPERATIONS = 30


class LifeDrill(World):
    events_of_life: ClassVar[dict[str, float]] = {
        "lose_worker": 2,
        "restart": 2,
        "rescale": 4,
        "move_keys": 4,
        "take_over": 1.5,
        "damage": 0.5,
        "mistake": 1.5,
    }
    operations: ClassVar = {"launch": 0, "work": 0, "checkpoint": 0, "log": 0, **events_of_life}
    cost = 12
    must_move: ClassVar = False
    """Whether it is a violation if a move to other workers is refused."""
    worker_counts: ClassVar[tuple[int, ...]] = WORKER_COUNTS
    at_least_once: ClassVar = 0.35
    """The share of jobs that do without exactly-once output."""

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
        self.sink_kind = random.choice(SINK_KINDS)
        at_least_once = random.random() < self.at_least_once
        self.tell(f"its sinks are {self.sink_kind}{', at least once' * at_least_once}")
        sources: dict[str, Script] = {}
        sent: dict[str, Script] = {}
        for name, stage in self.program.plan.inputs.items():
            # The workers never read an ordered input.
            kind = random.randrange(len(INPUT_KINDS) - stage.ordered)
            self.tell(f"input {name!r} is {INPUT_KINDS[kind]}")
            (sources if kind else sent)[name] = Script(self.program, name, parallel=kind == 2)
        options = self.options(random, at_least_once=at_least_once)
        workers = random.choice([self.program.workers, *self.worker_counts[:3]])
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
        workers = random.choice([each for each in self.worker_counts if each != command.workers])
        try:
            self.start_process(replace(command, workers=workers, options=self.options(random)))
        except CheckpointError as error:
            self._judge_refusal(error, f"from {saved} to {workers} workers", f"--workers {saved}")
            self.start_process(replace(command, workers=saved))

    def move_keys(self, random: Random) -> None:
        """The workers halt at a checkpoint, and go on under another map. It may crash meanwhile."""
        job = self.job
        key_map = _other_map(job.coordinator.key_map, random)
        job.workers.horizons = [horizon + 1 for horizon in job.workers.horizons]
        if random.random() < 0.5:
            job.workers.pile_up(random)
        job.workers.take_in(random)
        self._commit(job, random, is_last=True, halt=True)
        self._publish()
        self.tell(f"its key groups are to be {key_map}")
        try:
            cores = job.try_keys(key_map)
        except CheckpointError as error:
            self._judge_refusal(error, "cannot move")
            job.go_on()
            return
        job.coordinator.commit_keys(key_map)
        if random.random() < 0.2:
            self.tell("the new map has committed, and no worker has adopted it")
            random.choice([self.restart, self.lose_worker])(random)
        else:
            job.adopt(cores)
        self.require_equal(self.job.coordinator.key_map, key_map, "key map")

    def _judge_refusal(self, error: PointstampError, *causes: str) -> None:
        self.tell(f"that is refused: {error}")
        self.require(not self.must_move, "immovable", "Its state is all keyed, and must move.")
        self.require_named(error, *causes)
        is_named = any(f"operator {name!r}" in str(error) for name in self.job.command.plan.stages)
        self.require(is_named, "unnamed cause", "That names no operator.")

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
        if name in job.coordinator.manifest.carried:
            return  # The drill of the store damages manifests.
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

    # Zombies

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


class MovingLifeDrill(LifeDrill):
    must_move: ClassVar = True


def _other_map(key_map: KeyMap, random: Random) -> KeyMap:
    """Now and then one worker gets everything, and so the others have no keys."""
    for _ in range(random.choice([1, 2, 4])):
        first, last = sorted(random.choices(range(KEY_GROUPS), k=2))
        groups = (0, KEY_GROUPS - 1) if random.random() < 0.15 else (first, last)
        key_map = key_map.move(*groups, to=random.randrange(key_map.workers))
    return key_map


@contextmanager
def _as_zombie(job: Job) -> Iterator[None]:
    """A newer run overtakes its files, which looks like all sorts of harm. So it asks why."""
    job.watch, job.watch_input = (lambda worker, effect: None), (lambda name, feedings: None)
    try:
        yield
    except CheckpointError:
        job.coordinator.ledger.check_fence()
        raise
