import pickle
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from fractions import Fraction
from functools import reduce

import pytest

from pointstamp.river.expressions.types import INT, STRING
from pointstamp.river.sawzall.sketches import (
    EXACT_VALUES,
    Quantile,
    Sketch,
    Top,
    Unique,
    datasketches,
)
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


@pytest.mark.parametrize("size", [1, 3, 40])
@pytest.mark.parametrize("arrange", [list, sorted, lambda rows: sorted(rows, reverse=True)])
def test_the_extremes_of_a_long_block_with_many_ties(size, arrange):
    rng = random.Random(1)
    rows = arrange([(rng.randrange(30), rng.randrange(500), rng.randrange(2)) for _ in range(2500)])
    text = f"""most: table maximum({size})[int] of int weight int;
        least: table minimum({size}) of int weight int;
        n := split(input); w := int(n[0]); v := int(n[1]);
        emit most[int(n[2])] <- v weight w; emit least <- v weight w;"""
    found = tables(text, [" ".join(map(str, row)) for row in rows], batch_size=len(rows))
    best = [row for k in (0, 1) for row in sorted(r for r in rows if r[2] == k)[-size:]]
    assert found["most"] == sorted((k, v, w) for w, v, k in best)
    assert found["least"] == sorted((v, w) for w, v, _ in sorted(rows)[:size])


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


class RoomyQuantile(Quantile):
    """A sketch tosses a coin, which cannot be seeded, only when it is full."""

    def new_sketch(self):
        return datasketches().kll_doubles_sketch(65_535)


SKEWED = [n * n for n in range(EXACT_VALUES + 2001)] + [7] * 5000


def test_a_quantile_sketch_is_given_every_value_and_asked_for_the_right_ranks():
    quantile, exact = RoomyQuantile(101, (INT,)), sorted(SKEWED)
    state = reduced(quantile, map(Counter, cut(SKEWED, 3)))
    assert not state.native.is_estimation_mode()
    assert [value for value, _, _ in quantile.rows(state)] == exact[:: len(exact) // 100]


def test_what_a_full_quantile_sketch_gives_however_its_coin_falls():
    quantile = Quantile(101, (INT,))
    state = reduced(quantile, map(Counter, cut(SKEWED, 3)))
    values, _, errors = zip(*quantile.rows(state), strict=True)
    assert state.native.is_estimation_mode()
    assert state.native.n == len(SKEWED)
    assert (values[0], values[-1]) == (min(SKEWED), max(SKEWED))
    assert list(values) == sorted(values)
    assert set(values) <= set(SKEWED)
    assert 0 < max(errors) < 0.007


@pytest.mark.parametrize(("size", "stated"), [(50, 0.0133), (201, 0.0035)])
def test_a_full_quantile_sketch_keeps_to_its_stated_bound(size, stated):
    """The coin cannot be seeded, so this counts misses in 60 runs.

    If a value misses once in a hundred, as stated, then the chance that any of the fractions misses
    15 times is below 10 ** -13.
    """
    quantile, exact = Quantile(size, (INT,)), sorted(SKEWED)
    shuffled = random.Random(1).sample(SKEWED, len(SKEWED))
    summaries = list(map(Counter, cut(shuffled, 8)))
    misses = Counter()
    for _ in range(60):
        state = reduce(quantile.merge, summaries, None)
        assert state.native.is_estimation_mode()
        for value, fraction, error in quantile.rows(state):
            least, most = (side(exact, value) / len(exact) for side in (bisect_left, bisect_right))
            assert error <= stated
            misses[fraction] += not least - error <= fraction <= most + error
    assert len(misses) == size
    assert max(misses.values()) < 15
