"""The search's remembered steps, held against the model alone and against plain runs."""

from itertools import permutations
from random import Random

import pytest

from pointstamp_checker import suite
from pointstamp_checker.exhaustive import search
from pointstamp_checker.exhaustive.space import Bounds, Space
from pointstamp_checker.moves import Disturbance
from pointstamp_checker.schedule import Setting
from pointstamp_spec import rules
from pointstamp_spec.actions import Flush
from tests.checker.exhaustive.searching import bench_for, relay, searched


def plain_search(model, in_flight):
    """The numbers of states and transitions."""
    pairs = list(permutations(range(model.program.workers), 2))
    seen, transitions = {model.initial()}, 0
    waiting = list(seen)
    while waiting:
        state = waiting.pop()
        full = {
            p for p, q in pairs if in_flight and len(state.read(rules.announced, p, q)) >= in_flight
        }
        for action in set(model.enabled(state)) - set(map(Flush, full)):
            transitions += 1
            if (after := model.step(state, action).state) not in seen:
                seen.add(after)
                waiting.append(after)
    return len(seen), transitions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("epochs", "rounds", "workers", "in_flight"),
    [(1, 2, 2, 1), (1, 2, 2, 0), (1, 1, 3, 1), (2, 1, 2, 2)],
)
def test_without_reduction_it_has_the_states_of_the_model(epochs, rounds, workers, in_flight):
    bench = bench_for(relay(epochs, rounds, workers))
    summary = searched(bench, in_flight)[0].summary()
    assert summary.is_complete
    counts = summary.states, summary.transitions
    assert counts == plain_search(bench.model(Setting()), in_flight)


def test_helpers_share_the_work_and_change_no_count(monkeypatch):
    monkeypatch.setattr(search, "_STATES_BEFORE_HELP", 50)
    bench = bench_for(relay(2, 2))
    summary = searched(bench, spare_cores=2)[0].summary()
    assert (summary.is_complete, summary.processes) == (True, 3)
    assert (summary.states, summary.transitions) == plain_search(bench.model(Setting()), 1)


@pytest.mark.parametrize("crashes", [0, 2])
@pytest.mark.parametrize("name", ["last-word", "running-sum", "early-request", "wordcount"])
def test_it_offers_at_every_step_what_a_plain_run_does(name, crashes):
    bench = bench_for(next(each for each in suite.bundled(2) if each.name == name), crashes)
    space, random = Space(bench, Bounds(0, crashes), reduces=False), Random(0)
    for _ in range(3):
        choose = InStep(space, random)
        assert bench.run(space.setting, choose).breach is None
        assert space.choices(choose.row) == ([], [])


class InStep:
    """A chooser that walks through the space at random, beside the run that it chooses for."""

    def __init__(self, space, random):
        self.space, self.random, self.row, self.planned = space, random, space.first, []

    def __call__(self, enabled):
        if not self.planned:
            owed, disturbances = self.space.choices(self.row)
            assert {choice[0].move for choice in owed} == set(enabled)
            disturbs = disturbances and self.random.random() < 0.1
            choice = self.random.choice(disturbances if disturbs else owed)
            self.row = self.space.take(self.row, choice)
            self.planned = [transition.move for transition in choice]
        assert self.planned[0] in enabled or isinstance(self.planned[0], Disturbance)
        return self.planned.pop(0)
