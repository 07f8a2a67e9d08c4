"""Real `kill -9`s at random moments: python -m tests.recovery.kills --kills 500 --seed 1

Each job is killed again and again until it ends, while a reader tails its output. The seed fixes
the inputs and the choices, but not where the system's scheduler lets a kill land.
"""

import argparse
import itertools
import random
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from tests.recovery.kill_workloads import generate
from tests.recovery.processes import Process, is_alive, is_mid_run, newest, until

KINDS = WORKER, SUPERVISOR, EVERYTHING = "one worker", "the supervisor", "all at once"


@dataclass
class Kill:
    """One that hit a live process."""

    kind: str
    run: int
    """The newest run at the time."""
    is_early: bool
    """Whether that came before the first checkpoint since the last start or restart."""
    resumed_mid_run: bool | None = None
    """None until the next run has been seen."""


@dataclass
class Tally:
    kills: list = field(default_factory=list)
    jobs: list = field(default_factory=list)
    """The flow of each that ended with the right output."""
    rescalings: list = field(default_factory=list)

    @property
    def mid_run(self):
        return sum(bool(kill.resumed_mid_run) for kill in self.kills)

    def __str__(self):
        lines = [f"{'killed':<16}{'kills':>6}{'resumed from mid-run state':>28}"]
        rows = {kind: [kill for kill in self.kills if kill.kind == kind] for kind in KINDS}
        for kind, kills in (rows | {"total": self.kills}).items():
            lines.append(f"{kind:<16}{len(kills):>6}{Tally(kills).mid_run:>28}")
        early = sum(kill.is_early for kill in self.kills)
        jobs = ", ".join(f"{count} {flow}" for flow, count in sorted(Counter(self.jobs).items()))
        return "\n".join(
            [
                *lines,
                f"{early} kills came during start-up or recovery, before a fresh checkpoint",
                f"{len(self.rescalings)} starts had another number of workers than the checkpoint",
                f"{len(self.jobs)} jobs ({jobs}): every output right, no byte withdrawn",
            ]
        )


@contextmanager
def tailing(path, every=0.02):
    """Meanwhile, read the whole file over and over. It must begin with all that was seen before."""
    done = threading.Event()

    def read():
        return path.read_bytes() if path.exists() else b""

    def tail(seen):
        is_last = False
        while not is_last:
            is_last = done.wait(every)
            now = read()
            assert now.startswith(seen), f"some of the first {len(seen)} bytes were withdrawn"
            seen = now

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(tail, read())
        try:
            yield
        finally:
            done.set()
        reader.result()


