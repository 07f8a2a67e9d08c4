"""Expiry, and the order of a computation's productions, wherever epochs end."""

import pytest

import pointstamp as ps
from tests.eventtime.helpers import every_cut, everything
from tests.eventtime.joins.flows import simulate


def run(computation, epochs):
    """What is produced, in the order in which the next operator takes it. No state is left."""
    flow = ps.Dataflow()
    produced = flow.events("in", time=int).key_by().compute(computation)
    produced.key_by().window(ps.Tumbling(1000)).collect().output("collected")
    result = simulate(flow, {"in": epochs}, seed=1)
    (window,) = everything(result["collected"])
    return window.value


class SetsStateLater(ps.Computation):
    expire_after = 10

    def __init__(self, after):
        self.after = after

    def on_record(self, record):
        self.produce(self.state)
        self.set_timer(record.timestamp, record.timestamp + self.after)

    def on_timer(self, timer):
        self.state = "set"


@pytest.mark.parametrize(
    ("after", "second", "seen"),
    [(5, 9, "set"), (5, 10, None), (5, 100, None), (20, 29, "set"), (20, 30, None)],
)
def test_state_that_a_timer_sets_expires(after, second, seen):
    for epochs in every_cut([0, second]):
        assert run(SetsStateLater(after), epochs) == [None, seen]


class Chatty(ps.Computation):
    def on_record(self, record):
        self.produce("record")
        self.set_timer("at once", record.timestamp)
        if record.timestamp == 1:
            self.set_timer("z", 5)
            self.set_timer("y", 5)

    def on_timer(self, timer):
        self.produce(timer.tag)
        if timer.tag == "z":
            self.set_timer("a", 5)


def test_downstream_has_a_keys_productions_in_the_order_in_which_they_were_made():
    expected = [*["record", "at once"] * 2, "z", "y", "a", "record", "at once"]
    for epochs in every_cut([1, 1, 5]):
        assert run(Chatty, epochs) == expected


def test_out_of_order_a_timer_still_follows_the_record_that_set_it():
    class Hasty(ps.Computation):
        in_order = False

        def on_record(self, record):
            self.produce(("record", record.timestamp))
            self.set_timer(record.timestamp, record.timestamp)

        def on_timer(self, timer):
            self.produce(("timer", timer.timestamp))

    for epochs in every_cut([1, 2]):
        assert run(Hasty, epochs) == [("record", 1), ("timer", 1), ("record", 2), ("timer", 2)]
