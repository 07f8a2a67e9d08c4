import json
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp_checker import check, replay
from pointstamp_checker.alone import probes
from pointstamp_checker.storage import schedule_file
from pointstamp_model import Model
from pointstamp_spec.program import deal
from tests.checker.alone.conftest import HARMLESS, HASTY
from tests.model.programs import all_states

TOTAL, RELAY = (f"{probes.__name__}:{name}" for name in ("total", "relay"))
ONE_NUMBER = {"numbers": [[1]]}


def violation_of(report):
    (violation,) = report.violations
    assert report.verdict == report.properties[violation.property] == "violated"
    return violation


def test_a_violation_is_shrunk_saved_and_replayed(rules_file):
    violation = violation_of(check(TOTAL, seed=1, rules=rules_file(HASTY)))
    assert (violation.property, violation.steps) == ("notification-safety", 3)
    assert replay(violation.file).text == violation.explanation
    assert "under the rules of mine.py (changed: notify)" in violation.explanation
    assert len(schedule_file.load(Path(violation.file)).schedule.moves) == 3

    rules_file(HARMLESS)
    mended = replay(violation.file)
    assert mended
    assert mended.is_stale


def test_a_harmless_change_is_exhausted_and_conformance_is_not_claimed(rules_file):
    report = check(
        TOTAL, inputs=ONE_NUMBER, strategy="exhaustive", in_flight=0, rules=rules_file(HARMLESS)
    )
    assert report
    statuses = dict(report.properties)
    for name in ("conformance", "recovery-equivalence", "consistent-cut"):
        assert statuses.pop(name) == "inapplicable"
    assert set(statuses.values()) == {"exhausted"}
    plain = all_states(Model(deal(probes.total().plan(), 2, ONE_NUMBER)))
    assert report.coverage.searches[0].states == len(plain)


def test_crashes_are_exhausted_too(rules_file):
    rules = rules_file("replace(COMMIT, guards=COMMIT.guards[:-1])")
    report = check(RELAY, 1, 1, inputs=ONE_NUMBER, strategy="exhaustive", rules=rules)
    assert report.properties["recovery-equivalence"] == "exhausted"
    assert report.properties["consistent-cut"] == "exhausted"


def test_a_seed_and_a_count_fix_the_report(rules_file):
    one, other = (check(TOTAL, 2, 1, 7, schedules=6, rules=rules_file(HARMLESS)) for _ in "12")
    assert one == other
    assert one.schedules == 6


def test_a_rule_that_never_took_a_step_is_inconclusive(rules_file):
    report = check(TOTAL, schedules=3, rules=rules_file("sparing(RECOVER, network)"))
    assert report.verdict == "inconclusive"
    assert "The changed rule 'recover' never took a step. It needs --crashes." in report.notes


@pytest.mark.parametrize(
    ("rule", "violated", "cause"),
    [
        ("replace(LEARN, guards=())", "steps-are-defined", "head has no value"),
        (
            "replace(LEARN, guards=[op.nonzero(op.head(announced[q, p]))])",
            "steps-are-defined",
            "head has no value",
        ),
        ("replace(FLUSH, guards=[op.differ(p, p)])", "recovery-equivalence", "no flush or learn"),
        ("sparing(FEED, script)", "exactly-once", "the wrong feedings left"),
        ("replace(FEED, contract=[op.differ(p, p)])", "termination", "contract[0] of the rule"),
        ("sparing(RECEIVE, network)", "exactly-once", "has received it or never sent it"),
        ("sparing(RECOVER, memory)", "recovery-equivalence", "another memory"),
    ],
)
def test_a_broken_rule_is_a_violation_that_replays(rules_file, rule, violated, cause):
    report = check(TOTAL, crashes=1, seed=1, max_steps=200, rules=rules_file(rule))
    violation = violation_of(report)
    assert violation.property == violated
    assert cause in violation.explanation
    assert cause in replay(violation.file).text


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("replace(FLUSH, guards=[op.differ(p, p)])", "Nothing more can happen"),
        ("sparing(FEED, script)", "had not ended after 200 steps"),
    ],
)
def test_a_run_that_cannot_end_violates_termination(rules_file, rule, cause):
    options = {"seed": 1, "max_steps": 200, "properties": ["termination"]}
    violation = violation_of(check(TOTAL, crashes=1, rules=rules_file(rule), **options))
    assert violation.property == "termination"
    assert cause in violation.explanation
    assert cause in replay(violation.file).text


def test_notifications_out_of_order_change_a_running_sum(rules_file):
    rules = rules_file("replace(NOTIFY, guards=NOTIFY.guards[:-2] + NOTIFY.guards[-1:])")
    flow, inputs = "pointstamp_checker.suite.corners:running_sum", {"numbers": [[1], [2]]}
    violation = violation_of(check(flow, 1, seed=1, inputs=inputs, rules=rules))
    assert violation.property == "determinism"
    assert replay(violation.file).text == violation.explanation