class Victim:
    """One job, through all its deaths."""

    def __init__(self, workload, folder, chance, tally):
        self.history = []
        self._workload, self._folder, self._chance, self._tally = workload, folder, chance, tally
        epochs = chance.choice([1, 1, 7, 40])
        self._epoch_size = None if epochs == 1 else len(workload.records) // epochs + 1
        self._output = folder / chance.choice(["out.csv", "out.jsonl"])
        self._kills = []

    def live(self, wanted, most):
        """Kill it until it has finished or had the `most`, or the campaign has the `wanted`."""
        with tailing(self._output):
            self._start()
            try:
                while len(self._tally.kills) < wanted and len(self._kills) < most:
                    self._await_moment()
                    if self._process.has_ended:
                        break
                    self._strike()
                self._await(lambda: False)
                assert self._process.wait() == 0, self._process.stderr
            finally:
                self._process.signal_all(signal.SIGKILL)
                self._process.wait()
        self._workload.check(self._output, self._epoch_size)
        self._tally.jobs.append(self._workload.flow)

    def _start(self):
        workload, chance = self._workload, self._chance
        workers, self._every = chance.choice([1, 2, 2, 3, 3, 4]), chance.choice([0.01, 0.03, 0.1])
        arguments = (
            f"run {workload.flow} --input {workload.input}=../{workload.path.name} "
            f"--output {workload.output}={self._output.name} --workers {workers} "
            f"--checkpoint-dir checkpoints --checkpoint-every {self._every} "
            f"--checkpoint-mode {chance.choice(['snapshot', 'log'])} "
            "--max-restarts 1000"
        ) + (f" --epoch-size {self._epoch_size}" if self._epoch_size else "")
        manifest = self._look()
        if is_mid_run(manifest) and len(manifest.workers) != workers:
            self._tally.rescalings.append((len(manifest.workers), workers))
        self._old_run = manifest.run if manifest else 0
        self.history.append(arguments)
        self._process = Process(["-m", "pointstamp", *arguments.split()], self._folder)

    def _look(self):
        """The newest manifest. A run's first is a copy of the one from which it resumes."""
        manifest = newest(self._folder / "checkpoints")
        for kill in self._kills:
            if kill.resumed_mid_run is None and manifest and manifest.run > kill.run:
                kill.resumed_mid_run = manifest.serial == 0 and is_mid_run(manifest)
        return manifest

    def _fresh_checkpoints(self):
        manifest = self._look()
        return manifest.serial if manifest and manifest.run > self._old_run else 0

    def _await(self, condition):
        def is_over():
            self._look()
            return condition() or self._process.has_ended

        until(is_over)

    def _await_moment(self):
        if self._chance.random() < 0.2:
            # During start-up or recovery, however long this machine takes over that.
            deadline = time.monotonic() + self._chance.uniform(0, 2.5)
            self._await(lambda: time.monotonic() > deadline or self._fresh_checkpoints())
        else:
            checkpoints = self._chance.choice([1, 1, 2, 3])
            self._await(lambda: self._fresh_checkpoints() >= checkpoints)
            time.sleep(self._chance.uniform(0, 1.5 * self._every))

    def _strike(self):
        kind = self._chance.choice([WORKER, *KINDS])
        manifest = self._look()
        kill = Kill(kind, manifest.run if manifest else 0, not self._fresh_checkpoints())
        if strike(self._process, kind, self._chance):
            self.history.append(kill)
            self._kills.append(kill)
            self._tally.kills.append(kill)
            self._old_run = kill.run
            if kind != WORKER:
                self._start()


def strike(process, kind, chance):
    """Whether the kill hit a live process."""
    if kind == WORKER:
        workers = process.workers()
        return bool(workers) and _kill_worker(chance.choice(workers))
    if kind == SUPERVISOR:
        process.popen.kill()
    else:
        process.signal_all(signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


def _kill_worker(worker):
    with suppress(psutil.NoSuchProcess):
        if is_alive(worker):
            worker.kill()
            return True
    return False


def campaign(folder, kills, seed, scale=1.0, lanes=2, most_in_a_job=30):
    """A job that goes wrong raises, and leaves its files in the folder."""
    workloads, tally = generate(folder, seed, scale), Tally()
    numbers, has_failed = itertools.count(), threading.Event()

    def lane():
        while len(tally.kills) < kills and not has_failed.is_set():
            number = next(numbers)
            home = folder / f"job-{number}"
            home.mkdir()
            chance = random.Random(f"{seed} {number}")
            victim = Victim(workloads[number % len(workloads)], home, chance, tally)
            try:
                victim.live(kills, most_in_a_job)
            except BaseException as error:
                has_failed.set()
                error.add_note("\n".join([f"In {home}, after:", *map(str, victim.history)]))
                raise
            shutil.rmtree(home)

    with ThreadPoolExecutor(lanes) as pool:
        for each in [pool.submit(lane) for _ in range(lanes)]:
            each.result()
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500, help="at least this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0, help="of the inputs")
    parser.add_argument("--lanes", type=int, default=2, help="how many jobs run at once")
    began, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="pointstamp-kills-"))
    tally = campaign(folder, **vars(parser.parse_args()))
    shutil.rmtree(folder)
    print(f"{tally}\n{time.monotonic() - began:.0f} s")
    if 2 * tally.mid_run <= len(tally.kills):
        raise SystemExit("too few kills were followed by a resume from mid-run state")


if __name__ == "__main__":
    main()
