"""Flows that the tests interrupt. Workers import this, so it imports little."""

import os
import resource
import signal
import time
from pathlib import Path

import pointstamp as ps

BRAKE = "brake"
"""While this file exists, jobs are slow enough to be caught in mid-run."""


def braked(record, seconds=0.001):
    if Path(BRAKE).exists():
        time.sleep(seconds)
    return record


def is_first_time(name):
    """Once for all processes."""
    try:
        Path(name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(room):
    """No file that this process writes can grow past `room` bytes any more."""
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, hard))


class RunningSum(ps.Vertex):
    def __init__(self):
        self.sums = {}
        self.total = 0

    def on_recv(self, port, number, time):
        self.sums[time] = self.sums.get(time, 0) + number
        self.notify_at(time)

    def on_notify(self, time):
        self.total += self.sums.pop(time)
        self.send_by(0, self.total, time)


class RunningCount(ps.Vertex):
    """Counts over all epochs. It reports each key that has changed when the epoch ends."""

    def on_recv(self, port, key, time):
        new = self.context.keyed_state("new", time)
        new[key] = new.get(key, 0) + 1
        self.notify_at(time)

    def on_notify(self, time):
        totals = self.context.keyed_state("totals")
        for key, count in self.context.keyed_state("new", time).items():
            totals[key] = totals.get(key, 0) + count
            self.send_by(0, (key, totals[key]), time)
        self.context.discard_state(time)


def copying(step=braked):
    flow = ps.Dataflow()
    flow.input("in").map(step).output("out")
    return flow


def tallying():
    """Copies its numbers as they come, and counts their last digits."""
    flow = ps.Dataflow()
    numbers = flow.input("in").map(braked).map(int)
    numbers.output("out")
    digits = numbers.map(lambda number: number % 10).exchange(lambda digit: digit)
    digits.apply(RunningCount, name="digits").output("digits")
    return flow


def applying(vertex):
    flow = ps.Dataflow()
    flow.input("in").exchange(lambda key: key).apply(vertex, name="subject").output("out")
    return flow
