import os
import subprocess
import sys

import pytest

from pointstamp import InputError
from pointstamp_checker import refutation, replay
from pointstamp_checker.alone import claims
from pointstamp_checker.alone.changes import without
from pointstamp_checker.refutation import refute
from pointstamp_spec.rule_files import load_rules
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.alone.conftest import HARMLESS, HASTY

THEOREMS = [theorem for theorems in claims.THEOREMS.values() for theorem in theorems]

# For each way in which a theorem can be false: a mistake, and a part of the message.
MISTAKES = [
    ("notification-safety", HASTY, "could still result in a record"),
    (
        "progress-safety",
        "assigning(RECEIVE, unsent[p].becomes(op.minus(unsent[p], held[p])))",
        "nothing that could result in it",
    ),
    (
        "frontiers-never-move-back",
        "assigning(FLUSH, view[p].becomes(unsent[p]))",
        "now it has a positive count",
    ),
    ("no-stall", "sparing(LEARN, view)", "no callback is enabled"),
    ("exactly-once-delivery", "sparing(RECOVER, network)", "neither received nor in flight"),
    ("exactly-once-delivery", "sparing(CRASH, network)", "has received it or never sent it"),
    (
        "exactly-once-publication",
        "assigning(PUBLISH, published[()].becomes(op.post(published[()], committed[()])))",
        "published more often",
    ),
    (
        "exactly-once-publication",
        "assigning(CRASH, published[()].becomes(images.no_messages()))",
        "taken back",
    ),
    ("exactly-once-publication", "sparing(PUBLISH, published)", "due, but not published"),
    ("consistent-cut", "sparing(PAUSE, cut)", "durable image is not its state"),
    ("consistent-cut", "sparing(COMMIT, committed)", "the committed output lacks"),
    ("consistent-cut", "sparing(COMMIT, outstanding)", "as outstanding"),
    ("recovery-equivalence", "sparing(RECOVER, memory)", "it has another memory"),
    ("recovery-equivalence", "sparing(CRASH, view)", "but the true counts are"),
    (
        "propagation-gives-the-frontier",
        "sparing(propagation.PROPAGATE, propagation.frontier)",
        "the work list is empty",
    ),
    (
        "fenced-run-adds-nothing",
        "replace(fencing.CONFIRM, guards=fencing.CONFIRM.guards[:1])",
        "run",
    ),
    ("fenced-run-deletes-nothing-live", "replace(fencing.DISCARD, guards=())", "is live"),
    (
        "fenced-run-writes-only-committed-bytes",
        "replace(fencing.WRITE, guards=fencing.WRITE.guards[:1])",
        "is committed",
    ),
]


def test_each_theorem_has_a_mistake():
    assert {theorem for theorem, _, _ in MISTAKES} == set(THEOREMS)


@pytest.mark.parametrize(("theorem", "rule", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_is_refuted_by_a_short_run_that_replays(rules_file, theorem, rule, message):
    path = rules_file(rule)
    (found,) = refute(load_rules(path), [theorem], path).values()
    assert found.theorem == theorem
    assert message in found.message
    assert 0 < len(found.steps) <= 20

    found.save(file := path.parent / "saved" / "run.json")
    again = replay(file)
    assert again.is_violated
    assert found.message[1:] in again.text
    assert all(step in again.text for step in found.steps)
    assert replay(file, rules=rules_file(HARMLESS, "harmless.py"))


def test_the_standard_rules_are_refuted_by_nothing():
    for rule_set, theorems in claims.THEOREMS.items():
        subjects = refutation.subjects_of(rule_set, RULEBOOK)
        wanted = [*theorems, *claims.HARMS, "termination"]
        assert refutation.search(subjects, wanted, 8_000) == {}


def test_a_theorem_that_is_still_true_is_not_refuted(monkeypatch):
    monkeypatch.setitem(refutation.STEPS, "dataflow", 1)
    hasty = without(RULEBOOK, "notify", "guard", len(RULEBOOK["notify"].guards) - 1)
    assert list(refute(hasty, claims.THEOREMS["dataflow"])) == ["notification-safety"]


def test_a_run_under_rules_from_no_file_asks_for_one(rules_file):
    path = rules_file(HASTY)
    refute(load_rules(path), ["notification-safety"])["notification-safety"].save(
        file := path.with_name("run.json")
    )
    with pytest.raises(InputError, match="name one with --rules"):
        replay(file)
    assert replay(file, rules=path).is_violated


def test_a_refutation_does_not_depend_on_the_order_of_sets(rules_file):
    program = (
        "from pointstamp_checker.refutation import refute\n"
        "from pointstamp_spec.rule_files import load_rules\n"
        "print(refute(load_rules('mine.py'), ['progress-safety'])['progress-safety'][:3])"
    )
    rules_file("replace(RECEIVE, contract=())")
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0] == runs[1]
