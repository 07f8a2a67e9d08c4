"""The proofs of fencing: that they close, that they can fail, and that they speak of the model."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from pointstamp_checker.protocols import fencing_breaches
from pointstamp_checker.protocols.fencing import instance
from pointstamp_model.machine import Firing
from pointstamp_proofs.evaluation import Reading
from pointstamp_proofs.fencing import theorems
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.lower import state_symbol
from pointstamp_spec import fencing
from pointstamp_spec.language.stores import Extent, ObjectName
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import RULEBOOK
from tests.checker.protocols.test_fencing import NEEDED, NEEDED_GUARDS, without_guard
from tests.proofs.rule_sets import bound, check, has_open_obligation

EFFORT = 100_000  # Enough for the rules as they stand, and soon spent on a false obligation.
THEOREMS = theorems(RULEBOOK)
SYSTEM = THEOREMS[0].parts[0].lemma.system
LEMMAS = list(dict.fromkeys(lemma for theorem in THEOREMS for lemma in theorem.lemmas))

NAMES = [ObjectName(1, 1), ObjectName(1, 2), ObjectName(2, 1)]
EXTENTS = [Extent(0, b"a"), Extent(0, b"bc"), Extent(1, b"d"), Extent(2, b""), Extent(2, b"ef")]
MACHINE = instance("wide", runs=3, manifests=7, objects=NAMES, extents=EXTENTS).machine(RULEBOOK)
DOMAINS = {
    "Int": range(-1, 8),
    "p": range(5),
    "q": range(5),
    "Object": NAMES,
    "Objects": MACHINE.domains[Sort.OBJECTS],
    "Extent": [Extent(), *EXTENTS],
}


def steps_of(seed):
    """A seeded run, with Z3's reading of the state before each step, and of its parameters."""
    random, state = Random(seed), MACHINE.initial()
    reading = Reading(MACHINE.order, DOMAINS, {}).after(SYSTEM.initial)
    while state.read(fencing.newest) < 7:
        changing = [each for each in MACHINE.enabled(state) if MACHINE.step(state, each) != state]
        if not changing:
            return
        # Each rule has an even chance, but a claim comes late, when there is a run to fence.
        rules = sorted({each.rule for each in changing})
        (rule,) = random.choices(rules, [0.15 if each == "claim" else 1 for each in rules])
        firing = random.choice([each for each in changing if each.rule == rule])
        after = MACHINE.step(state, firing)
        yield state, firing, after, reading
        state, reading = after, bound(reading, firing).after(SYSTEM.steps[rule])


def test_the_theorems_are_proved():
    results = prove(THEOREMS, effort=EFFORT)
    assert {each.theorem.name: (each.status, each.failures) for each in results} == {
        fencing_breaches.ADDS_NOTHING: (Status.PROVED, ()),
        fencing_breaches.DELETES_NOTHING_LIVE: (Status.PROVED, ()),
        fencing_breaches.WRITES_ONLY_COMMITTED: (Status.PROVED, ()),
    }


@pytest.mark.parametrize(("name", "number"), NEEDED_GUARDS)
def test_without_a_guard_the_proof_fails_at_that_rule(name, number):
    _, broken = NEEDED[name][number]
    (theorem,) = [each for each in theorems(without_guard(name, number)) if each.name == broken]
    assert has_open_obligation([theorem], name, EFFORT)


def test_no_theorem_needs_a_run_to_claim_before_it_uploads():
    results = prove(theorems(without_guard("upload", 0)), effort=EFFORT)
    assert {each.status for each in results} == {Status.PROVED}


def test_the_axioms_hold_of_the_operators():
    met, axioms = Counter(), [lemma.statement for lemma in LEMMAS if lemma.method == "axiom"]
    for axiom in axioms:
        check(axiom.name, axiom.formula, Reading(MACHINE.order, DOMAINS, {}), Random(0), met, 2000)
    assert len(+met) == len(axioms) == 7


def test_the_invariants_and_the_theorems_hold_along_runs():
    random, met = Random(0), Counter()
    proved = [lemma for lemma in LEMMAS if lemma.method != "axiom"]
    for seed in range(3):
        for _, firing, _, reading in steps_of(seed):
            for lemma in proved:
                formula = SYSTEM.steps[firing.rule].across(lemma.statement.formula)
                check(lemma.statement.name, formula, bound(reading, firing), random, met)
    assert [each.statement.name for each in proved if not met[each.statement.name]] == []


def test_z3_and_the_model_read_each_step_alike():
    random, taken = Random(0), set()
    for seed in range(3):
        for state, firing, _, reading in steps_of(seed):
            for variable in fencing.VARIABLES:
                value = reading.function(state_symbol(variable).name)
                for indices in product(range(8), repeat=len(variable.indices)):
                    assert value(*indices) == state.read(variable, *indices)
            for rule in fencing.RULES:
                domains = [MACHINE.domains[each.sort] for each in rule.parameters]
                attempt = Firing(rule.name, tuple(map(random.choice, domains)))
                for each in (attempt, firing):
                    guards = SYSTEM.steps[each.rule].guards
                    assert all(map(bound(reading, each).value, guards)) == MACHINE.allows(
                        state, each
                    )
            taken.add(firing.rule)
    assert taken == set(SYSTEM.steps)
