import math
import random
import statistics
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from pointstamp import InputError
from pointstamp.warp.plan import Measure
from pointstamp.warp.processors.aggregates import AGGREGATES
from pointstamp.warp.processors.grouping import Grouping
from tests.warp.rows import assert_same, bag

KEYS = {
    "small": [1, 2, 3],
    "sparse": [-(2**63), 2**63 - 1, 0, None],
    "real": [0.0, -0.0, math.nan, 1.5, None],
    "text": ["", "é", "a", None],
    "record": [{"a": 1, "b": "x"}, {"a": None, "b": None}, {"a": 1, "b": None}, None],
    "array": [[], [1], [1, None], [1, 2], None],
}
VALUES = {
    "whole": [-7, 0, 3, 2**40, None],
    "real": [-1.25, 0.5, 9.0, None],
    "text": ["", "b", "é", None],
    "day": [date(2020, 1, 2), date(1960, 1, 1), None],
    "truth": [True, False, None],
}
SQL = {
    "array_agg": "coalesce(list(v ORDER BY v) FILTER (v IS NOT NULL), [])",
    "count_distinct": "count(DISTINCT v)",
    "approx_count_distinct": "count(DISTINCT v)",
    "any": "bool_or(v)",
    "all": "bool_and(v)",
    "sum": "sum(v)::DOUBLE",
}
OF_ANY = ["count", "min", "max", "array_agg", "count_distinct", "approx_count_distinct"]
OF_NUMBERS = ["sum", "avg", "stddev", "variance", "median"]
FUNCTIONS = {"whole": OF_NUMBERS, "real": OF_NUMBERS, "truth": ["any", "all"]}


def aggregated(table, functions, pieces, keys=()):
    measures = tuple(Measure(name, name, "v") for name in functions)
    types = [(name, AGGREGATES[name].result_type(table["v"].type)) for name in functions]
    schema = pa.schema([*map(table.schema.field, keys), *types])
    grouping = Grouping(keys, measures, table.schema, schema)
    partials = [grouping.partial(each) for each in table.to_batches(-(-len(table) // pieces))]
    return grouping.finish(grouping.merge(pa.concat_batches(partials)))


def of_values(function, values, pieces=3):
    return aggregated(pa.table({"v": values}), [function], pieces)[0][0].as_py()


@pytest.mark.parametrize(("key", "value"), list(zip(KEYS, [*VALUES, "whole"], strict=True)))
@pytest.mark.parametrize("pieces", [1, 25])
def test_every_function_agrees_with_duckdb_however_the_rows_are_divided(key, value, pieces):
    chance = random.Random(1)
    columns = {"j": range(9), "k": KEYS[key], "v": VALUES[value]}
    table = pa.table({name: chance.choices(each, k=100) for name, each in columns.items()})
    functions = OF_ANY + FUNCTIONS.get(value, [])
    calls = ", ".join(SQL.get(name, f"{name}(v)") + f" AS of_{name}" for name in functions)
    expected = duckdb.from_arrow(table).aggregate(f"j, k, {calls}", "j, k").to_arrow_table()
    assert_same(bag(aggregated(table, functions, pieces, ("j", "k"))), bag(expected))


@pytest.mark.parametrize("kind", [pa.int8(), pa.int64(), pa.dictionary(pa.int32(), pa.string())])
@pytest.mark.parametrize("scattered", [slice(0), slice(900), slice(1100, None)])
@pytest.mark.parametrize("gaps", [[], [None]])
def test_keys_that_come_in_runs_give_what_duckdb_does(kind, scattered, gaps):
    """A key comes back in several runs, and the last one is seen only in the last row."""
    chance = random.Random(1)
    runs = [(chance.randrange(-3, 4), chance.randrange(1, 200)) for _ in range(40)]
    keys = [key for key, length in runs for _ in range(length)]
    keys[scattered] = chance.sample(keys[scattered], len(keys[scattered]))
    column = pa.array([*keys, 99])
    column = column.cast(kind) if pa.types.is_integer(kind) else column.cast(pa.string())
    values = chance.choices([-7, 0, 3, 2**20, *gaps], k=len(column))
    table = pa.table({"j": np.arange(len(column)) // 700, "k": column, "v": values})
    functions = OF_ANY + OF_NUMBERS
    calls = ", ".join(SQL.get(name, f"{name}(v)") + f" AS of_{name}" for name in functions)
    expected = duckdb.from_arrow(table).aggregate(f"j, k, {calls}", "j, k").to_arrow_table()
    given = table.set_column(1, "k", column.cast(kind))
    assert_same(bag(aggregated(given, functions, 1, ("j", "k"))), bag(expected))


def test_variance_is_stable_far_from_zero():
    values = [1e9 + each / 8 for each in range(1000)]
    assert of_values("variance", values, 7) == pytest.approx(statistics.variance(values), rel=1e-8)


@pytest.mark.parametrize("pieces", [1, 2, 5])
def test_only_a_total_can_overflow(pieces):
    large = 2**63 - 1
    assert of_values("sum", [large, large, -large, -large, -5], pieces) == -5
    assert of_values("avg", [large] * 5, pieces) == pytest.approx(large)
    with pytest.raises(InputError, match="does not fit in 64 bits"):
        of_values("sum", [large, 1, 0, 0, 0], pieces)


def test_an_estimate_is_close_and_does_not_depend_on_order_or_division():
    values = np.random.default_rng(1).permutation(20_000)
    estimates = {
        of_values("approx_count_distinct", order, pieces)
        for order in (values, values[::-1].copy())
        for pieces in (1, 3, 100)
    }
    assert len(estimates) == 1
    assert estimates.pop() == pytest.approx(20_000, rel=0.05)


@pytest.mark.parametrize("function", ["count_distinct", "approx_count_distinct"])
def test_times_that_differ_by_a_nanosecond_are_distinct(function):
    kind = pa.timestamp("ns")
    assert of_values(function, pa.array([1, 2, 1], kind)) == 2
    assert of_values(function, pa.array([[1], [2], [1]], pa.list_(kind))) == 2


def test_a_function_says_what_it_takes():
    with pytest.raises(TypeError, match="takes a number, not string"):
        AGGREGATES["avg"].result_type(pa.string())
