"""Flows with the mistakes that new users make. The line to blame ends in a comment."""

import collections
import datetime
import itertools
import os
import random
import secrets
import time as clock
import uuid
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from random import choice
from time import time as now

import numpy as np

import pointstamp as ps
from tests.checker.flows import MinPerEpoch, flow_of, gathered

FAULTS = {}
"""For each name, a flow, the options of its check, and what the explanation must say."""


def fault(*phrases, sample=([9, 3, 2], [7, 12]), **options):
    def add(body):
        is_vertex = isinstance(body, type)
        flow = flow_of(gathered(body) if is_vertex else body, sample)
        FAULTS[body.__name__] = flow, options, phrases
        return body

    return add


# The order of arrival


@fault("'LastWins' sends depends on the order in which its records arrive")
class LastWins(ps.Vertex):
    def __init__(self):
        self.last = {}

    def on_recv(self, port, record, time):
        self.last[time] = record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.last.pop(time), time)  # blame


@fault("records of different times", sample=[[9], [7]])
class RunningTotal(ps.Vertex):
    total = 0

    def on_recv(self, port, record, time):
        self.total += record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.total, time)  # blame


@fault("cut into batches", sample=[[9, 3, 2]], workers=1)
class SumPerBatch(ps.Vertex):
    def on_batch(self, port, batch, time):
        self.send_by(0, sum(batch), time)  # blame


class Enrich(ps.Vertex):
    def __init__(self):
        self.known = set()

    def on_recv(self, port, record, time):
        if port == 1:
            self.known.add(record)
        else:
            self.send_by(0, (record, record in self.known), time)  # blame


@fault("different ports", sample=[[9]])
def lookup_before_the_table_is_there(numbers):
    return numbers.apply(Enrich, numbers.map(abs))


@fault("'reduce_by_key' is not associative and commutative")
def mean_of_means(numbers):
    return numbers.map(lambda n: (0, n)).reduce_by_key(lambda a, b: (a + b) / 2)  # blame


# Checkpoints

CRASHING = {"crashes": 1, "workers": 1, "sample": [[1], [1]]}


