"""A rule has one definition, so an edit to it reaches the model, the proof and the page."""

from dataclasses import replace

from typeset import typeset_rule

from pointstamp_model import Model
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.progress import theorems
from pointstamp_spec.actions import Feed, Flush, Notify, Receive
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import every
from pointstamp_spec.rules import NOTIFY, RULES, held, p, t, v, x, y
from pointstamp_spec.time import Time
from tests.model.programs import Sum, after, chain


def test_editing_one_guard_changes_the_model_breaks_the_proof_and_changes_the_page():
    # The worker consults only its own capabilities, in place of its view.
    guard = every(y, op.at_inputs(v, t), every(x, held[p], op.negation(op.could_result_in(x, y))))
    hasty = replace(NOTIFY, guards=(*NOTIFY.guards[:-1], guard))
    edited = {**RULES, Notify: hasty}

    def notifies_while_another_input_is_open(rules):
        model = Model(chain(Sum, [[2, 4]], workers=2), rules)
        state = after(model, Feed(0, "in"), Receive(0, "in.0>v.0", 0), Flush(0))
        return Notify(0, "v", Time(0)) in model.enabled(state)

    assert not notifies_while_another_input_is_open(RULES)
    assert notifies_while_another_input_is_open(edited)

    statuses = {result.theorem.name: result.status for result in prove(theorems(edited))}
    assert statuses.pop("notification-safety") is Status.REFUTED
    assert set(statuses.values()) == {Status.PROVED}

    before, now = (typeset_rule(rule).guards[-1] for rule in (NOTIFY, hasty))
    assert now == before.replace("view", "held") != before
