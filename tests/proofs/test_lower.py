"""Any guard that a rules file could write means the same to Z3 as to the model."""

from random import Random

import pytest

from pointstamp_model import Model
from pointstamp_model.compile import Compiler
from pointstamp_proofs.evaluation import Reading
from pointstamp_proofs.lower import lower, parameter, state_symbol
from pointstamp_spec import rules
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Sort, every, let, some
from tests.model.programs import all_states, loop

POINTS = [rules.x, rules.y, Name(Sort.POINTSTAMP, "third", "z")]
WORKERS = [rules.p, rules.q]


def random_counts(random, depth):
    if depth and random.random() < 0.4:
        combine = random.choice([op.plus, op.minus])
        return combine(random_counts(random, depth - 1), random_counts(random, depth - 1))
    return random.choice([rules.view, rules.held, rules.unsent])[random.choice(WORKERS)]


def random_truth(random, bound, depth):
    """Names are often bound again inside their own quantifier."""
    if not depth:
        compare = random.choice([op.could_result_in, op.precedes])
        return compare(random.choice(bound), random.choice(bound))
    name = random.choice(POINTS)
    body = random_truth(random, [*bound, name], depth - 1)
    body = random.choice([body, op.negation(body), let("b", body)])
    return random.choice([every, some])(name, random_counts(random, 1), body)


def test_random_guards_have_one_meaning():
    model, random = Model(loop([[0, 0]], workers=2)), Random(0)
    states = random.sample(list(all_states(model)), 10)
    compiler, answers = Compiler(model.order, workers=2), set()
    variables = (rules.view, rules.held, rules.unsent)
    for _ in range(150):
        guard = random_truth(random, [], random.randint(1, 4))
        formula, compiled = lower(guard, {}, {}), compiler.term(guard)
        for state in states:
            counts = [state.read(each, worker) for each in variables for worker in range(2)]
            points = list({point: None for each in counts for point, _ in each.items()})
            values = {
                state_symbol(each).name: lambda worker, v=each, s=state: s.read(v, worker)
                for each in variables
            }
            reading = Reading(model.order, {"Pointstamp": points}, values)
            reading = reading.binding({parameter(rules.p): 0, parameter(rules.q): 1})
            answer = compiled(state, {rules.p.name: 0, rules.q.name: 1})
            assert reading.value(formula) == answer
            answers.add(answer)
    assert answers == {True, False}


def test_python_cannot_take_a_term_for_a_truth():
    first, second, *_ = rules.NOTIFY.guards
    with pytest.raises(TypeError, match="neither true nor false"):
        _ = first and second
