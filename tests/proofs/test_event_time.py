"""The proofs of delivery and watermarks: they close, can fail, and speak of the model."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from pointstamp_checker.alone import claims
from pointstamp_checker.necessity import survey, without
from pointstamp_checker.protocols.instance import Narrowed, firings
from pointstamp_checker.protocols.watermarks import Network
from pointstamp_proofs import delivery as delivery_proofs
from pointstamp_proofs import watermarks as watermark_proofs
from pointstamp_proofs.evaluation import Reading, state_values
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.lower import state_symbol
from pointstamp_spec import delivery, watermarks
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import DELIVERY, RULEBOOK, WATERMARKS
from tests.proofs.rule_sets import bound, check, has_open_obligation

EFFORT = 100_000
PROOFS = {DELIVERY.name: delivery_proofs.theorems, WATERMARKS.name: watermark_proofs.theorems}
THEOREMS = {name: theorems(RULEBOOK) for name, theorems in PROOFS.items()}
HOMES = {rule.name: each.name for each in (DELIVERY, WATERMARKS) for rule in each.rules}

GRAPH = {"i": [], "j": [], "m": ["i", "j"], "o": ["m"]}
NAMES = [*GRAPH, "p"]
DOMAINS = {
    "Int": range(-1, 6),
    "Bool": (False, True),
    "Record": "ab",
    "Node": NAMES,
    "Nodes": [frozenset(each) for each in ("", "i", "ij", "jm", "ijm")],
    "Instants": [frozenset(each) for each in ([], [1], [0, 3], [2, 3, 4])],
    "Marks": [frozenset(zip("ijm", each, strict=False)) for each in ([], [2], [3, 1], [1, 4, 4])],
    "Route": [("o", "m", "i"), ("m", "j"), ("i",)],
    "k": range(4),
}


def delivery_machine(seed):
    domains = {Sort.RECORD: "ab", Sort.NUMBER: range(40), Sort.TRUTH: (False, True)}
    chosen = [(), (delivery.weak,), (delivery.lenient,), ()][seed]
    offered = {**domains, Sort.NUMBER: range(1, 5)}
    menu = [
        firing
        for rule in delivery.RULES
        for firing in firings(rule.name, *(offered[each.sort] for each in rule.parameters))
    ]
    return Narrowed(DELIVERY._replace(initially=delivery.settings(*chosen)), domains, menu)


def watermark_machine(seed):
    times = range(5)
    menu = [
        *firings("join rest wake end", "ij", "pi"),
        *firings("read excuse divert declare", "ij", "pi", times),
        *firings("release finish advance merge", GRAPH),
        *firings("gather", GRAPH, "mo"),
        *firings("linger process absorb fire resume schedule cancel hold", "mo", times),
        *(each for v in "mo" for each in firings("emit", GRAPH[v], [v], times)),
        *firings("report", GRAPH, (False, True)),
    ]
    return Network(RULEBOOK, GRAPH, menu, merges="m", delay=seed % 2, allowance=1)


MACHINES = {DELIVERY.name: delivery_machine, WATERMARKS.name: watermark_machine}
WEIGHTS = {
    **dict.fromkeys(["relapse", "revert", "lose", "mislay", "cancel", "rest", "absorb"], 0.3),
    **dict.fromkeys(["end", "finish", "schedule", "hold", "resume", "divert"], 0.3),
    **dict.fromkeys(["gather", "advance", "merge", "linger", "release", "process", "excuse"], 4),
}
"""How likely a rule is beside the others, so that runs get somewhere."""


def lemmas_of(name):
    return list(dict.fromkeys(lemma for theorem in THEOREMS[name] for lemma in theorem.lemmas))


def system_of(name):
    return next(lemma.system for lemma in lemmas_of(name) if lemma.system)


def steps_of(name, length):
    """Seeded runs, with Z3's reading of the state before each step."""
    system = system_of(name)
    for seed in range(4):
        random, machine = Random(seed), MACHINES[name](seed)
        state = machine.initial()
        # The first step of Z3's keeps the settings that it is given, and sets all else.
        reading = Reading(machine.order, DOMAINS, state_values(system, state.read))
        reading = reading.after(system.initial)
        for _ in range(length):
            changing = [
                each for each in machine.enabled(state) if machine.step(state, each) != state
            ]
            if not changing:
                break
            rules = sorted({each.rule for each in changing})
            (rule,) = random.choices(rules, [WEIGHTS.get(each, 1) for each in rules])
            firing = random.choice([each for each in changing if each.rule == rule])
            yield machine, state, firing, reading
            state = machine.step(state, firing)
            reading = bound(reading, firing).after(system.steps[rule])


