from collections import Counter
from itertools import islice
from random import Random

import pytest

from pointstamp_checker.choosers import flush_late, no_preference
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.clocks import Reorderings
from pointstamp_checker.strategies.recording import Recording
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.strategies.solved import solver_trials
from pointstamp_spec.actions import Flush
from tests.checker import flows
from tests.checker.flows import bench_of, flow_of, gathered


def by_worker(actions):
    return tuple(tuple(action for action in actions if action.worker == w) for w in range(3))


@pytest.mark.parametrize(
    ("flow", "workers", "fixed"),
    [
        (flows.least, 2, 0),
        (flows.least, 3, 10),
        ("pointstamp_checker.suite.corners:two_ports", 2, 0),
        ("pointstamp_checker.suite.corners:drained_loop", 2, 20),
        ("pointstamp_checker.suite.corners:early_request", 2, 0),
    ],
)
def test_answers_are_enabled_in_the_model_and_differ_on_some_worker(flow, workers, fixed):
    bench = bench_of(flow, workers)
    recorded = bench.run(Setting(), Biased(Random(1)), lock_step=False).schedule.moves[: fixed + 45]
    model = bench.model(Setting())
    reorderings = Reorderings(Recording(model, recorded), fixed)
    orders = {by_worker(recorded)}
    for seed in range(6):
        actions = reorderings.another(Random(seed))
        assert Counter(actions) == Counter(recorded)
        assert tuple(actions[:fixed]) == recorded[:fixed]
        state = model.initial()
        for action in actions:
            state = model.step(state, action).state
        orders.add(by_worker(actions))
    assert len(orders) == 7


def test_on_a_tiny_run_the_answers_are_exactly_those_of_plain_search():
    bench = bench_of(flow_of(gathered(flows.MinPerEpoch), sample=[[4]]))
    model = bench.model(Setting())
    recorded = bench.run(Setting(), flush_late).schedule.moves
    level = {by_worker([]): ([], model.initial())}
    for _ in recorded:
        level = {
            by_worker([*taken, action]): ([*taken, action], model.step(state, action).state)
            for taken, state in level.values()
            for action in model.enabled(state)
            if taken.count(action) < recorded.count(action)
        }

    reorderings, random = Reorderings(Recording(model, recorded)), Random(0)
    answers = [by_worker(actions) for actions in iter(lambda: reorderings.another(random), None)]
    assert len(answers) > 20
    assert Counter([by_worker(recorded), *answers]) == Counter(level.keys())


def test_where_vertex_code_diverges_the_run_is_finished_and_the_search_goes_on():
    flow = flow_of(gathered(flows.FirstPerEpoch), order_dependent=True)
    bench = bench_of(flow)
    trials = [t for t in islice(solver_trials(bench, Random(0)), 20) if t.source == "z3"]
    assert all(trial.run.breach is None and "termination" in trial.run.reached for trial in trials)
    followed_whole = [trial.solver_steps == len(trial.run.steps) for trial in trials]
    assert True in followed_whole[followed_whole.index(False) :]


def test_a_recording_stops_where_the_model_does():
    bench = bench_of(flows.least)
    moves = bench.run(Setting(), no_preference).schedule.moves
    assert Recording(bench.model(Setting()), [*moves, Flush(0)]).actions == list(moves)
