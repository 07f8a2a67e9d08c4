import duckdb
import numpy as np
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pointstamp as ps
from tests.simulation import in_order, simulate

COLUMNS = {"k": str, "j": int, "v": int}
row = st.tuples(
    st.sampled_from(["a", "é", "", None]), st.integers(0, 2), st.none() | st.integers(-9, 9)
)


def through(run, build, rows, **options):
    flow = ps.Dataflow()
    build(flow.input("in", columns=COLUMNS).to_columns()).output("out")
    return run(flow, {"in": [rows]}, **options)["out"]


def sql(query, rows):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute("create table t (k text, j bigint, v bigint)")
        database.executemany("insert into t values (?, ?, ?)", rows)
        return in_order({0: database.sql(query).fetchall()})


def every_aggregate(groups):
    functions = {f: ("v", f) for f in ("count", "sum", "min", "max", "mean")}
    return groups.aggregate(rows="count", **functions)


AGGREGATES = "count(*), count(v), sum(v), min(v), max(v), avg(v)"
QUERIES = {
    "select v, k from t": lambda s: s.select("v", {"name": "k"}),
    "select * from t where v > j": lambda s: s.filter(ps.column("v") > ps.column("j")),
    "select * from t where v < 0": lambda s: s.filter(lambda batch: pc.less(batch["v"], 0)),
    "select k, j, v * 2, v * 2 + j from t": lambda s: s.derive(
        v=ps.column("v") * 2, w=ps.column("v") + ps.column("j")
    ),
    f"select k, {AGGREGATES} from t group by k": lambda s: every_aggregate(s.group_by("k")),
    f"select j, k, {AGGREGATES} from t group by all": lambda s: every_aggregate(
        s.group_by("j", "k")
    ),
    f"select {AGGREGATES} from t": lambda s: every_aggregate(s.group_by()),
    "select count(*) from t": lambda s: s.group_by().aggregate(n="count"),
    "select distinct k from t": lambda s: s.group_by("k").aggregate(),
    "select a.*, b.j, b.v from t a join t b using (k)": lambda s: s.join(s, on="k"),
    "select a.*, b.v from t a join t b using (k, j)": lambda s: s.join(s, on=["k", "j"]),
}


@pytest.mark.parametrize("query", QUERIES)
@settings(max_examples=4)
@given(rows=st.lists(row, min_size=6, max_size=14))
def test_operators_agree_with_sql(run, query, rows):
    assert through(run, QUERIES[query], rows) == sql(query, rows)


def test_many_small_batches_are_merged_on_the_way():
    rows = [("a", n % 3, n) for n in range(300)]
    query = f"select j, k, {AGGREGATES} from t group by all"
    for optimise in (True, False):
        assert through(simulate, QUERIES[query], rows, optimise=optimise) == sql(query, rows)


@given(st.lists(st.text("ab \t\r\x0b\x0c\x1c\x1f\x85\xa0\u2003\u200b\u3000é"), max_size=4))
@example(["  a b\t", "", "c\x1dd"])
def test_split_words_is_str_split(lines):
    rows = [(line, n, 0) for n, line in enumerate(lines)]
    words = through(simulate, lambda s: s.split_words("k", into="word"), rows, workers=1)
    assert words == in_order({0: [(n, 0, w) for line, n, _ in rows for w in line.split()]})


def with_duckdb(batch):
    return duckdb.connect().from_arrow(pa.table(batch)).project("k, v + 1 as v")


@pytest.mark.parametrize(
    "function",
    [
        lambda batch: {"k": batch["k"], "v": np.asarray(batch["v"]) + 1},
        lambda batch: polars.DataFrame(batch).select("k", polars.col("v") + 1),
        with_duckdb,
    ],
    ids=["numpy", "polars", "duckdb"],
)
def test_map_batches_takes_other_libraries_results(function):
    def build(stream):
        return stream.map_batches(function).group_by("k").aggregate(total=("v", "sum"))

    rows = [("a", 0, 1), ("b", 0, 2), ("a", 0, 3)]
    assert through(simulate, build, rows) == {0: [("a", 6), ("b", 3)]}


def test_records_become_columns_and_records_again(run):
    flow = ps.Dataflow()
    rows = flow.input("in").to_columns({"k": int, "v": float})
    rows.group_by("k").aggregate(v=("v", "sum")).rows().map(list).output("out")
    records = [{"k": 1, "v": None}, {"k": 1, "v": 2}, {"k": 1, "v": 0.5}]
    assert run(flow, {"in": [records]}, batch_size=1)["out"] == {0: [[1, 2.5]]}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda s: s.select("x"), "no column 'x'; there are: k, j, v"),
        (lambda s: s.filter(ps.column("x") > 1), "cannot compute"),
        (lambda s: s.group_by("x").aggregate(), "no column 'x'"),
        (lambda s: s.join(s, on="x"), "no column 'x'"),
        (lambda s: s.group_by().aggregate(n=("k", "sum")), "sum of 'k', which is text"),
        (lambda s: s.map_batches(len), "returned a int"),
        (lambda s: s.group_by("k").aggregate(total=("v", "sum")), "does not fit"),
        (lambda s: s.rows().map(lambda row: 1.5).to_columns({"n": int}), "column 'n' cannot hold"),
        (lambda s: s.rows().map(lambda row: (1, 2)).to_columns({"n": int}), "does not fit"),
    ],
)
def test_errors_name_the_cause(build, message):
    with pytest.raises(ps.JobError, match=message):
        through(simulate, build, [("a", 0, 2**62)] * 3)


@pytest.mark.parametrize("prepare", [lambda s: s, lambda s: s.filter(bool)], ids=["arrow", "list"])
@pytest.mark.parametrize(
    ("columns", "expected"),
    [({"v": float, "j": int}, (2.0, 1)), ({"a": float, "b": str, "c": int}, (0.5, "1", 2))],
)
def test_columns_are_matched_alike_in_both_forms_of_batch(prepare, columns, expected):
    flow = ps.Dataflow()
    source = flow.input("in", columns=COLUMNS).to_columns().rows()
    prepare(source).to_columns(columns).output("out")
    assert simulate(flow, {"in": [[("0.5", 1, 2)]]})["out"] == {0: [expected]}


@pytest.mark.parametrize(
    ("columns", "message"), [(None, "give their types"), ({"id": int}, "no 'id'")]
)
def test_columns_are_never_guessed_from_records(columns, message):
    flow = ps.Dataflow()
    flow.input("in").to_columns(columns).output("out")
    with pytest.raises(ps.JobError, match=message):
        simulate(flow, {"in": [[{"ID": 1}]]})


def test_zeros_are_one_key_and_so_are_nans(run):
    flow = ps.Dataflow()
    values = flow.input("in", columns={"x": float}).to_columns()
    values.group_by("x").aggregate({"name": "count"}).select("name").output("sizes")
    values.join(values, on="x").filter(ps.column("x") == 0).output("pairs")
    result = run(flow, {"in": [[0.0, -0.0, 0.0, float("nan"), -float("nan"), None]]})
    assert result["sizes"] == {0: [(1,), (2,), (3,)]}
    assert len(result["pairs"][0]) == 9
