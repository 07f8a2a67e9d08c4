"""Generated programs under generated changes equal recomputation from scratch."""

import os

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.incremental.forms import FORMS, in_form
from tests.incremental.programs import (
    BINARY,
    SIZE,
    UNARY,
    DivergesError,
    expected_changes,
    flow_of,
    programs,
)
from tests.simulation import in_order, simulate

EXAMPLES = int(os.environ.get("POINTSTAMP_EXAMPLES", 15))

value = st.integers(0, SIZE - 1)


@st.composite
def histories(draw, epochs):
    """Retractions are mostly of what is there."""
    history, rows = [], []
    for epoch in range(epochs):
        gone = draw(st.lists(st.sampled_from(rows), max_size=3, unique=True)) if rows else []
        change = st.tuples(value, value, st.sampled_from([1, 1, 1, 1, 2, -1]))
        new = draw(st.lists(change, min_size=0 if epoch else 3, max_size=3 if epoch else 8))
        rows = [row for row in rows if row not in gone] + new
        history.append(new + [(a, b, -diff) for a, b, diff in gone])
    return history


inputs = st.fixed_dictionaries({"x": histories(4), "y": histories(4)})


def compare(program, inputs, form, workers=2, seed=0):
    expected = expected_changes(program, inputs)
    with in_form(form):
        found = simulate(flow_of(program), inputs, workers, seed=seed, batch_size=4)
    assert found["out"] == in_order(expected)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=EXAMPLES)
@given(program=programs(), inputs=inputs, workers=st.integers(1, 3), seed=st.integers(0, 99))
def test_a_generated_program(form, program, inputs, workers, seed):
    try:
        compare(program, inputs, form, workers, seed)
    except DivergesError:
        assume(False)


CHANGING = {
    "x": [
        [(0, 1, 1), (1, 2, 1), (2, 0, 2), (2, 3, 1), (3, 4, 1), (4, 3, 1), (0, 4, -1)],
        [(2, 0, -2), (4, 1, 1), (0, 4, 1)],
        [(1, 2, -1), (1, 1, 1)],
    ],
    "y": [[(1, 2, 1), (2, 2, 3), (3, 0, 1)], [(1, 2, -1), (4, 1, 1)], [(3, 0, -1), (0, 3, 1)]],
}


@pytest.mark.parametrize("form", ["rows", "columns"])
@pytest.mark.parametrize("operator", UNARY + BINARY)
def test_each_operator_in_a_loop(form, operator):
    step = (operator, ("join", 2, 0), *([1] if operator in BINARY else []))
    compare(("grow", 1, step), CHANGING, form)


@pytest.mark.parametrize("form", ["rows", "mixed"])
@settings(max_examples=EXAMPLES // 5)
@given(inputs=inputs, seed=st.integers(0, 99))
def test_an_outer_loop_that_takes_away_what_an_inner_one_found(form, inputs, seed):
    """As in strong components. Here the product order differs from the lexicographic one."""
    least_ancestors = ("improve", ("swap", 2), ("join", ("swap", 2), 3))
    trimmed = ("distinct", ("antijoin", 2, ("overall max", ("filter", least_ancestors))))
    compare(("iterate", ("distinct", ("concat", 0, 1)), trimmed), inputs, form, seed=seed)
