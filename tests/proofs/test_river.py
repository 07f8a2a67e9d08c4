"""The proofs of Brooklet, locking and translation: they close, can fail, and fit the model."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from pointstamp_checker.alone import claims
from pointstamp_checker.alone.instances import INSTANCES
from pointstamp_checker.necessity import survey, without
from pointstamp_checker.protocols.translation import relation
from pointstamp_model.machine import Firing
from pointstamp_proofs import brooklet, locking, translation
from pointstamp_proofs.evaluation import Reading, state_values
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.lower import state_symbol
from pointstamp_spec import naive_back_pressure
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rule_files import load_rules
from pointstamp_spec.rulebook import BROOKLET, LOCKING, RULEBOOK, TRANSLATION
from tests.proofs.rule_sets import bound, check, has_open_obligation

EFFORT = 50_000
PROOFS = {
    BROOKLET.name: brooklet.theorems,
    LOCKING.name: locking.theorems,
    TRANSLATION.name: translation.theorems,
}
THEOREMS = {name: theorems(RULEBOOK) for name, theorems in PROOFS.items()}
HOMES = {rule.name: each.name for each in (BROOKLET, LOCKING, TRANSLATION) for rule in each.rules}

VALUES = {
    "Int": range(-1, 5),
    "Items": [(), (1,), (2, 1)],
    "Locks": [frozenset(each) for each in ([], [1], [0, 2], [1, 2, 3])],
    "Queues": [(), ("p",), ("q", "p"), ("q", "q", "r")],
    "Heights": [{"o1": 2, "o2": 1, "o3": 0, "split": 2, "relay": 1, "join": 0}],
}
IMPOSSIBLE = ["a-stuck-operator-waits-for-a-lock"]
"""The proof goes on to show that no state meets its premise."""


def lemmas_of(name):
    return list(dict.fromkeys(lemma for theorem in THEOREMS[name] for lemma in theorem.lemmas))


def system_of(name):
    return next(lemma.system for lemma in lemmas_of(name) if lemma.system)


def all_firings(machine):
    return [
        Firing(rule.name, arguments)
        for rule in machine.rule_set.rules
        for arguments in product(*(machine.domains[each.sort] for each in rule.parameters))
    ]


def states_of(name):
    """Seeded runs of each instance, with Z3's reading of each state and the step that follows."""
    system = system_of(name)
    for seed, instance in enumerate(INSTANCES[name]):
        random, machine = Random(seed), instance.machine(RULEBOOK)
        domains = VALUES | {sort.name.title(): values for sort, values in machine.domains.items()}
        state = machine.initial()
        reading = Reading(machine.order, domains, state_values(system, state.read))
        reading = reading.after(system.initial)
        for _ in range(40):
            firing = random.choice(machine.enabled(state) or [None])
            yield machine, state, firing, reading
            if firing is None:
                break
            state = machine.step(state, firing)
            reading = bound(reading, firing).after(system.steps[firing.rule])


def fails_at(rule, rulebook):
    return has_open_obligation(PROOFS[HOMES[rule]](rulebook), rule, EFFORT)


@pytest.mark.parametrize("name", PROOFS)
def test_the_theorems_are_proved(name):
    results = {each.theorem.name: (each.status, each.failures) for each in prove(THEOREMS[name])}
    assert results == dict.fromkeys(claims.THEOREMS[name], (Status.PROVED, ()))


def test_the_naive_scheme_keeps_every_theorem_but_that_of_deadlock():
    results = prove(locking.theorems(load_rules(naive_back_pressure.__file__)), effort=EFFORT)
    unproved = [each.theorem.name for each in results if each.status != Status.PROVED]
    assert unproved == ["safe-back-pressure-never-deadlocks"]


@pytest.mark.parametrize(("rule", "index"), [("lock", 1), ("enqueue", 3), ("istream", 0)])
def test_without_a_guard_the_proof_fails_at_that_rule(rule, index):
    assert survey(rule=rule)[index].refutation
    assert not fails_at(rule, RULEBOOK)
    assert fails_at(rule, without(RULEBOOK, rule, "guard", index))


@pytest.mark.parametrize("rule", ["invoke", "unlock", "slide"])
def test_a_rule_that_changes_nothing_breaks_a_proof(rule):
    assert not fails_at(rule, RULEBOOK)
    assert fails_at(rule, {**RULEBOOK, rule: replace(RULEBOOK[rule], updates=())})


def test_the_axioms_hold_of_the_operators():
    met, reading = Counter(), Reading(None, VALUES, {})
    axioms = [e.statement for name in PROOFS for e in lemmas_of(name) if e.method == "axiom"]
    for axiom in axioms:
        check(axiom.name, axiom.formula, reading, Random(0), met, 200)
    assert len(+met) == len(axioms) == 9


@pytest.mark.parametrize("name", PROOFS)
def test_the_invariants_and_the_theorems_hold_along_runs(name):
    random, met, system = Random(0), Counter(), system_of(name)
    proved = [lemma for lemma in lemmas_of(name) if lemma.method != "axiom"]
    for machine, _, firing, reading in states_of(name):
        for lemma in proved:
            each, formula = lemma.statement.name, lemma.statement.formula
            limit = 1 if met[each] else 20
            if each.endswith("-is-enabled"):
                attempts = [f for f in all_firings(machine) if each == f"{f.rule}-is-enabled"]
                for attempt in attempts[: 1 if met[each] else None]:
                    check(each, formula, bound(reading, attempt), random, met)
            elif not lemma.steps:
                check(each, formula, reading, random, met, limit)
            elif firing and firing.rule in lemma.steps:
                across = system.steps[firing.rule].across(formula)
                check(each, across, bound(reading, firing), random, met, limit)
    unmet = [lemma.statement.name for lemma in proved if not met[lemma.statement.name]]
    assert unmet == (IMPOSSIBLE if name == LOCKING.name else [])


@pytest.mark.parametrize("name", PROOFS)
def test_z3_and_the_model_read_each_step_alike(name):
    random, taken, system = Random(0), set(), system_of(name)
    for machine, state, firing, reading in states_of(name):
        indices = {Sort.NUMBER: range(-1, 5), **machine.domains}
        for variable in system.rule_set.variables:
            value = reading.function(state_symbol(variable).name)
            for cell in product(*(indices[sort] for sort in variable.indices)):
                assert value(*cell) == state.read(variable, *cell)
        for each in filter(None, [firing, *random.sample(all_firings(machine), 4)]):
            guards = system.steps[each.rule].guards
            assert all(map(bound(reading, each).value, guards)) == machine.allows(state, each)
        taken.add(firing and firing.rule)
    assert taken >= set(system.steps)


def test_the_ghost_is_the_relation_that_cql_defines():
    for machine, state, _, reading in states_of(TRANSLATION.name):
        ghost = reading.function(translation.relation.name)
        for cell in product(range(-1, 12), machine.domains[Sort.RECORD]):
            assert ghost(*cell) == relation(state, *cell)
