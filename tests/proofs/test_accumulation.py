"""The proof that accumulation refines flush and learn: it closes, can fail, and fits the model."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from pointstamp_checker.protocols.accumulation import INSTANCES, THEOREM, Nodes
from pointstamp_proofs.accumulation import theorems
from pointstamp_proofs.evaluation import Reading, state_values
from pointstamp_proofs.kernel import Status, prove, smtlib
from pointstamp_proofs.kernel.verdicts import is_unsatisfiable
from pointstamp_proofs.lower import state_symbol
from pointstamp_spec import accumulation as rules
from pointstamp_spec.accumulation import crossing, inbound, m, n, p, passed, pooled, q, view
from pointstamp_spec.bag import Bag
from pointstamp_spec.language import frontiers
from pointstamp_spec.language import operators as op
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.rules import FLUSH, LEARN
from tests.checker.protocols.test_propagation import first_breach, steps
from tests.proofs.rule_sets import bound, check

EFFORT = 30_000
(PROOF,) = theorems(RULEBOOK)
SYSTEM = next(lemma.system for lemma in PROOF.lemmas if lemma.system)

COUNTS = [Bag.of("a"), Bag.of("b") - Bag.of("a"), Bag.of("bb")]
QUEUES = [each for length in range(4) for each in product(COUNTS[:2], repeat=length)]
DOMAINS = {"Int": range(4), "Pointstamp": "ab", "Counts": COUNTS, "Announcements": QUEUES}


def changing(rule, number, value):
    """With another value for one update."""
    updates = list(rule.updates)
    updates[number] = replace(updates[number], value=value)
    return replace(rule, updates=tuple(updates))


def sending(part):
    sent = changing(rules.DISPATCH, 0, op.append(crossing[n, m], part))
    return changing(sent, 1, op.minus(pooled[n], part))


_to_the_back = op.append(op.tail(crossing[n, m]), op.head(crossing[n, m]))

MISTAKES = {
    "send only what has been added": sending(frontiers.present(pooled[n])),
    "keep the sum": changing(rules.DISPATCH, 1, pooled[n]),
    "hold for ever": replace(rules.DISPATCH, guards=(op.negation(op.nonzero(pooled[n])),)),
    "overwrite the sum": changing(rules.ACCUMULATE, 0, op.head(inbound[q])),
    "add twice": changing(rules.ACCUMULATE, 1, inbound[q]),
    "pass on a sum again": changing(rules.FORWARD, 1, _to_the_back),
    "pass on to nobody": replace(rules.FORWARD, updates=rules.FORWARD.updates[1:]),
    "drop a sum": changing(rules.DIGEST, 0, view[p]),
    "learn a sum twice": changing(rules.DIGEST, 1, passed[n, p]),
}


def closes(rule):
    """Whether the obligations that a changed rule has changed still hold."""
    standard = set(map(smtlib.counterexample, PROOF.obligations))
    (theorem,) = theorems({**RULEBOOK, rule.name: rule})
    queries = [smtlib.counterexample(each) for each in theorem.obligations]
    return all(is_unsatisfiable(each, effort=EFFORT) for each in queries if each not in standard)


def test_the_theorem_is_proved():
    (result,) = prove([PROOF], effort=3 * EFFORT)
    assert (result.theorem.name, result.status, result.failures) == (THEOREM, Status.PROVED, ())
    assert all(is_unsatisfiable(smtlib.counterexample(o), effort=EFFORT) for o in PROOF.obligations)


@pytest.mark.parametrize("instance", INSTANCES, ids=lambda instance: instance.name)
def test_the_small_instances_are_exhausted(instance):
    taken = set()
    for machine, state, firing, after in steps(instance, RULEBOOK):
        assert instance.broken(machine, state, firing, after) is None
        taken.add(firing.rule)
    assert len(taken) >= len(rules.RULES) - 1


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistaken_rule_breaks_the_proof_and_is_refuted_by_a_run(mistake):
    rule = MISTAKES[mistake]
    assert not closes(rule)
    assert first_breach(INSTANCES[0], {**RULEBOOK, rule.name: rule}).theorem == THEOREM


@pytest.mark.parametrize("rule", [FLUSH, LEARN], ids=lambda rule: rule.name)
def test_the_theorem_is_about_flush_and_learn_as_they_stand(rule):
    assert not closes(replace(rule, updates=rule.updates[1:]))


def test_the_axioms_hold_of_the_operators():
    met, reading = Counter(), Reading(Nodes(RULEBOOK, [0]).order, DOMAINS, {})
    for axiom in PROOF.axioms:
        check(axiom.statement.name, axiom.statement.formula, reading, Random(0), met, 1000)
    assert len(+met) == len(PROOF.axioms) == 14


def test_z3_reads_each_step_as_the_model_does_and_the_lemmas_hold_along_a_run():
    random, met, machine = Random(0), Counter(), Nodes(RULEBOOK, [0, 0, 1, 2], COUNTS)
    state = machine.initial()
    reading = Reading(machine.order, DOMAINS, state_values(SYSTEM, state.read))
    reading = reading.after(SYSTEM.initial)
    lemmas = [each for each in PROOF.lemmas if each.method != "axiom"]
    lemmas = [each for each in lemmas if not each.statement.name.endswith("-is-enabled")]
    for _ in range(60):
        enabled = machine.enabled(state)
        rule = random.choice(sorted({each.rule for each in enabled}))
        firing = random.choice([each for each in enabled if each.rule == rule])
        step, reading = SYSTEM.steps[rule], bound(reading, firing)
        for lemma in (each for each in lemmas if rule in (each.steps or [rule])):
            name = lemma.statement.name
            formula = step.across(lemma.statement.formula)
            check(name, formula, reading, random, met, 4 if met[name] else 60)
        state, reading = machine.step(state, firing), reading.after(step)
        for variable in rules.VARIABLES:
            value = reading.function(state_symbol(variable).name)
            for cell in product(*(machine.domains[sort] for sort in variable.indices)):
                assert value(*cell) == state.read(variable, *cell)
    assert [each.statement.name for each in lemmas if not met[each.statement.name]] == []
