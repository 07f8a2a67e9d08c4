import json
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random

import pytest

from pointstamp.worker.core import WorkerCore
from pointstamp_checker import check, shrinking, suite
from pointstamp_checker.bench import Conditions
from pointstamp_checker.campaign import prepared
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.mutants import MUTANTS
from pointstamp_checker.mutants.mutant import Mutant, StaleMutantError
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting
from pointstamp_checker.solver import Enumeration
from pointstamp_checker.strategies import crashing, drawn, seeded
from pointstamp_checker.suite import bundled, corners
from tests.checker import flows
from tests.checker.exhaustive.searching import RELAY

CORE = "pointstamp.worker.core:WorkerCore"
RUNNING_SUM = "pointstamp_checker.suite.corners:running_sum"
LONG_EPOCH = "pointstamp_checker.suite.corners:long_epoch"

# The property that a mutant breaks, whether or not the model notices first. Drills use no model.
BROKEN = {
    "notify-early": "notification-safety",
    "first-port-only": "notification-safety",
    "request-holds-nothing": "exactly-once",
    "retire-before-produce": "notification-safety",
    "clamp-negative-counts": "termination",
    "done-before-clean-up": "termination",
    "complete-early": "exactly-once",
    "drop-last-record": "exactly-once",
    "deliver-twice": "exactly-once",
    "share-records": "determinism",
    "route-by-sender": "determinism",
    "combiner-keeps-rest": "determinism",
    "pressure-never-lifts": "termination",
    "input-waits-for-frontier": "termination",
    "sleep-without-flush": "termination",
    "sleep-when-time-is-up": "termination",
    "snapshot-without-markers": "recovery-equivalence",
    "save-behind-marker": "exactly-once",
    "snapshot-drops-queue": "exactly-once",
    "snapshot-drops-requests": "termination",
    "change-goes-untracked": "recovery-equivalence",
    "log-is-not-replayed": "recovery-equivalence",
    "commit-late-output": "exactly-once",
    "publish-before-commit": "recovery-equivalence",
    "never-republish": "recovery-equivalence",
    "republish-by-appending": "exactly-once",
    "store-skips-sync": "recovery-equivalence",
    "collect-live-objects": "recovery-equivalence",
    "frontier-uncovers-one": "notification-safety",
}


@cache
def _small_flows(workers):
    """Each check begins with a run of every flow, and the others' take most of a second."""
    references = [f"{corners.__name__}:{build.__name__}" for build in corners.CORNERS]
    return [each for each in bundled(workers) if each.reference in [*references, "wordcount"]]


def small_flows(workers):
    """Copies, since a scenario keeps its plans, and a mutant may have made those."""
    return [replace(each) for each in _small_flows(workers)]


def caught(cli, mutant, *options):
    result = cli("check", "--mutant", mutant, "--seed", 0, "--schedules", 1500, "--json", *options)
    assert result.exit_code == 1
    (violation,) = json.loads(result.stdout)["violations"]
    assert "raised" not in violation["explanation"]
    replayed = cli("replay", violation["file"])
    assert replayed.exit_code == 1
    assert replayed.stdout.startswith(f"{violation['property']} is violated")
    return violation


@pytest.mark.slow
@pytest.mark.parametrize("mutant", MUTANTS)
def test_a_bare_check_catches_shrinks_and_replays(cli, mutant):
    assert caught(cli, mutant)["steps"] <= 25


def test_a_fault_that_shrinks_badly_is_sought_again_in_the_smallest_flows(monkeypatch):
    monkeypatch.setattr(shrinking, "_WORK", 0)
    with prepared(Options(mutant="snapshot-without-markers", crashes=1)) as conditions:
        bench = flows.bench_of("pointstamp_checker.suite.corners:early_request", 2, conditions)
        runs = (trial.run for trial in crashing.crash_trials(bench, Random(0)))
        run = next(run for run in runs if run.breach and len(run.steps) > 50)
        found = Counterexample(bench.scenario, run, run.breach, run.schedule)
        small = shrinking.shrink(found, conditions, is_slow=False, is_bundled=True)
    assert small.scenario.name == "last-word"


@pytest.mark.parametrize("mutant", BROKEN)
def test_a_monitor_catches_it_without_the_model(cli, mutant, monkeypatch):
    monkeypatch.setattr(suite, "bundled", small_flows)
    options = "--property", BROKEN[mutant], "--strategy", "random"
    assert caught(cli, mutant, *options)["property"] == BROKEN[mutant]


@pytest.mark.parametrize(
    ("mutant", "flow", "explanation"),
    [
        ("notify-early", RUNNING_SUM, "allows what the rules forbid"),
        ("clamp-negative-counts", RELAY, "the frontier at port"),
        ("drop-last-record", LONG_EPOCH, "but in the model"),
        ("complete-early", RUNNING_SUM, "but its frontier there is"),
    ],
)
def test_conformance_compares_actions_frontiers_callbacks_and_outputs(
    cli, mutant, flow, explanation
):
    violation = caught(cli, mutant, flow, "--property", "conformance", "--strategy", "random")
    assert violation["property"] == "conformance"
    assert explanation in violation["explanation"]


@pytest.mark.parametrize(
    ("source", "strategy"),
    [
        ("random", seeded.lock_step_trials),
        ("policy", seeded.policy_trials),
        ("hypothesis", drawn.schedule_trials),
        ("z3", lambda bench, random: Enumeration(bench, random).trials()),
    ],
)
def test_each_strategy_finds_a_race_that_the_fair_run_misses(source, strategy):
    conditions = Conditions(frozenset(["notification-safety"]))
    bench = flows.bench_of("pointstamp_checker.suite.corners:two_ports", 2, conditions)
    with MUTANTS["first-port-only"].planted():
        assert bench.run(Setting(), no_preference).breach is None
        trials = islice(strategy(bench, Random(0)), 200)
        assert any(trial.run.breach for trial in trials if trial.source == source)


def test_the_runtime_is_restored():
    before = dict(vars(WorkerCore))
    assert not check(flows.least, seed=0, mutant="deliver-twice")
    assert dict(vars(WorkerCore)) == before


@pytest.mark.parametrize(
    ("owner", "attribute", "fault"),
    [
        ("pointstamp.gone:Core", "take", lambda original, core, action: []),
        (CORE, "gone", lambda original, core: []),
        (CORE, "take", lambda original, core: []),
        (CORE, "take", lambda original, core, action: core.gone),
    ],
)
def test_a_mutant_that_no_longer_fits_is_an_error(monkeypatch, owner, attribute, fault):
    monkeypatch.setitem(MUTANTS, "stale", Mutant("stale", "", owner, attribute, fault))
    with pytest.raises(StaleMutantError, match="no longer fits"):
        check(flows.least, mutant="stale")
