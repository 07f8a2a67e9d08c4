"""The operators are right at every pair of rounds of two loops, and not only where those end."""

from itertools import product
from random import Random

import pytest

import pointstamp as ps
from pointstamp.incremental import Collection
from tests.incremental.forms import FORMS, in_form
from tests.incremental.programs import bag, build, evaluate
from tests.simulation import simulate

ROUNDS, EPOCHS = 4, 3


class Place(ps.Vertex):
    def on_recv(self, port, record, time):
        rounds, change = record
        self.send_by(0, change, ps.Time(time.epoch, (time.epoch, *rounds)))


class Stamp(ps.Vertex):
    def on_recv(self, port, change, time):
        self.send_by(0, (time.counters[1:], change), time)


def observed(program):
    flow = ps.Dataflow()
    stream, loops = flow.input("in"), []
    for _ in ("epochs", "outer", "inner"):
        loops.append(stream.loop())
        stream = loops[-1].enter(stream)
    result = build(program, [Collection(stream.apply(Place), ("a", "b"), depth=2)])
    stream = result._changes.apply(Stamp)
    for loop in reversed(loops):
        stream = loop.leave(stream)
    stream.output("out")
    return flow


def as_of(epochs, epoch, i, j):
    records = [record for e in range(epoch + 1) for record in epochs.get(e, [])]
    return bag(((a, b), diff) for (x, y), (a, b, diff) in records if x <= i and y <= j)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "program", [("min", 0), ("distinct", 0), ("sum", 0), ("join", 0, 0)], ids=str
)
@pytest.mark.parametrize("seed", range(2))
def test_the_changes_that_precede_a_time_add_up_to_the_result_there(form, program, seed):
    pick = Random(seed).randrange
    epochs = {
        epoch: [
            ((pick(ROUNDS), pick(ROUNDS)), (pick(3), pick(4), (1, 1, -1)[pick(3)]))
            for _ in range(8)
        ]
        for epoch in range(EPOCHS)
    }
    with in_form(form):
        found = simulate(observed(program), {"in": list(epochs.values())}, seed=seed)["out"]
    for time in product(range(EPOCHS), range(ROUNDS), range(ROUNDS)):
        assert as_of(found, *time) == evaluate(program, [as_of(epochs, *time)], None), time


UNSETTLED = {
    "the winner goes in a later round": [[(0, 1, +1), (2, 1, -1)], [(1, 3, +1)]],
    "a visit is booked": [[(0, 1, +1), (0, 5, +1), (2, 5, -1)], [(0, 1, -1), (2, 9, +1)]],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", UNSETTLED)
def test_a_change_that_loses_to_a_minimum_is_not_passed_over_while_that_may_move(form, case):
    epochs = {
        epoch: [((0, round_), (0, value, diff)) for round_, value, diff in changes]
        for epoch, changes in enumerate(UNSETTLED[case])
    }
    with in_form(form):
        found = simulate(observed(("min", 0)), {"in": list(epochs.values())})["out"]
    assert as_of(found, 1, 0, 2) == evaluate(("min", 0), [as_of(epochs, 1, 0, 2)], None)
