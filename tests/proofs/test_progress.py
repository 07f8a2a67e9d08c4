"""The theorems hold of the rules as they are, and of no rules that are unsafe."""

from dataclasses import replace

import pytest
import z3

from pointstamp_proofs import kernel
from pointstamp_proofs.ghosts import ANY_WORLD, world_after
from pointstamp_proofs.invariants import INVARIANTS
from pointstamp_proofs.kernel import Status
from pointstamp_proofs.logic import some_point
from pointstamp_proofs.lower import lower_rule
from pointstamp_proofs.progress import theorems
from pointstamp_proofs.readings import READINGS
from pointstamp_proofs.trusted import Trusted
from pointstamp_spec import rules
from pointstamp_spec.actions import Feed, Flush, Learn, Notify, Receive, Start
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Operator, Sort, every, some
from pointstamp_spec.rules import RULES, announced, p, q, r, unsent, view, x, y


def failure(kind, rule, obligation):
    """How one obligation fares when `rule` takes the place of the rule for `kind`."""
    variant = theorems({Notify: rules.NOTIFY, kind: rule})
    (found,) = (o for theorem in variant for o in theorem.obligations if o.name == obligation)
    return kernel.discharge(found, effort=300_000)


def assert_refuted(kind, rule, obligation):
    assert failure(kind, rule, obligation).status is Status.REFUTED


def without(items, index):
    return tuple(item for item in items if item is not items[index])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_theorem_is_proved_under_other_solver_seeds(seed):
    results = kernel.prove(theorems(), seed=seed)
    assert [(result.status, result.failures) for result in results] == [(Status.PROVED, ())] * 6


def test_every_rule_must_preserve_every_invariant():
    names = {obligation.name for theorem in theorems() for obligation in theorem.obligations}
    assert names >= {f"{r.name} preserves {i.name}" for r in RULES.values() for i in INVARIANTS}


def test_the_last_theorem_lists_all_that_is_trusted():
    assert theorems()[-1].assumes == list(Trusted)


@pytest.mark.parametrize("kind", [Start, Feed, Receive, Notify])
def test_the_proof_covers_callbacks_that_both_send_and_acquire(kind):
    before = ANY_WORLD
    step = lower_rule(RULES[kind], before.state)
    after, worker = world_after(before, step), step.bindings["worker"]
    assert kernel.can_hold(
        [
            *(invariant.holds(before) for invariant in INVARIANTS),
            *step.guards,
            *step.contract,
            some_point(lambda x: after.in_flight().at(x) > before.in_flight().at(x)),
            some_point(lambda x: after.held(worker).at(x) > before.held(worker).at(x)),
        ]
    )


def test_the_invariants_allow_a_negative_count_in_a_view():
    negative = some_point(lambda x: ANY_WORLD.view(z3.IntVal(0)).at(x) < 0)
    assert kernel.can_hold([*(invariant.holds(ANY_WORLD) for invariant in INVARIANTS), negative])


@pytest.mark.parametrize(
    ("kind", "index", "obligation"),
    [
        (Receive, 2, "receive preserves work-is-never-negative"),
        (Notify, 4, "notify waits until its inputs are done"),
        (Learn, 0, "learn preserves queues-are-sound"),
    ],
)
def test_a_dropped_guard_is_refuted(kind, index, obligation):
    rule = RULES[kind]
    assert_refuted(kind, replace(rule, guards=without(rule.guards, index)), obligation)


@pytest.mark.parametrize("kind", [Start, Feed, Receive, Notify])
@pytest.mark.parametrize("index", [-2, -1], ids=["asks for the past", "sends into the past"])
def test_a_callback_that_can_reach_into_the_past_is_refuted(kind, index):
    rule = replace(RULES[kind], contract=without(RULES[kind].contract, index))
    assert_refuted(kind, rule, f"{rule.name} revives nothing")


