"""Vertices whose state is hard to copy or to tell apart."""

import pytest

import pointstamp as ps
from pointstamp_checker import check
from pointstamp_model.frozen import Frozen
from tests.checker.flows import flow_of, gathered


class Members(ps.Vertex):
    def __init__(self):
        self.seen = set()

    def on_recv(self, port, number, time):
        self.seen.add(number)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, list(self.seen), time)


class Deferred(ps.Vertex):
    def __init__(self):
        self.tasks = []

    def on_recv(self, port, number, time):
        self.tasks.append(lambda number=number: number)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, [task() for task in self.tasks], time)


class Bound(Deferred):
    def __init__(self):
        self.numbers = []
        self.add = self.numbers.append

    def on_recv(self, port, number, time):
        self.add(number)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, sum(self.numbers), time)


def then(vertex, function, numbers):
    return flow_of(lambda stream: gathered(vertex)(stream).map(function), [numbers])


@pytest.mark.slow
@pytest.mark.parametrize("numbers", [[0, 8], [7, 15, 23], [31, 63, 95, 1, 33, 2], [0, 8, 1, 9]])
def test_a_flow_may_send_a_set_in_its_order_and_sort_it_later(numbers):
    assert check(then(Members, sorted, numbers), seed=0, schedules=30)
    assert list(Frozen({"seen": set(numbers)}).thaw()["seen"]) == list(set(numbers))


@pytest.mark.parametrize("vertex", [Members, Deferred])
@pytest.mark.parametrize("rare", [[8, 0, 16], [16, 8, 0]])
def test_an_order_that_hides_in_a_set_or_a_function_is_found(vertex, rare):
    shown = list(set(rare)) if vertex is Members else rare
    flow = then(vertex, lambda numbers: numbers == shown, [0, 8, 16])
    report = check(flow, workers=3, strategy="exhaustive", properties="determinism")
    assert report.properties == {"determinism": "violated"}


def test_a_function_over_its_own_state_is_named_and_not_accused():
    report = check(flow_of(gathered(Bound), [[1, 2]]), seed=0, schedules=10)
    assert (report.verdict, report.properties["conformance"]) == ("inconclusive", "unreached")
    assert "list.append in a copy still refers to the original" in report.notes[0]
