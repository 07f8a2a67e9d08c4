"""The proofs trust their readings of the operators. These compare them with the Python meanings."""

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp_proofs.logic import new_point
from pointstamp_proofs.lower import any_state, lower_updates
from pointstamp_proofs.readings import READINGS, UnreadableRuleError, reading
from pointstamp_proofs.values import ZERO, Counts, Queue, choose
from pointstamp_spec.bag import Bag
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Operator, Sort
from pointstamp_spec.rules import p, r, view

POINTS = {name: new_point(name) for name in "abc"}

bags = st.dictionaries(st.sampled_from("abc"), st.integers(-2, 2)).map(lambda d: Bag(d.items()))
VALUES = {
    Sort.TRUTH: st.booleans(),
    Sort.WORKER: st.integers(0, 2),
    Sort.COUNTS: bags,
    Sort.ANNOUNCEMENTS: st.lists(bags, max_size=3).map(tuple),
}
CONCRETE = [o for o in READINGS if {*o.parameters, o.sort} <= VALUES.keys()]


def encode(value):
    match value:
        case bool():
            return z3.BoolVal(value)
        case int():
            return z3.IntVal(value)
        case Bag():
            return Counts(
                lambda x: z3.Sum([z3.If(x == at, value[name], 0) for name, at in POINTS.items()])
            )

    def item(position):
        found = ZERO
        for index, bag in enumerate(value, start=5):
            found = choose(position == index, encode(bag), found)
        return found

    return Queue(z3.IntVal(5), z3.IntVal(5 + len(value)), item)


def equal(symbolic, value):
    match value:
        case Bag():
            return z3.And([symbolic.at(at) == value[name] for name, at in POINTS.items()])
        case tuple():
            items = [equal(symbolic.item(symbolic.first + i), bag) for i, bag in enumerate(value)]
            return z3.And(symbolic.end - symbolic.first == len(value), *items)
    return symbolic == value


def is_valid(formula):
    solver = z3.SimpleSolver()
    solver.add(z3.Distinct(*POINTS.values()), z3.Not(formula))
    return solver.check() == z3.unsat


@pytest.mark.parametrize("operator", CONCRETE, ids=lambda operator: operator.name)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_reading_computes_what_the_operator_does(operator, data):
    values = [VALUES[sort] for sort in operator.parameters]
    if operator in (op.head, op.tail):
        values = [values[0].filter(bool)]
    arguments = [data.draw(value) for value in values]
    assert is_valid(equal(reading(operator)(*map(encode, arguments)), operator.meaning(*arguments)))


def test_two_operators_with_one_name_are_not_taken_to_be_equal():
    one, other = (Operator("test", (), Sort.TRUTH, "", bool) for _ in range(2))
    assert is_valid(reading(one)() == reading(one)())
    assert not is_valid(reading(one)() == reading(other)())


def test_an_operator_on_counts_needs_a_reading():
    with pytest.raises(UnreadableRuleError, match="'halve'"):
        reading(Operator("halve", (Sort.COUNTS,), Sort.COUNTS, "", bool))


def test_an_update_for_each_worker_must_be_indexed_by_that_worker():
    after = lower_updates([view[p].becomes(view[r], for_each=r)], any_state, {})
    with pytest.raises(UnreadableRuleError, match="for each peer"):
        after(view, z3.IntVal(0))