@fault("loses its attribute 'seen'", "checkpoint() leaves it out", **CRASHING)
class NewNumbers(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.seen = set()
        self.squares = {}

    def on_notify(self, time):
        least = self.least.pop(time)
        if least not in self.seen:
            self.seen.add(least)
            self.send_by(0, self.squares.setdefault(least, least**2), time)

    def checkpoint(self):  # blame
        return {"least": self.least}


@fault("loses its attribute 'count'", "restore() does not put it back", **CRASHING)
class Numbered(MinPerEpoch):
    count = 0

    def on_notify(self, time):
        self.count += 1
        self.send_by(0, (self.count, self.least.pop(time)), time)

    def checkpoint(self):
        return self.least, self.count

    def restore(self, value):  # blame
        self.least, _ = value


@fault("loses its attribute 'factor'", "does not exist", **CRASHING)
class Configured(ps.Vertex):
    def on_start(self, time):
        self.factor = 3

    def on_recv(self, port, record, time):
        self.send_by(0, record * self.factor, time)

    def checkpoint(self):  # blame
        return {}


# Clocks and random sources


@fault("'map(lambda)' reads the clock with time.time()")
def whole_seconds(numbers):
    return numbers.map(lambda n: (n, int(clock.time())))  # blame


@fault("reads the clock with date.today()")
def age(numbers):
    return numbers.map(lambda n: date.today().year - n)  # blame


@fault("reads the clock with datetime.now()")
def not_expired(numbers):
    expiry = datetime.datetime(2100, 1, 1)
    return numbers.filter(lambda n: datetime.datetime.now() < expiry)  # blame


@fault("reads the clock with time.strftime()")
def month(numbers):
    return numbers.map(lambda n: clock.strftime("%Y-%m"))  # blame


@fault("'Throttle' reads the clock with time.time()")
class Throttle(ps.Vertex):
    last = 0

    def on_recv(self, port, record, time):
        moment = now()  # blame
        if moment - self.last > 60:
            self.last = moment
            self.send_by(0, "alive", time)


@fault("reads the clock with time.monotonic()", "part of its state", "self.arrived")
class Stamping(ps.Vertex):
    def on_recv(self, port, record, time):
        self.arrived = clock.monotonic()  # blame
        self.send_by(0, record, time)


@dataclass
class Order:
    amount: int
    created: datetime.datetime = field(default_factory=datetime.datetime.now)


@fault("reads the clock with datetime.now()")
def default_field(numbers):
    return numbers.map(lambda n: Order(n))  # blame


@fault("reads a random source with random.random()")
def rare_sample(numbers):
    return numbers.filter(lambda n: random.random() > 1e-9)  # blame


@fault("reads a random source with random.choice()")
def bucket(numbers):
    return numbers.map(lambda n: (n, choice("abcdefgh")))  # blame


@fault("reads a random source with uuid.uuid4()")
def identifier(numbers):
    return numbers.map(lambda n: str(uuid.uuid4()))  # blame


@fault("reads a random source with secrets.token_hex()")
def token(numbers):
    return numbers.map(lambda n: secrets.token_hex(4))  # blame


@fault("reads a random source with os.urandom()")
def salt(numbers):
    return numbers.map(lambda n: os.urandom(4))  # blame


@fault("reads a random source with numpy.random.normal()")
def noise(numbers):
    return numbers.map(lambda n: n + np.random.normal())  # blame


@fault("reads a random source with numpy.random.default_rng()")
def unseeded_noise(numbers):
    return numbers.map(lambda n: n + np.random.default_rng().normal())  # blame


@fault("reads a random source with random.Random()")
class Unseeded(ps.Vertex):
    def __init__(self):
        self.generator = random.Random()  # blame

    def on_recv(self, port, record, time):
        self.send_by(0, self.generator.random(), time)


@fault("reads a random source with random.randrange()")
def random_key(numbers):
    return numbers.exchange(lambda n: random.randrange(100)).map(str)  # blame


@fault("the built-in hash() of text")
def hashed_key(numbers):
    return numbers.map(str).exchange(lambda word: hash(word) % 16).map(len)  # blame


# Records that change


@fault("changed after it was sent", "keeps it in self.totals")
class SendsItsState(MinPerEpoch):
    def __init__(self):
        super().__init__()
        self.totals = {}

    def on_notify(self, time):
        self.totals[time.epoch] = self.least.pop(time)  # blame
        self.send_by(0, ("totals", self.totals), time)


@fault("changed after it was sent")
class ReusesOneRecord(ps.Vertex):
    def on_recv(self, port, record, time):
        row = {"number": record}
        for unit in ("m", "km"):
            row["unit"] = unit  # blame
            self.send_by(0, row, time)


@fault("changed after it was sent", "Then its on_notify makes that []")
class ClearsItsBuffer(ps.Vertex):
    def __init__(self):
        self.buffers = collections.defaultdict(list)

    def on_recv(self, port, record, time):
        self.buffers[time].append(1)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.buffers[time], time)
        self.buffers[time].clear()  # blame


class WithPrevious(MinPerEpoch):
    previous = None

    def on_notify(self, time):
        row = {"least": self.least.pop(time), "before": self.previous and self.previous["least"]}
        self.previous = row
        self.send_by(0, row, time)


def in_cents(row):
    row["least"] *= 100  # blame
    return row


@fault("also keeps it in self.previous", "Then 'map(in_cents)' makes that")
def receiver_changes_what_is_kept(numbers):
    return gathered(WithPrevious)(numbers).map(in_cents)


@fault("sends that object twice")
def one_object_twice(numbers):
    return numbers.flat_map(lambda n: [{"least": n}] * 2).map(in_cents)


# State outside the vertex

SEEN = set()
COUNT = 0
IDS = itertools.count()
GENERATOR = random.Random(42)


