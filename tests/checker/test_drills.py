import json
import re
from itertools import islice
from pathlib import Path
from random import Random

import pytest

import pointstamp as ps
from pointstamp.recovery import balancing, vetting
from pointstamp.recovery.ledger import newest_manifest
from pointstamp_checker import check
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.drills import DRILLS
from pointstamp_checker.drills.life import vetted
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies import crashing, drilling
from tests.checker import flows

WITH_CRASHES = Conditions(flows.EVERYTHING.properties, crashes=2)


class LastKey(ps.Vertex):
    """After a rescale it can be notified where it has no key for the time, and then it fails."""

    def on_recv(self, port, number, time):
        self.context.keyed_state("seen")[number] = None
        self.context.keyed_state("new", time)[number] = None
        self.notify_at(time)

    def on_notify(self, time):
        new = self.context.keyed_state("new", time)
        self.send_batch(0, [new.popitem()[0], *new], time)
        self.context.discard_state(time)


fragile = flows.flow_of(
    lambda numbers: numbers.exchange(lambda number: number).apply(LastKey),
    sample=[list(range(8)), [1], [2], [3]],
)


def warmed(flow, conditions=WITH_CRASHES):
    bench = flows.bench_of(flow, 2, conditions)
    bench.run(Setting(), no_preference)
    return bench


def drills_of(streams):
    return {next(trials).run.setting.drill for _, trials, _ in streams}


@pytest.mark.slow
def test_every_drill_is_in_the_suite_and_holds():
    taken = set()
    for _, trials, _ in drilling.streams([warmed(flows.least)], True, seed=7):
        for trial in islice(trials, 8):
            assert trial.run.breach is None, trial.run.breach.explanation
            taken.add(trial.run.setting.drill)
    assert taken == set(DRILLS)


def test_without_crashes_no_drill_takes_a_checkpoint():
    bench = warmed(flows.least, flows.EVERYTHING)
    assert drilling.streams([bench], False, seed=0) == []
    of_streams = {"stream", "weak-stream", "lenient-stream"}
    of_loads = {"plans", "rebalancing"}
    of_workers = {"frontiers", "nodes", "reports", "scheduling", "guards"}
    assert drills_of(drilling.streams([bench], True, 0)) == of_workers | of_loads | of_streams


def test_a_flow_whose_output_depends_on_its_workers_is_not_rescaled():
    assert drills_of(drilling.streams([warmed(flows.least)], False, seed=0)) == {"life"}
    unexchanged = flows.flow_of(lambda numbers: numbers.apply(flows.MinPerEpoch))
    assert drilling.streams([warmed(unexchanged)], False, seed=0) == []


def test_state_that_cannot_move_is_refused_and_loses_nothing():
    trials = list(islice(drilling.trials("life", [warmed(flows.least)], Random(0)), 60))
    assert [trial.run.breach for trial in trials] == [None] * 60
    told = [str(step) for trial in trials for step in trial.run.steps]
    assert any("operator 'MinPerEpoch' cannot move" in line for line in told)


def vet_with_one_retry(coordinator, keeper, admit):
    def look():
        if newest := newest_manifest(coordinator.ledger.store):
            admit(newest[1])
            vetting._vet(coordinator, keeper, newest[1])

    try:
        look()
    except ps.InputError:
        look()


@pytest.mark.parametrize(
    ("drill", "module", "name", "wrong", "complaint"),
    [
        ("plans", balancing, "_LEAST_PIECE", 0.5, "A (plan|hot key)"),
        ("plans", balancing, "_RANGES_PER_WORKER", 6, "cold ranges"),
        ("rebalancing", balancing, "_WINDOW_RECORDS", 200, "A move"),
        ("rebalancing", balancing, "_LEAST_GAIN", 0.5, "not proposed"),
        ("rebalancing", balancing, "_REST_PER_PAUSE", 10, "too soon"),
        ("vetted-life", vetting, "_LOOKS", 1, "refusal"),
        ("vetted-life", vetted, "vet", vet_with_one_retry, "is missing"),
        ("vetted-life", vetting, "_vet_attributes", lambda *_: None, "after it had fenced"),
    ],
)
def test_a_drill_sees_a_planted_fault(monkeypatch, drill, module, name, wrong, complaint):
    [builds] = [builds for each, builds, _ in drilling.BUNDLED if each == drill]
    benches = [Bench(drilling.scenario_of(build, 2), WITH_CRASHES) for build in builds]
    monkeypatch.setattr(module, name, wrong)
    trials = islice(drilling.trials(drill, benches, Random(0)), 60)
    breach = next(trial.run.breach for trial in trials if trial.run.breach)
    assert re.search(complaint, breach.explanation)


def test_a_vertex_that_fails_after_a_rescale_is_found_and_replayed(cli):
    (violation,) = check(fragile, crashes=1, seed=0, strategy="random", schedules=600).violations
    assert "rescale" in violation.explanation
    assert "KeyError" in violation.explanation
    assert violation.steps <= 25
    assert cli("replay", violation.file).exit_code == 1

    stored = json.loads(Path(violation.file).read_text())
    for change, cause in [
        ({"drill": "fire"}, "'drill' cannot be 'fire'"),
        ({"drill": None}, "step 1: 'operation' needs 'drill'"),
        ({"drill": "guards"}, "step 1: this drill cannot take"),
    ]:
        Path("changed.json").write_text(json.dumps(stored | change))
        result = cli("replay", "changed.json")
        assert result.exit_code == 2
        assert cause in result.stderr


@pytest.mark.parametrize("kind", ["worker", "supervisor", "kill", "power", "full"])
def test_some_runs_have_only_one_kind_of_fault_and_some_lack_it(kind):
    mixes = [set(crashing.random_mix(Random(seed))) for seed in range(200)]
    assert {kind} in mixes
    assert any(kind not in mix and len(mix) > 1 for mix in mixes)
