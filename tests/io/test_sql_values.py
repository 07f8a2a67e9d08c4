import dataclasses
import datetime
import enum
import json
import math
import uuid
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp.errors import InputError, JobError
from tests.io.databases import Run, SqliteFile, written

NOON = datetime.datetime(2024, 2, 29, 12, 0, 0, 5)
ZONED = NOON.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
ID = uuid.UUID(int=7)
Edge = namedtuple("Edge", "src dst")


@dataclasses.dataclass
class Link:
    src: int
    dst: int


class Colour(enum.StrEnum):
    RED = "red"


def values_in(database, *transactions):
    """What becomes of the values of one column."""
    rows = written(database, *([(value,) for value in values] for values in transactions))
    return [value for (value,) in rows]


def refusal(database, *transactions):
    """The last transaction must be refused before its checkpoint."""
    with Run(database.url()) as run:
        for values in transactions[:-1]:
            run.publish([{"v": value} for value in values])
        with pytest.raises(JobError, match="cannot write the record") as caught:
            run.prepare([{"v": value} for value in transactions[-1]])
    return str(caught.value)


@pytest.mark.parametrize(
    ("batch", "declared", "names"),
    [
        ([(1, 2)], None, ["column1", "column2"]),
        ([(1, 2)], ("a", "b"), ["a", "b"]),
        ([{"src": 1, "dst": 2}], None, ["src", "dst"]),
        ([Edge(1, 2)], None, ["src", "dst"]),
        ([Link(1, 2)], None, ["src", "dst"]),
        (pa.record_batch({"b": [2], "a": [1]}), ("a", "b"), ["a", "b"]),
    ],
)
def test_columns_are_named_as_in_a_file(database, batch, declared, names):
    assert written(database, batch, columns=declared) == [(1, 2)]
    assert list(database.columns()) == names


def test_an_existing_table_is_matched_by_name_and_keeps_its_defaults(database):
    database.run("CREATE TABLE t (b text, c integer DEFAULT 9, a integer)")
    assert written(database, [{"a": 1, "b": "x"}], [{"a": 2}]) == [("x", 9, 1), (None, 9, 2)]
    with pytest.raises(InputError, match="no column 'd'; it has 'b', 'c', 'a'"):
        Run(database.url(), columns=("a", "d"))


@pytest.mark.parametrize("job", [None, "job"])
def test_an_empty_output_leaves_a_table_that_takes_any_later_rows(database, job):
    assert written(database, columns=("a", "b"), job=job) == []
    assert written(database, [(1, "007")], columns=("a", "b")) == [(1, "007")]


def test_names_and_values_that_look_like_sql_stay_text(database):
    table, names = "a\"; DROP TABLE t; --%s?&.'é", ('"', "%s %(a)s", "?", "select", "a b", "{}")
    row = ("'); DROP TABLE t; --", "\\N", "a\tb\r\n\\.\n", "", "%s", "\\x00 😀")
    database.run("CREATE TABLE t (a integer)")
    with Run(database.url(table), columns=names, output=table) as run:
        run.publish([row])
    assert database.tables() == {"t", table, "pointstamp_commits"}
    escaped = ['"{}"'.format(name.replace('"', '""')) for name in (table, *names)]
    assert database.run(f"SELECT {', '.join(escaped[1:])} FROM {escaped[0]}") == [row]


@pytest.mark.parametrize("names", [("a", "a"), ("",), ("a\0",), ("\udc80",)])
def test_impossible_names_are_refused_at_the_start(database, names):
    with pytest.raises(InputError, match=r"two columns are named|cannot be a name"):
        Run(database.url(), columns=names)


@pytest.mark.parametrize(
    ("value", "in_sqlite", "in_postgresql", "postgresql_type"),
    [
        (True, 1, True, "boolean"),
        (-(2**63), -(2**63), -(2**63), "bigint"),
        (0.1 + 0.2, 0.1 + 0.2, 0.1 + 0.2, "double precision"),
        (-math.inf, -math.inf, -math.inf, "double precision"),
        ("007", "007", "007", "text"),
        (b"\0\xff\\", b"\0\xff\\", b"\0\xff\\", "bytea"),
        (Decimal("1.50"), "1.50", Decimal("1.50"), "numeric"),
        (NOON.date(), "2024-02-29", NOON.date(), "date"),
        (NOON.time(), "12:00:00.000005", NOON.time(), "time without time zone"),
        (ZONED.timetz(), "12:00:00.000005+02:00", ZONED.timetz(), "time with time zone"),
        (NOON, "2024-02-29T12:00:00.000005", NOON, "timestamp without time zone"),
        (ZONED, "2024-02-29T10:00:00.000005Z", ZONED, "timestamp with time zone"),
        (ID, str(ID), ID, "uuid"),
        ({"b": (1, "\0")}, '{"b": [1, "\\u0000"]}', {"b": [1, "\0"]}, "json"),
        (Colour.RED, "red", "red", "text"),
        (np.int32(3), 3, 3, "bigint"),
        (np.datetime64("2024-02-29"), "2024-02-29", NOON.date(), "date"),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("first", [[], [None]], ids=["at once", "after None"])
def test_each_kind_of_value_reads_back(
    database, first, value, in_sqlite, in_postgresql, postgresql_type
):
    expected = in_sqlite if database.kind == "sqlite" else in_postgresql
    found = values_in(database, first, [value, None])
    assert found == [*first, expected, None]
    assert type(found[-2]) is type(expected)
    if database.kind == "postgresql":
        assert database.columns() == {"column1": postgresql_type}


def test_arrow_columns_give_what_rows_give(database):
    row = {"n": 1, "x": 0.5, "s": "007", "when": NOON, "list": [1, 2], "none": None}
    batch = pa.RecordBatch.from_pylist([row])
    batch = batch.set_column(2, "s", batch["s"].dictionary_encode())
    batch = batch.set_column(3, "when", batch["when"].cast(pa.timestamp("ns")))
    from_arrow, from_rows = written(database, batch, [row])
    assert from_arrow == from_rows


@pytest.mark.parametrize(
    "transactions", [([1], [1.5]), ([1, 1.5],), ([1.5], [2]), ([0], [Decimal("0.5")])]
)
def test_a_column_takes_other_numbers_later(database, transactions):
    assert values_in(database, *transactions) == [v for values in transactions for v in values]


@pytest.mark.parametrize(
    ("transactions", "blamed"),
    [
        (([1], [2, "007"]), "007"),
        ((["a"], ["b", 7]), "(7,)"),
        (([{1}],), "type set"),
        (([datetime.timedelta(1)],), "type timedelta"),
        ((["a", "\udc80"],), "not UTF-8"),
        (([[math.nan]],), "JSON has no NaN"),
        (([10**5000],), "digits"),
        (([np.datetime64(1, "ns")],), "finer than a microsecond"),
    ],
)
def test_a_value_that_would_change_is_refused_by_name(database, transactions, blamed):
    assert blamed in refusal(database, *transactions)


@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.time64("ns")])
def test_nanoseconds_are_not_dropped(sqlite, kind):
    with pytest.raises(JobError, match="finer than a microsecond"):
        written(sqlite, pa.record_batch({"when": pa.array([1_000, 1_001], kind)}))


