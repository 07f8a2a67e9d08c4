"""Correct flows that look like faulty ones."""

import datetime
import functools
import logging
import random
import time as clock
import uuid
from dataclasses import dataclass

import numpy as np

import pointstamp as ps
from tests.checker.flows import MinPerEpoch, flow_of, gathered

SOUND = {}

log = logging.getLogger(__name__)


def sound(body):
    SOUND[body.__name__] = flow_of(gathered(body) if isinstance(body, type) else body)
    return body


@sound
class LogsWithTimes(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.made = clock.time()

    def on_recv(self, port, record, time):
        began = clock.perf_counter()
        super().on_recv(port, record, time)
        print(datetime.datetime.now(), uuid.uuid4(), clock.perf_counter() - began)
        if random.random() < 0.01:
            log.warning("up for %s s", clock.time() - self.made)


@sound
class KeepsASeededGenerator(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.generators = random.Random(7), np.random.default_rng(7)

    def on_notify(self, time):
        noise = sum(generator.random() for generator in self.generators)
        self.send_by(0, self.least.pop(time) + noise, time)


@sound
def seeded_by_the_record(numbers):
    def draw(number):
        random.seed(number)
        np.random.seed(number)
        return random.random(), np.random.rand(), random.Random(number).random()

    return numbers.map(draw)


@sound
def times_from_records(numbers):
    def day(n):
        moment = datetime.datetime.fromtimestamp(n * 86_400, datetime.UTC)
        return moment, clock.strftime("%Y-%m-%d", clock.gmtime(n * 86_400))

    return numbers.map(day)


@sound
def waits_for_the_clock(numbers):
    def paced(number):
        deadline = clock.monotonic() + 1e-4
        while number == 9 and clock.monotonic() < deadline:
            pass
        return number

    return numbers.map(paced)


@sound
def hashes_numbers_or_compares_hashes(numbers):
    def describe(number):
        first = hash(str(number))
        return hash(number), first == hash("9")

    return numbers.map(describe)


SQUARES = {}
CALLS = []
RATES = {"euro": [1, 2]}
MODEL = None


@functools.cache
def cube(number):
    return number**3


@sound
def caches_and_counts_calls(numbers):
    def powers(number):
        global MODEL
        MODEL = MODEL or {"offset": 1}
        CALLS.append(number)
        return SQUARES.setdefault(number, number**2), cube(number) + MODEL["offset"]

    return numbers.map(powers)


@sound
def sends_a_constant(numbers):
    return numbers.map(lambda n: (n, RATES["euro"]))


@dataclass
class Box:
    number: int


@sound
def changes_what_it_received(numbers):
    def grow(box):
        box.number += 1
        return box

    def body(boxes):
        grown = boxes.map(grow)
        return grown.filter(lambda box: box.number < 5), grown.filter(lambda box: box.number >= 5)

    boxes = numbers.map(Box)
    return boxes.iterate(body).concat(boxes.map(grow))


@sound
def reduces_in_place(numbers):
    def merge(left, right):
        left |= right
        return left

    return numbers.map(lambda n: (n % 2, {n})).reduce_by_key(merge)


@sound
class SendsCopiesAndForgets(ps.Vertex):
    def __init__(self):
        self.pending, self.history = {}, []

    def on_recv(self, port, record, time):
        self.pending.setdefault(time, []).append(record)
        self.notify_at(time)

    def on_notify(self, time):
        records = self.pending.pop(time)
        records.sort()
        self.history.append(records)
        self.send_by(0, records, time)
        self.send_by(0, list(self.history), time)


@sound
class LeavesOutItsCache(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.squares, self.last_seen = {}, None

    def on_notify(self, time):
        least = self.least.pop(time)
        self.last_seen = clock.time()
        self.send_by(0, self.squares.setdefault(least, least**2), time)

    def checkpoint(self):
        return {"least": self.least}
