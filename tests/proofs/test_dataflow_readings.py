"""The Z3 reading of the dataflow's rules, held to the Python one on runs with crashes."""

from collections import Counter
from functools import cache
from itertools import product
from random import Random

import pytest
import z3

from pointstamp_proofs import order
from pointstamp_proofs.dataflow import history
from pointstamp_proofs.dataflow.vocabulary import op
from pointstamp_proofs.logic import Kind, of_kind
from pointstamp_proofs.lower import state_symbol
from pointstamp_spec.actions import Crash
from tests.proofs.dataflow_runs import LEMMAS, SYSTEM, transitions

RUNS = [("sum", 0), ("sum", 1), ("loop", 0), ("loop", 1), ("starter", 0)]

# These are evaluated on graphs, by the tests of the order.
OF_THE_ORDER = {lemma for theorem in order.theorems() for lemma in theorem.lemmas}
OWN = [lemma for lemma in LEMMAS if lemma not in OF_THE_ORDER]


@cache
def run(name, seed):
    return list(transitions(name, seed))


def all_transitions():
    return [transition for each in RUNS for transition in run(*each)]


def test_the_runs_take_every_rule_and_lose_work_after_a_checkpoint():
    assert {each.step.name for each in all_transitions()} == set(SYSTEM.steps)
    assert any(
        isinstance(each.action, Crash)
        and 0 < each.reading.value(history.kept()) < each.reading.value(history.length())
        for each in all_transitions()
    )


@pytest.mark.parametrize("each", RUNS, ids=str)
def test_z3_reaches_the_states_that_the_model_does(each):
    for transition in run(*each):
        workers = range(transition.model.program.workers)
        assert all(transition.reading.value(guard) for guard in transition.step.guards)
        for variable in SYSTEM.rule_set.variables:
            name = state_symbol(variable).name
            for indices in product(workers, repeat=len(variable.indices)):
                assert transition.reading.function(name)(*indices) == transition.state.read(
                    variable, *indices
                )


def test_z3_enables_nothing_that_the_model_does_not():
    refused = Counter()
    for transitions_of_run in (run(*each) for each in RUNS):
        # Each step is tried again in other states of its run.
        for taken, elsewhere in zip(transitions_of_run, transitions_of_run[::-1], strict=True):
            choices = {n: f for n, f in taken.reading.values.items() if n.startswith(Kind.STEP)}
            rule = taken.model.rules[type(taken.action)]
            guards = taken.step.guards[: len(taken.step.guards) - len(rule.contract)]
            allowed = all(map(elsewhere.reading.given(choices).value, guards))
            assert allowed == taken.model.allows(elsewhere.state, taken.action)
            refused[rule.name] += not allowed
    assert {name for name, count in refused.items() if count} == set(SYSTEM.steps) - {"crash"}


def premise_of(formula):
    return formula.arg(0) if z3.is_implies(formula) else z3.BoolVal(True)


def is_about_state(lemma):
    return lemma.method == "step" or bool(of_kind(Kind.STATE, lemma.statement.formula))


def name_of(lemma):
    return lemma.statement.name


def times_applied(formula, reading, random, limit):
    """How often the formula's premise held in a sample. The formula must hold in all of it."""
    cases = list(reading.cases(formula, random, limit))
    assert all(case.value(formula) for case in cases)
    return sum(case.value(premise_of(formula)) for case in cases)


@pytest.mark.parametrize("lemma", [each for each in OWN if not is_about_state(each)], ids=name_of)
def test_each_law_holds_of_the_values_that_runs_meet(lemma):
    random, readings = Random(0), [run(*each)[-1].reading for each in RUNS]
    assert sum(times_applied(lemma.statement.formula, each, random, 150) for each in readings)


@pytest.mark.slow
@pytest.mark.parametrize("lemma", list(filter(is_about_state, OWN)), ids=name_of)
def test_each_invariant_and_lemma_holds_along_the_runs(lemma):
    random, formula = Random(0), lemma.statement.formula
    places = [
        (each.step.across(formula), each.reading)
        for each in all_transitions()
        if lemma.method != "step" or each.step.name in lemma.steps
    ]
    # A rare premise takes a larger sample.
    assert any(sum(times_applied(*place, random, limit) for place in places) for limit in (3, 60))


def test_an_operator_that_is_not_as_the_laws_say_is_noticed():
    (law,) = (lemma for lemma in OWN if name_of(lemma) == "lane-of-post")
    jumps_the_queue = {op.post.name: lambda messages, sent: sent + messages}
    reading = run("sum", 0)[-1].reading.given(jumps_the_queue)
    assert reading.counterexample(law.statement.formula, Random(0), limit=2000)
