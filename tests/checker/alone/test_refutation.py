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

REWRITING = "assigning(fencing.PRUNE, fencing.author[fencing.n].becomes(fencing.r))"
_COUNTS = "counts_in(durable[p])"
LAZY_RECOVERY = f"""assigning(
    assigning(RECOVER, unsent[p].becomes(op.minus(unsent[p], {_COUNTS}))),
    view[r].becomes(op.plus(op.plus(view[r], {_COUNTS}), {_COUNTS}), for_each=r),
)"""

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
        "the file lacks",
    ),
    ("productions-apply-exactly-once", "sparing(delivery.ACCEPT, delivery.maybe)", "applied twice"),
    (
        "nothing-acknowledged-is-lost",
        "assigning(delivery.RELAPSE, delivery.issued[()].becomes(delivery.sealed[()]))",
        "counts as delivered",
    ),
    (
        "a-production-can-always-be-delivered",
        "replace(delivery.ACKNOWLEDGE, guards=[delivery.safe_table[delivery.n]])",
        "is due, and is not enabled",
    ),
    ("watermarks-never-move-back", "replace(partitions.JOIN, guards=())", "moves back"),
    ("watermarks-never-pass-pending-work", "sparing(partitions.WAKE, watermarks.own)", "released"),
    (
        "a-timer-has-seen-every-earlier-record",
        "replace(watermarks.FIRE, guards=watermarks.FIRE.guards[:2])",
        "while work at",
    ),
    (
        "lateness-is-a-partitions-own",
        "sparing(partitions.EXCUSE, watermarks.cause)",
        "the position",
    ),
    ("watermarks-keep-up", "replace(watermarks.MERGE, updates=())", "should reach"),
    ("fenced-run-adds-nothing", REWRITING, "rewrites manifest"),
    ("propagation-gives-the-frontier", "replace(propagation.APPLY, updates=())", "sum of changes"),
    (
        "accumulation-refines-flush-and-learn",
        "sparing(accumulation.ANNOUNCE, accumulation.inbound)",
        "lacks more than the sums",
    ),
    (
        "a-waiting-item-keeps-its-turn",
        "replace(brooklet.INVOKE, updates=[replace(brooklet.INVOKE.updates[0], "
        "value=brooklet.firings.later_items(brooklet.items[brooklet.p]))])",
        "no longer at the head",
    ),
    ("shared-variables-are-used-in-turn", "sparing(locking.LOCK, locking.locked)", "they share"),
    (
        "back-pressure-bounds-the-queues",
        "replace(locking.ENQUEUE, guards=locking.ENQUEUE.guards[:-1])",
        "and has room for",
    ),
    ("safe-back-pressure-never-deadlocks", "sparing(locking.UNLOCK, locking.locked)", "deadlock"),
    (
        "range-then-istream-means-what-cql-says",
        "sparing(translation.SLIDE, translation.panes)",
        "instant",
    ),
    ("no-stall", "replace(START, guards=(*START.guards, op.differ(p, p)))", "of greeter"),
    ("exactly-once-delivery", "sparing(FEED, script)", "it has 2, and should have 1"),
    (
        "exactly-once-delivery",
        "assigning(RECEIVE, script[p].becomes(images.no_script()))",
        "it has 0, and should have 1",
    ),
    ("exactly-once-publication", "sparing(PUBLISH, owed)", "still owed"),
    ("exactly-once-publication", "replace(PUBLISH, guards=[images.false()])", "is not enabled"),
    (
        "exactly-once-publication",
        "assigning(PUBLISH, published[()].becomes(committed[()]))",
        "before its turn",
    ),
    ("recovery-equivalence", "sparing(RECOVER, down)", "the workers that are down are"),
    ("recovery-equivalence", "replace(RECOVER, guards=[images.false()])", "cannot recover"),
    ("recovery-equivalence", "sparing(RECEIVE, memory)", "as the callback left them"),
    ("recovery-equivalence", "sparing(LEARN, announced)", "from a length of 1 to 1"),
    ("recovery-equivalence", "sparing(SNAPSHOT, staged)", "prepared and staged output"),
]


def test_each_theorem_has_a_mistake():
    assert {theorem for theorem, _, _ in MISTAKES} == set(THEOREMS)


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_standard_rules_are_refuted_by_nothing():
    for rule_set, theorems in claims.THEOREMS.items():
        subjects = refutation.subjects_of(rule_set, RULEBOOK)
        wanted = [*theorems, *claims.HARMS, "termination"]
        assert refutation.search(subjects, wanted, 8_000) == {}


def test_a_theorem_that_is_still_true_is_not_refuted(monkeypatch):
    monkeypatch.setitem(refutation.STEPS, "dataflow", 1)
    hasty = without(RULEBOOK, "notify", "guard", len(RULEBOOK["notify"].guards) - 1)
    assert list(refute(hasty, claims.THEOREMS["dataflow"])) == ["notification-safety"]


@pytest.mark.parametrize(
    ("rule", "true"),
    [
        # Views that count too much, until a flush corrects them.
        (LAZY_RECOVERY, claims.THEOREMS["dataflow"]),
        # Only which outstanding counts are positive matters.
        (
            "assigning(COMMIT, outstanding[()].becomes(op.plus(tallied[()], tallied[()])))",
            claims.THEOREMS["dataflow"],
        ),
        # The history loses its output too, so a checkpoint is still one of its states.
        ("sparing(RECEIVE, staged)", ["consistent-cut", "recovery-equivalence"]),
        # That theorem leaves recoveries out.
        ("replace(RECOVER, guards=())", ["frontiers-never-move-back"]),
    ],
    ids=["lazy views", "doubled counts", "no output", "needless recovery"],
)
def test_a_judge_is_no_stricter_than_its_theorem(rules_file, rule, true):
    subjects = refutation.subjects_of("dataflow", load_rules(rules_file(rule)))
    crashing = [subject for subject in subjects if subject.latitude.crashes]
    assert refutation.search(crashing[:2], true, 2_000) == {}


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
