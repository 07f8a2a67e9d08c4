import bisect
import pickle
import random
from collections import Counter
from fractions import Fraction

import pytest

from pointstamp.river.expressions.types import INT, STRING
from pointstamp.river.sawzall.sketches import EXACT_VALUES, Quantile, Sketch, Top, Unique
from tests.river.sawzall.running import flow_of, tables


def test_each_epoch_has_tables_of_its_own(run):
    flow = flow_of("t: table maximum(1)[string] of int weight int; emit t[input] <- 1 weight 2;")
    found = run(flow, {"input": [["a", "b", "a"], [], ["a"]]})
    assert found["t"] == {0: [("a", 1, 2), ("b", 1, 2)], 2: [("a", 1, 2)]}


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_floats_are_added_exactly_however_they_are_dealt(batch_size):
    numbers = [1.5e308, 1.5e308, 0.1, -1.5e308, 1e-9, -1.5e308, 0.2, 1e16, 0.3, -1e16]
    text = "t: table sum of {n: int, total: float}; emit t <- {1, float(input)};"
    found = tables(text, list(map(repr, numbers)), workers=2, batch_size=batch_size)
    assert found == {"t": [(10, float(sum(map(Fraction, numbers))))]}


def test_a_sample_is_fair_and_does_not_depend_on_the_workers():
    text = """t: table sample(200) of string;
        emit t <- "rare"; for (i := 0; i < 3; i++) emit t <- "common";"""
    lines = list(map(str, range(1000)))
    found = tables(text, lines, batch_size=1000)
    assert found == tables(text, lines[::-1], workers=3, batch_size=37)
    assert len(found["t"]) == 200
    assert 30 <= found["t"].count(("rare",)) <= 70


def reduced(aggregator, blocks):
    """The state is stored and restored after each block, as by a checkpoint."""
    state = None
    for block in blocks:
        state = pickle.loads(pickle.dumps(aggregator.merge(state, aggregator.summarise(block))))
    return state


def cut(values, parts):
    return [values[part::parts] for part in range(parts)]


@pytest.mark.parametrize("count", [1, 1024, 1025, 20_000])
def test_unique_is_within_its_bound_and_the_same_in_any_order(count):
    unique = Unique(1024, (STRING,))
    values = ["", *map(str, range(1, count))]
    states = {reduced(unique, map(set, cut(values + values[:9], parts))) for parts in (1, 2, 7, 40)}
    ((estimate,),) = unique.rows(*states)
    assert estimate == (count if count <= 1024 else pytest.approx(count, rel=3 / 1024**0.5))


def test_top_brackets_each_true_weight():
    rng = random.Random(1)
    values = [(int(50_000 ** rng.random()), "x") for _ in range(100_000)]
    top, exact = Top(10, (INT, STRING)), Counter(values)
    state = reduced(top, map(Counter, cut(values, 9)))
    assert isinstance(state, Sketch)
    rows = top.rows(state)
    assert {value for value, _, _ in rows} == {value for value, _ in exact.most_common(10)}
    for value, weight, error in rows:
        assert weight <= exact[value] <= weight + error
        assert 0 < error <= len(values) / 4500


def test_quantiles_are_near_their_true_ranks():
    """The sketch's coin cannot be seeded. Five times its 99% bound is not reached by chance."""
    values = [n * n for n in range(3 * EXACT_VALUES)] + [7] * 5000
    quantile, exact = Quantile(101, (INT,)), sorted(values)
    state = reduced(quantile, map(Counter, cut(values, 9)))
    assert state.native.n == len(values)
    rows = quantile.rows(state)
    assert (len(rows), rows[0][0], rows[-1][0]) == (101, exact[0], exact[-1])
    for value, share, error in rows:
        assert 0 < error < 0.007
        assert bisect.bisect_left(exact, value) / len(exact) <= share + 5 * error
        assert bisect.bisect_right(exact, value) / len(exact) >= share - 5 * error