@pytest.mark.parametrize(
    ("column_type", "kept", "changed"),
    [
        ("INTEGER", 1.5, " 1e3 "),
        ("INTEGER", 2**63 - 1, 2**63),
        ("REAL", 2**53, 2**53 + 1),
        ("REAL", math.inf, math.nan),
        ("VARCHAR(2)", "a\0bc", 1.5),
        ("DATE", "2024-02-29", "2024"),
        ("DECIMAL(9, 2)", Decimal("1.25"), Decimal("0.12345678901234567891")),
        ("", "007", math.nan),
    ],
)
def test_what_a_sqlite_column_keeps(sqlite, column_type, kept, changed):
    sqlite.run(f"CREATE TABLE t (v {column_type})")
    assert "column 'v'" in refusal(sqlite, [kept], [kept, changed])
    assert sqlite.run("SELECT * FROM t") == [(kept,)]


@pytest.mark.parametrize(
    ("column_type", "kept", "changed"),
    [
        ("bigint", 1, 1.5),
        ("bigint", 1, True),
        ("smallint", 1, 2**15),
        ("real", 0.5, 0.1 + 0.2),
        ("double precision", 2**53, 2**53 + 1),
        ("numeric(9, 2)", Decimal("1.25"), Decimal("1.255")),
        ("numeric", 10**100, Decimal("1e200000")),
        ("varchar(2)", "ab", "ab "),
        ("text", "a", "a\0"),
        ("boolean", True, "yes"),
        ("bytea", b"a", "a"),
        ("date", NOON.date(), NOON),
        ("timestamp(0)", NOON.replace(microsecond=0), NOON),
        ("timestamp", NOON, ZONED),
        ("timestamptz", ZONED, NOON),
        ("jsonb", {"a": [1]}, ["\0"]),
        ('"50%"', "calm", "cross"),
        ("positive", 1, -1),
    ],
)
def test_what_a_postgresql_column_keeps(postgresql, column_type, kept, changed):
    postgresql.run("CREATE TYPE \"50%\" AS ENUM ('calm')")
    postgresql.run("CREATE DOMAIN positive AS bigint CHECK (VALUE > 0)")
    postgresql.run(f"CREATE TABLE t (v {column_type})")
    before = postgresql.columns()
    assert "column 'v'" in refusal(postgresql, [kept], [kept, changed])
    assert (postgresql.run("SELECT * FROM t"), postgresql.columns()) == ([(kept,)], before)


def test_postgresql_widens_a_column_without_rounding_what_it_holds(postgresql):
    *floats, huge = values_in(postgresql, [0.1 + 0.2, 5e-324, math.inf], [10**30 + 1])
    assert (list(map(float, floats)), huge) == ([0.1 + 0.2, 5e-324, math.inf], 10**30 + 1)


def test_nested_values_are_json(database):
    nested = {"z": [1, None, {"é": 1.5}], "a": "\\\t"}
    written(database, [(nested,)])
    ((text,),) = database.run("SELECT CAST(column1 AS text) FROM t")
    assert list(json.loads(text).items()) == list(nested.items())


@settings(max_examples=100)
@given(
    column_type=st.sampled_from(["INTEGER", "REAL", "TEXT", "NUMERIC", "BLOB"]),
    value=st.integers() | st.floats() | st.binary() | st.text("019.eE+- \t\0x", max_size=5),
)
def test_sqlite_gives_back_every_value_that_is_accepted(tmp_path_factory, column_type, value):
    sqlite = SqliteFile(tmp_path_factory.mktemp("values") / "a.db")
    sqlite.run(f"CREATE TABLE t (column1 {column_type})")
    try:
        expected, found = [value], values_in(sqlite, [value])
    except JobError:
        expected, found = [], sqlite.run("SELECT * FROM t")
    assert found == expected
