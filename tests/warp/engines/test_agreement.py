"""Sampled: generated queries give the same rows by index, by full scan, on Beam and in DuckDB."""

import os

import duckdb
import pytest

from tests.warp import city as data
from tests.warp.engines.queries import generated
from tests.warp.rows import assert_same, bag, sequence

QUERIES = int(os.environ.get("POINTSTAMP_TEST_WARP_QUERIES", 48))
WAYS = {"indices": {}, "full-scan": {"use_indices": False}, "beam": {"engine": "beam"}}


@pytest.fixture(scope="module")
def oracle():
    with duckdb.connect() as connection:
        connection.register("points", data.points())
        connection.register("roads", data.roads())
        yield connection


@pytest.mark.parametrize("way", WAYS)
def test_generated_queries_give_the_rows_that_duckdb_gives(warm, oracle, way):
    with_rows = 0
    seeds = range(QUERIES // 4 if way == "beam" else QUERIES)
    for seed in seeds:
        query = generated(seed)
        rows = sequence if query.is_ordered else bag
        expected = rows(oracle.sql(query.sql).to_arrow_table())
        assert_same(rows(warm.query(query.wfl, **WAYS[way]).table), expected, query)
        with_rows += bool(expected)
    assert with_rows > 0.75 * len(seeds)


@pytest.mark.parametrize("name", ["points", "by_road"])
def test_text_keys_that_are_read_encoded_give_the_same_groups(warm, oracle, name):
    ours = warm.query(
        f'fdb("{name}").aggregate(p => {{a: p.kind, b: p.note, c: p.road}}, p => {{n: sum(p.id)}})'
    )
    theirs = oracle.sql("SELECT kind, note, road, sum(id)::BIGINT FROM points GROUP BY ALL")
    assert_same(bag(ours.table), bag(theirs.to_arrow_table()))


def test_a_limit_without_a_sort_takes_the_same_rows_in_every_way(warm):
    rows = 'fdb("points").find(speed > 10).map(p => {id: p.id})'
    for text in (rows, f"{rows}.distinct(p => p.id % 50)"):
        first, *others = (list(warm.query(f"{text}.limit(30)", **each)) for each in WAYS.values())
        assert len(first) == 30
        assert others == [first, first]


@pytest.mark.parametrize("way", WAYS)
def test_an_aggregate_without_keys_has_a_row_even_if_nothing_is_found(warm, way):
    text = (
        'fdb("points").find(speed > 99).sort_asc(p => p.id).limit(3)'
        ".aggregate(p => {n: count(), mean: avg(p.speed)})"
    )
    assert list(warm.query(text, **WAYS[way])) == [{"n": 0, "mean": None}]