def test_only_the_chosen_property_is_judged(rules_file):
    report = check(TOTAL, seed=1, properties="determinism", rules=rules_file(HASTY))
    assert violation_of(report).property == "determinism"
    assert list(report.properties) == ["determinism"]


@pytest.mark.parametrize(
    ("options", "violated"),
    [
        ({"expected": {"sums": {0: [4]}}}, "determinism"),
        ({"invariants": [lambda outputs: 1 not in outputs["sums"]]}, "invariant"),
        ({"invariants": [(probes.Sum, lambda vertex: not vertex.sums)]}, "invariant"),
    ],
)
def test_what_the_user_claims_is_judged(rules_file, options, violated):
    report = check(TOTAL, seed=1, rules=rules_file(HARMLESS), **options)
    assert violation_of(report).property == violated


def test_a_vertex_that_raises_is_reported_whichever_property_is_chosen(rules_file):
    flow = ps.Dataflow()
    flow.input("numbers", sample=[[0]]).map(lambda number: 1 / number).output("inverses")
    violation = violation_of(check(flow, properties="exactly-once", rules=rules_file(HARMLESS)))
    assert "ZeroDivisionError" in violation.explanation
    assert replay(violation.file, flow).is_violated


@pytest.mark.parametrize(
    "options", [{"mutant": "any"}, {"processes": True}, {"strategy": "z3"}, {"goals": "all"}]
)
def test_what_needs_a_runtime_is_refused(rules_file, options):
    with pytest.raises(ps.InputError, match="the model runs alone"):
        check(TOTAL, rules=rules_file(HASTY), **options)


def test_the_suite_lets_callbacks_do_what_a_weaker_contract_allows(cli, rules_file):
    rules_file("replace(FEED, contract=FEED.contract[:-1])")
    result = cli("check", "--rules", "mine.py", "--seed", "1", "--json")
    assert result.exit_code == 1
    (violation,) = json.loads(result.stdout)["violations"]
    assert "but this callback also sends [0]" in violation["explanation"]
    assert cli("replay", violation["file"]).exit_code == 1


def test_a_changed_rule_of_fencing_exhausts_its_instances(cli, rules_file):
    rules_file("replace(fencing.UPLOAD, guards=fencing.UPLOAD.guards[1:])")
    report = json.loads(cli("check", "--rules", "mine.py", "--json").stdout)
    assert (report["verdict"], report["schedules"]) == ("holds", 0)
    assert report["properties"]["fenced-run-adds-nothing"] == "exhausted"


@pytest.mark.parametrize(
    ("rule", "theorem"),
    [
        ("replace(partitions.JOIN, guards=())", "watermarks-never-move-back"),
        ("sparing(delivery.ACCEPT, delivery.maybe)", "productions-apply-exactly-once"),
    ],
)
def test_a_changed_rule_of_watermarks_or_delivery_is_checked(cli, rules_file, rule, theorem):
    rules_file(rule)
    report = json.loads(cli("check", "--rules", "mine.py", "--json").stdout)
    assert report["properties"][theorem] == "violated"
    assert cli("replay", report["violations"][0]["file"]).exit_code == 1


def test_propagation_out_of_order_never_ends(cli, rules_file):
    rules_file("replace(propagation.PROPAGATE, guards=propagation.PROPAGATE.guards[:1])")
    report = json.loads(cli("check", "--rules", "mine.py", "--json").stdout)
    assert report["properties"]["runs-end"] == "violated"
    assert "chase its echo" in cli("replay", report["violations"][0]["file"]).stdout


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"rules": {"file": "gone.py"}}, "there is no rules file gone.py"),
        ({"rules": 3}, "3 is not an object"),
        ({"rules": {"without": ["flush", "guard", 9]}}, r"there is no guards\[9\] of flush"),
        ({"rules": {"without": ["dream"]}}, "'without' cannot be"),
        ({"claim": "luck"}, "there is no claim 'luck'"),
        ({"instance": "none"}, "there is no instance 'none'"),
        ({"actions": [{"action": "ask"}]}, "step 1: the model has no action 'ask'"),
        ({"actions": [{"action": "start", "worker": 5, "stage": "sum"}]}, "'worker' cannot be 5"),
        ({"actions": [{"action": "deviate", "deviation": "lie"}]}, "there is no deviation 'lie'"),
    ],
)
def test_a_malformed_file_is_refused(rules_file, edit, message):
    path = rules_file(HASTY)
    file = path.parent / violation_of(check(TOTAL, seed=1, rules=path)).file
    file.write_text(json.dumps(json.loads(file.read_text()) | edit))
    with pytest.raises(ps.InputError, match=message):
        replay(file)


def test_a_bad_rules_file_is_bad_input(cli, rules_file):
    rules_file("NOTIFY")
    result = cli("check", "--rules", "mine.py")
    assert result.exit_code == 2
    assert "mine.py changes no rule" in result.stderr