def fails_at(rule, rulebook):
    return has_open_obligation(PROOFS[HOMES[rule]](rulebook), rule, EFFORT)


@pytest.mark.parametrize("name", PROOFS)
def test_the_theorems_are_proved(name):
    results = {each.theorem.name: (each.status, each.failures) for each in prove(THEOREMS[name])}
    assert results == dict.fromkeys(claims.THEOREMS[name], (Status.PROVED, ()))


def test_the_rules_that_the_next_tests_change_close_as_they_stand():
    assert not any(fails_at(rule, RULEBOOK) for rule in ("accept", "report"))


@pytest.mark.parametrize(
    ("rule", "index"),
    [("send", 1), ("accept", 2), ("promise", 1), ("read", 1), ("advance", 0), ("emit", 0)],
)
def test_without_a_guard_the_proof_fails_at_that_rule(rule, index):
    assert survey(rule=rule)[index].refutation
    assert fails_at(rule, without(RULEBOOK, rule, "guard", index))


@pytest.mark.parametrize("rule", ["secure", "collect", "release", "gather"])
def test_a_rule_that_changes_nothing_breaks_a_proof(rule):
    assert fails_at(rule, {**RULEBOOK, rule: replace(RULEBOOK[rule], updates=())})


def test_a_rule_that_is_never_enabled_breaks_a_proof():
    never = (*watermarks.FIRE.guards, watermarks.merging[watermarks.v])
    assert fails_at("fire", {**RULEBOOK, "fire": replace(watermarks.FIRE, guards=never)})


def test_the_axioms_hold_of_the_operators():
    met, reading = Counter(), Reading(watermark_machine(0).order, DOMAINS, {})
    axioms = [lemma.statement for lemma in lemmas_of(WATERMARKS.name) if lemma.method == "axiom"]
    for axiom in axioms:
        check(axiom.name, axiom.formula, reading, Random(0), met, 2000)
    assert len(+met) == len(axioms) == 22


@pytest.mark.parametrize("name", PROOFS)
def test_the_invariants_and_the_theorems_hold_along_runs(name):
    random, met, system = Random(0), Counter(), system_of(name)
    proved = [lemma for lemma in lemmas_of(name) if lemma.method != "axiom"]
    statements = {lemma.statement.name: lemma.statement.formula for lemma in proved}
    across = {
        rule: {
            lemma.statement.name: step.across(lemma.statement.formula)
            for lemma in proved
            if rule in (lemma.steps or [rule]) and not lemma.statement.name.endswith("-is-enabled")
        }
        for rule, step in system.steps.items()
    }
    for machine, _, firing, reading in steps_of(name, 70):
        for each, formula in across[firing.rule].items():
            check(each, formula, bound(reading, firing), random, met, 2 if met[each] else 60)
        for attempt in (firing, *random.sample(machine.menu, 20)):
            if (each := f"{attempt.rule}-is-enabled") in statements:
                check(each, statements[each], bound(reading, attempt), random, met, 2)
    assert [each for each in statements if not met[each]] == []


@pytest.mark.parametrize("name", PROOFS)
def test_z3_and_the_model_read_each_step_alike(name):
    random, taken, system = Random(0), set(), system_of(name)
    indices = {Sort.NUMBER: range(5), Sort.RECORD: "ab", Sort.NODE: GRAPH}
    for machine, state, firing, reading in steps_of(name, 70):
        for variable in system.rule_set.variables:
            value = reading.function(state_symbol(variable).name)
            for cell in product(*(indices[sort] for sort in variable.indices)):
                assert value(*cell) == state.read(variable, *cell)
        for each in (firing, *random.sample(machine.menu, 10)):
            guards = system.steps[each.rule].guards
            assert all(map(bound(reading, each).value, guards)) == machine.allows(state, each)
        taken.add(firing.rule)
    assert taken == set(system.steps)
