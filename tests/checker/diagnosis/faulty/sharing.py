"""Flows with state outside their vertices."""

import itertools
import random
from functools import partial

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault
from tests.checker.flows import MinPerEpoch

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
