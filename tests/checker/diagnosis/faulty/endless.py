"""Flows that never end."""

import time as clock

import pointstamp as ps
from tests.checker.diagnosis.faulty.registry import fault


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