def is_new(number):
    if number in SEEN:
        return False
    SEEN.add(number)  # blame
    return True


@fault("'filter(is_new)' keeps state in the global 'SEEN'")
def global_set(numbers):
    return numbers.filter(is_new)


@fault("'Counting' keeps state in the global 'COUNT'")
class Counting(ps.Vertex):
    def on_recv(self, port, record, time):
        global COUNT
        COUNT += 1  # blame
        self.send_by(0, COUNT, time)


@fault("the global 'IDS'")
def global_count(numbers):
    return numbers.map(lambda n: (next(IDS), n))  # blame


@fault("the global 'GENERATOR'")
def global_generator(numbers):
    return numbers.map(lambda n: GENERATOR.random())  # blame


@fault("the class attribute InTheClass.sums")
class InTheClass(ps.Vertex):
    sums = {}  # noqa: RUF012

    def on_recv(self, port, record, time):
        self.sums[time] = self.sums.get(time, 0) + record  # blame
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.sums.pop(time, None), time)


@fault("a default argument of MutableDefault.__init__")
class MutableDefault(ps.Vertex):
    def __init__(self, sizes=[]):  # noqa: B006
        self.sizes = sizes

    def on_recv(self, port, record, time):
        self.sizes.append(0)  # blame
        self.send_by(0, len(self.sizes), time)


@fault("the variable 'total' that add closes over")
def closure(numbers):
    total = 0

    def add(number):
        nonlocal total
        total += number  # blame
        return total

    return numbers.map(add)


@fault("an object that every copy of 'MutableDefault' is given")
def one_list_for_all(numbers):
    return numbers.apply(partial(MutableDefault, []))


@fault("The factory of 'apply' returns the same vertex each time")
def one_vertex_for_all(numbers):
    vertex = MinPerEpoch()
    return numbers.apply(lambda: vertex)  # blame


class Numberer:
    def __init__(self):
        self.count = 0

    def __call__(self, number):
        self.count += 1  # blame
        return self.count


@fault("the object that 'map(Numberer)' was given")
def callable_object(numbers):
    return numbers.map(Numberer())


# No end


@fault("The loop 'collatz' does not end", "the same records", max_steps=400, sample=[[5]])
def wrong_exit(numbers):
    def body(current):
        following = current.map(lambda n: 3 * n + 1 if n % 2 else n // 2)
        return following.filter(lambda n: n > 0), following.filter(lambda n: n == 1)

    return numbers.iterate(body, name="collatz")  # blame


@fault("The loop 'outer' does not end", "after round 2: [6]", max_steps=400, sample=[[3]])
def nested(numbers):
    def inner(current):
        return current.filter(lambda n: False), current.map(lambda n: n + 1)

    def outer(current):
        following = current.iterate(inner, name="inner")
        return following, following.filter(lambda n: n < 0)

    return numbers.iterate(outer, name="outer")  # blame


class Ticker(ps.Vertex):
    def on_recv(self, port, record, time):
        self.notify_at(time)

    def on_notify(self, time):
        self.notify_at(time.next_epoch())


@fault("'Ticker' asks for one notification after another", max_steps=400)
def ticking(numbers):
    return numbers.apply(Ticker)  # blame


@fault("on_recv of 'Countdown' on worker", "given 9", callback_seconds=0.3, sample=[[9]])
class Countdown(ps.Vertex):
    def on_recv(self, port, record, time):
        while record != 0: record -= 2  # blame  # noqa: E701  # fmt: skip


@fault("<lambda> of 'map(lambda)'", "had not returned after 0.3 s", callback_seconds=0.3)
def asleep(numbers):
    return numbers.map(lambda n: clock.sleep(1_000))  # blame


def fetch(number):
    while True:
        try:
            return clock.sleep(1_000)  # blame
        except Exception:
            continue


@fault("fetch of 'map(fetch)'", callback_seconds=0.3)
def retries_for_ever(numbers):
    return numbers.map(fetch)