@pytest.mark.parametrize("kind", [Start, Feed, Notify])
def test_giving_up_a_capability_that_is_not_held_is_refuted(kind):
    rule = replace(RULES[kind], contract=without(RULES[kind].contract, 0))
    assert_refuted(kind, rule, f"{rule.name} preserves work-is-never-negative")


def test_the_other_guards_are_not_needed_for_safety():
    loose = {kind: replace(RULES[kind], guards=()) for kind in (Start, Feed, Flush)}
    loose[Notify] = replace(rules.NOTIFY, guards=rules.NOTIFY.guards[-1:])
    assert {result.status for result in kernel.prove(theorems(loose))} == {Status.PROVED}


def test_sending_at_the_very_pointstamp_of_a_capability_is_refuted():
    *others, sends_later = rules.FEED.contract
    rights = sends_later.body.domain
    sends_no_earlier = every(y, sends_later.domain, some(x, rights, op.could_result_in(x, y)))
    rule = replace(rules.FEED, contract=(*others, sends_no_earlier))
    assert_refuted(Feed, rule, "feed preserves changes-are-justified")


def test_a_notify_that_overlooks_messages_at_its_own_time_is_refuted():
    only_earlier = every(
        y, op.at_inputs(rules.v, rules.t), every(x, view[p], op.negation(op.precedes(x, y)))
    )
    rule = replace(rules.NOTIFY, guards=(*rules.NOTIFY.guards[:-1], only_earlier))
    assert_refuted(Notify, rule, "notify waits until its inputs are done")


@pytest.mark.parametrize(
    ("kind", "index"), [(Flush, 0), (Flush, 1), (Flush, 2), (Learn, 0), (Learn, 1)]
)
def test_a_dropped_update_of_flush_or_learn_is_refuted(kind, index):
    rule = replace(RULES[kind], updates=without(RULES[kind].updates, index))
    assert_refuted(kind, rule, f"{rule.name} preserves counts-are-conserved")


@pytest.fixture
def losses(monkeypatch):
    """An operator that keeps only the negative counts."""
    operator = Operator("losses", (Sort.COUNTS,), Sort.COUNTS, "#1^-", meaning=None)
    monkeypatch.setitem(READINGS, operator, lambda counts: counts - counts.positive_part())
    return operator


def test_a_flush_that_announces_losses_before_gains_is_refuted(losses):
    part = losses(unsent[p])
    updates = (
        view[p].becomes(op.plus(view[p], part)),
        announced[p, r].becomes(op.append(announced[p, r], part), r, where=op.differ(r, p)),
        unsent[p].becomes(op.minus(unsent[p], part)),
    )
    rule = replace(rules.FLUSH, updates=updates)
    assert failure(Flush, rule, "flush preserves counts-are-conserved") is None
    assert_refuted(Flush, rule, "flush preserves changes-are-justified")


def test_a_learn_that_applies_only_losses_is_refuted(losses):
    applied = view[p].becomes(op.plus(view[p], losses(op.head(announced[q, p]))))
    rule = replace(rules.LEARN, updates=(applied, rules.LEARN.updates[1]))
    assert_refuted(Learn, rule, "learn preserves counts-are-conserved")


def test_a_start_with_changes_that_nobody_made_is_refuted():
    initially = (*rules.INITIALLY, unsent[p].becomes(op.capabilities(op.opening())))
    results = kernel.prove(theorems({Notify: rules.NOTIFY}, initially))
    statuses = {result.theorem.name: result.status for result in results}
    assert statuses["invariants-hold"] is Status.REFUTED
    assert statuses["notification-safety"] is Status.OPEN


def test_a_rule_that_is_never_enabled_proves_nothing():
    rule = replace(rules.FLUSH, guards=(op.differ(p, p),))
    found = failure(Flush, rule, "flush preserves counts-are-conserved")
    assert (found.status, found.reason) == (Status.UNKNOWN, "its hypotheses may never hold")
