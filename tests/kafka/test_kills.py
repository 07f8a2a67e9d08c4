"""Real kills of a job from one topic to another. A plain consumer judges what it published."""

import os
import signal
import time
from collections import Counter
from pathlib import Path
from random import Random

import psutil
import pytest

from tests.kafka.tripping import POINTS
from tests.recovery.processes import Process, newest, until

ROUND = 100
RANDOM_KILLS = int(os.environ.get("POINTSTAMP_TEST_KAFKA_KILLS", "2"))


class Relay:
    def __init__(self, broker):
        self.source, self.target = broker.topic(partitions=3), broker.topic(partitions=2)
        self.options = "epoch_seconds=0.05"
        self.fed = 0
        self.processes = []

    def feed(self, count=ROUND):
        self.source.put(range(self.fed, self.fed + count))
        self.fed += count

    def start(self, point="", workers=1, by="SIGKILL", fault="", more=(), output=None):
        trap = [by, point, str(self.fed - ROUND), fault]
        command = [
            *["run", "tests.kafka.jobs:flow", "--workers", str(workers)],
            *["--input", f"in={self.source.url(self.options)}"],
            *["--output", f"out={output or self.target.url()}"],
            *["--checkpoint-dir", "checkpoints", "--checkpoint-every", "0.1", *more],
        ]
        self.processes.append(Process(["-m", "tests.kafka.tripping", *trap, *command]))
        return self.processes[-1]

    def die(self, point, **options):
        self.feed()
        job = self.start(point, **options)
        assert job.wait() == -signal.SIGKILL, job.stderr

    def drain(self, job):
        """Wait for a last message in each partition, which follows all the others there."""
        self.feed(3)
        job.until(lambda: {self.fed - 3, self.fed - 2, self.fed - 1} <= set(self.target.numbers()))

    def finish(self, job=None, **options):
        job = job or self.start(**options)
        self.drain(job)
        job.popen.terminate()
        assert job.wait() == 143, job.stderr

    def faults(self):
        """The numbers that were lost, and those that were repeated."""
        expected, found = Counter(range(self.fed)), Counter(self.target.numbers())
        return sorted(expected - found), sorted(found - expected)


@pytest.fixture
def relay(broker):
    relay = Relay(broker)
    yield relay
    for process in relay.processes:
        process.signal_all(signal.SIGKILL)
        process.wait()


def test_a_kill_at_each_point_of_publishing_loses_and_repeats_nothing(relay):
    for turn, point in enumerate(POINTS):
        relay.die(point, workers=1 + turn % 2)
        assert relay.faults()[1] == [], point
    relay.finish()
    assert relay.faults() == ([], [])
    # The kills did leave messages in transactions that had to be aborted.
    assert len(relay.target.numbers("read_uncommitted")) > relay.fed


@pytest.mark.parametrize(
    ("fault", "point", "harm"),
    [
        ("resends nothing", "after our commit", (True, False)),
        ("resends everything", "after Kafka's last commit", (False, True)),
    ],
)
def test_the_same_kills_expose_a_sink_that_ignores_the_tally(relay, fault, point, harm):
    relay.die(point)
    relay.finish(fault=fault)
    lost, repeated = relay.faults()
    assert (bool(lost), bool(repeated)) == harm


def test_zombies_that_wake_beside_a_newer_run_add_nothing(relay):
    zombies = []
    for point in ["after our commit", "before Kafka's commit", "before taking over"]:
        relay.feed()
        zombies.append(zombie := relay.start(point, by="SIGSTOP"))
        status = psutil.Process(zombie.popen.pid).status
        zombie.until(lambda status=status: status() == psutil.STATUS_STOPPED)
    newer = relay.start()
    relay.drain(newer)
    for zombie in zombies:
        zombie.signal_all(signal.SIGCONT)
        relay.feed()
        assert zombie.wait() == 1
        assert "newer run" in zombie.stderr
    relay.finish(newer)
    assert relay.faults() == ([], [])


def test_kills_of_workers_and_of_the_whole_job_at_random_moments(relay):
    random = Random(7)
    for _ in range(RANDOM_KILLS):
        serial = getattr(newest(), "serial", 0)
        job = relay.start(workers=random.randint(1, 3))
        job.until(lambda serial=serial: getattr(newest(), "serial", 0) > serial)
        relay.feed(300)
        time.sleep(random.uniform(0, 0.3))
        if random.random() < 0.5:
            random.choice(job.workers()).kill()
            time.sleep(random.uniform(0, 1))
        job.signal_all(signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL, job.stderr
    relay.finish()
    assert relay.faults() == ([], [])


def test_latest_stays_where_it_was_though_the_job_dies_before_its_first_checkpoint(relay):
    relay.source.put([-1, -2, -3])
    relay.options += "&start=latest"
    job = relay.start(more=["--checkpoint-every", "600"])
    job.until(lambda: (manifest := newest()) and manifest.has_begun)
    job.signal_all(signal.SIGKILL)
    job.wait()
    assert not newest().workers
    relay.feed()
    relay.finish()
    assert relay.faults() == ([], [])


def test_at_least_once_loses_nothing_that_arrives_while_a_worker_is_replaced(relay):
    path = Path("out.txt")

    def published():
        return set(map(int, path.read_text().split())) if path.exists() else set()

    job = relay.start(more=["--at-least-once", "--checkpoint-every", "600"], output=path)
    job.until(lambda: job.workers())
    time.sleep(1)  # So that the output is many epochs ahead of the checkpoint.
    relay.feed()
    job.until(lambda: len(published()) == ROUND)
    job.workers()[0].kill()
    relay.feed()
    until(lambda: published() == set(range(2 * ROUND)))
