import time
from random import Random

import pytest

from pointstamp_checker import sometimes
from pointstamp_checker.moves import Ask
from pointstamp_checker.solver import goals, pursue
from pointstamp_checker.solver.circuit import TRUE
from pointstamp_checker.solver.search import Search
from pointstamp_checker.solver.space import Space
from pointstamp_checker.solver.unrolling import Question
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_checker.sometimes import SITUATIONS, Transition
from pointstamp_spec.actions import Commit, Crash, Publish
from tests.checker import flows
from tests.checker.solver import plain
from tests.checker.solver.instances import CORNERS, ONE_RECORD, PASSED_ON, bench_of, model_of


def is_met(model, situation, before, action):
    if not isinstance(action, situation.kinds):
        return False
    return situation.holds(Transition(model, before, action, model.step(before, action).state))


@pytest.fixture(scope="module")
def positions():
    space = Space(model_of(bench_of(f"{CORNERS}:drained_loop", crashes=2)))
    random = Random(0)
    walks = [space.walk(space.origin(2, 3), 90, random) for _ in range(30)]
    return space, [stride.before for walk in walks for stride in walk]


@pytest.mark.parametrize("name", SITUATIONS)
def test_a_formula_holds_just_where_its_situation_does(name, positions):
    (space, everywhere), situation, random = positions, SITUATIONS[name], Random(0)
    tried = {True: 0, False: 0}
    for position in random.sample(everywhere, len(everywhere)):
        actions = [each for each in space.enabled(position) if isinstance(each, situation.kinds)]
        expected = any(is_met(space.model, situation, position.state, each) for each in actions)
        if actions and tried[expected] < 3:
            tried[expected] += 1
            vocabulary = Vocabulary(space, position, goals.GOALS[situation].reads)
            for action in actions:
                vocabulary.explore(1, 0, random, [action])
            search = Search(vocabulary, 1, random, aim=goals.GOALS[situation].aim)
            assert bool(search.sample(Question.GOAL)) == expected
        if min(tried.values()) == 3:
            return
    pytest.fail(f"the walks met too few cases: {tried}")


@pytest.mark.parametrize(
    ("name", "flow", "crashes", "fewest"),
    [
        ("negative-count", flows.least, 0, 3),
        ("changes-cancel", ONE_RECORD, 0, 2),
        ("message-behind-marker", flows.least, 1, 4),
        ("crash-before-publish", PASSED_ON, 1, 8),
    ],
)
def test_a_goal_is_impossible_until_the_bound_admits_the_shortest_way(name, flow, crashes, fewest):
    bench, situation = bench_of(flow, crashes=crashes), SITUATIONS[name]
    assert plain.fewest_steps(model_of(bench), [situation], crashes, fewest) == {situation: fewest}

    too_short = pursue(bench, situation, steps=fewest - 1)
    assert (too_short.outcome, too_short.trial) == ("impossible", None)
    assert f"up to {fewest - 1} actions" in too_short.bound

    found = pursue(bench, situation, steps=fewest)
    assert (found.outcome, found.trial.run.breach) == ("reached", None)
    *way, last = [m for m in found.trial.run.schedule.moves[: found.step] if m != Ask()]
    state = model_of(bench).initial()
    for action in way:
        state = model_of(bench).step(state, action).state
    assert is_met(model_of(bench), situation, state, last)


def test_on_a_tiny_instance_the_answers_are_about_schedules_of_any_length():
    bench = bench_of(ONE_RECORD)
    situations = [each for each in SITUATIONS.values() if not each.needs_crashes]
    possible = plain.fewest_steps(model_of(bench), situations)
    assert 0 < len(possible) < len(situations)
    for situation in situations:
        pursuit = pursue(bench, situation)
        assert pursuit.outcome == ("reached" if situation in possible else "impossible")
        assert "of any length" in pursuit.bound


def test_a_goal_beyond_the_default_bound_is_reached_from_further_on():
    bench = bench_of(f"{CORNERS}:running_sum", crashes=1)
    pursuit = pursue(bench, sometimes.crash_before_publish)
    assert (pursuit.outcome, pursuit.trial.run.breach) == ("reached", None)
    moves = pursuit.trial.run.schedule.moves[: pursuit.step]
    kinds = [type(move) for move in moves if isinstance(move, Commit | Publish | Crash)]
    assert kinds[-2:] == [Commit, Crash]


def test_when_z3_gives_up_the_outcome_is_unknown():
    for situation in (sometimes.negative_count, sometimes.incomparable_frontier):
        pursuit = pursue(bench_of(flows.least), situation, steps=8, effort=1)
        assert (pursuit.outcome, pursuit.trial) == ("unknown", None)
        assert "Z3 gave up" in pursuit.reason


def test_a_deadline_in_the_middle_of_a_proof_gives_unknown():
    bench = bench_of(flows.least, deadline=time.monotonic() + 0.7)
    pursuit = pursue(bench, sometimes.incomparable_frontier, steps=16, effort=2**31)
    assert (pursuit.outcome, pursuit.reason) == ("unknown", "the time ran out")


def test_a_formula_that_is_wrong_is_not_believed(monkeypatch):
    wrong = goals.Goal(lambda step: TRUE, ())
    monkeypatch.setitem(goals.GOALS, sometimes.incomparable_frontier, wrong)
    pursuit = pursue(bench_of(ONE_RECORD), sometimes.incomparable_frontier)
    assert (pursuit.outcome, pursuit.reason) == ("unknown", "the model denies what Z3 found")


def test_a_flow_that_the_model_cannot_hold_gives_unknown():
    bench = bench_of(flows.flow_of(flows.gathered(flows.Locked)))
    pursuit = pursue(bench, sometimes.negative_count)
    assert pursuit.outcome == "unknown"
    assert "cannot be deep-copied" in pursuit.reason
