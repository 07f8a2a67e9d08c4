import json
from itertools import islice
from random import Random

import pytest

from pointstamp.loading import load_flow
from pointstamp_checker import campaign, suite
from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.mutants import planted
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting
from pointstamp_checker.shrinking import shrink
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies.drawn import flow_trials
from pointstamp_checker.streams import weights_of
from pointstamp_checker.suite import generated, recipes
from pointstamp_spec.time import Time
from tests.checker.flows import EVERYTHING

SMALL_AND_LARGE = ("last-word", "mentions")


def test_a_bare_check_holds_and_says_what_it_covered(cli):
    schedules = 2 * len(suite.bundled(2)) + 30  # Each flow needs two.
    result = cli("check", "--seed", 0, "--schedules", schedules)
    assert result.exit_code == 0, result.stdout
    for part in ("components", "early-request", "drills", "production scheduler", "holds"):
        assert part in result.stdout


def test_the_suite_generates_flows(cli, monkeypatch):
    few = suite.bundled(2)[:2]
    monkeypatch.setattr(suite, "bundled", lambda workers: few)
    result = cli("check", "--strategy", "hypothesis", "--crashes", 0, "--seed", 0, "--schedules", 8)
    assert result.exit_code == 0, result.stdout
    assert "generated" in result.stdout


def test_a_slow_machine_leaves_a_bare_check_conclusive(cli, monkeypatch):
    few = suite.bundled(2)[:3]
    monkeypatch.setattr(suite, "bundled", lambda workers: few)
    monkeypatch.setattr(campaign, "DEFAULT_SECONDS", 1e-6)
    assert cli("check", "--seed", 0).exit_code == 0
    assert cli("check", "--seed", 0, "--seconds", 1e-6).exit_code == 3


def test_a_large_flow_takes_little_from_the_small_ones():
    benches = [Bench(each, EVERYTHING) for each in suite.bundled(2) if each.name in SMALL_AND_LARGE]
    for bench in benches:
        bench.run(Setting(), no_preference, lock_step=False)
    small, large = weights_of(benches).values()
    assert small > 3 * large


def test_every_bundled_flow_has_an_oracle_for_every_output():
    for scenario in suite.bundled(2):
        assert set(scenario.expected) == set(scenario.plan().outputs)
        assert load_flow(scenario.reference).samples == scenario.inputs


@pytest.mark.parametrize("budget", [1, 700])
def test_an_epoch_larger_than_the_room_in_flight_is_summed(budget):
    (scenario,) = (each for each in suite.bundled(2) if each.name == "long-epoch")
    assert scenario.expected == {"outside": {0: [15]}, "inside": {0: [15]}}
    run = Bench(scenario, EVERYTHING).run(Setting(batch_size=1, budget=budget), no_preference)
    assert run.breach is None
    assert "termination" in run.reached


def test_a_recipe_means_what_it_says():
    recipe = [["loop", [["increment"], ["fork", [["delay"]]]]], ["sum"]]
    # Two rounds make 5 into 7, once in epoch 0, twice in epoch 1 and once in epoch 2.
    assert recipes.evaluate(recipe, [(Time(0), 5)], 2) == [
        (Time(0), 7),
        (Time(1), 14),
        (Time(2), 7),
    ]


def test_generated_flows_hold_and_have_nested_loops_exchanges_and_broadcasts():
    trials = list(islice(flow_trials(EVERYTHING, [2], Random(0)), 30))
    assert [trial.run.breach for trial in trials] == [None] * 30
    plans = [trial.bench.scenario.plan() for trial in trials]
    assert any(stage.depth >= 2 for plan in plans for stage in plan.stages.values())
    pacts = {type(edge.pact).__name__ for plan in plans for edge in plan.edges.values()}
    assert {"Exchange", "Broadcast"} <= pacts
    assert any("notification-safety" in trial.run.reached for trial in trials)


def test_a_generated_flow_is_shrunk_and_rebuilt_from_its_file(cli):
    recipe = [["increment"], ["loop", [["hold"]]], ["sum"], ["filter"]]
    scenario = generated.scenario(recipe, 2, {"numbers": [[1, 2, 3, 4], [5]]})
    with planted("route-by-sender"):
        run = Bench(scenario, EVERYTHING).run(Setting(), no_preference)
        found = Counterexample(scenario, run, run.breach, run.schedule)
        small = shrink(found, EVERYTHING, is_slow=False)
    assert json.loads(small.scenario.params["recipe"]) == [["sum"]]
    assert small.scenario.records == 2
    file = schedule_file.save(small, Options(mutant="route-by-sender"))
    assert cli("replay", file).exit_code == 1
