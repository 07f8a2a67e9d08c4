"""Flows that read a clock or a random source."""

import datetime
import os
import random
import secrets
import time as clock
import uuid
from dataclasses import dataclass, field
from datetime import date
from random import choice
from time import time as now

import numpy as np

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault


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
