"""Generated expressions and tests, against DuckDB."""

import random

import duckdb
import pyarrow as pa
import pytest

from pointstamp import InputError

NUMBERS = [("n", "n"), ("road", "road"), ("speed", "speed"), ("car.seats", "car.seats")]
NUMBERS += [(text, f"({text})::bigint") for text in ("0", "2", "-3", "17")]
NUMBERS += [(text, f"({text})::double") for text in ("2.5", "-0.5", "12.0")]
FORMS = {
    "number": [
        *((f"({{}} {sign} {{}})",) * 2 + ("number", "number") for sign in "+-*"),
        ("({} / {})", "({} / nullif({}, 0))", "number", "number"),
        ("({} % {})", "({} % nullif({}, 0))", "number", "number"),
        ("abs({})", "abs({})", "number"),
        ("floor({})", "floor({})", "number"),
        ("round({})", "round({})", "number"),
        ("min({}, {})", "least({}, {})", "number", "number"),
        ("coalesce({}, {})", "coalesce({}, {})", "number", "number"),
        ("(if ({}) {} else {})", "(case when {} then {} else {} end)", "test", "number", "number"),
        ("len({})", "length({})", "text"),
    ],
    "text": [
        ("({} + {})", "({} || {})", "text", "text"),
        ("upper({})", "upper({})", "text"),
        ("substring({}, 1, 3)", "substring({}, 2, 2)", "text"),
        ("replace({}, 'e', 'xx')", "replace({}, 'e', 'xx')", "text"),
    ],
    "test": [
        *((f"({{}} {word} {{}})",) * 2 + ("test", "test") for word in ("AND", "OR") * 4),
        *[("(NOT {})", "(NOT {})", "test")] * 3,
        *((f"({{}} {sign} {{}})",) * 2 + ("number", "number") for sign in ("<", ">=", "==", "!=")),
        ("({} <= {})", "({} <= {})", "text", "text"),
        ("({} BETWEEN {} AND {})", "({} BETWEEN {} AND {})", "number", "number", "number"),
        ("contains({}, {})", "contains({}, {})", "text", "text"),
        ("is_missing({})", "({} IS NULL)", "number"),
    ],
}
TESTS = ["ok", "speed > 12", "3 >= road", "road < 2.5", "trip == 'red'", "trip != 'blue'"]
TESTS += ["road IN [1, 4]", "speed NOT IN [3, 4.5]", "n NOT BETWEEN 9 AND 50", "car.seats == 3"]
LEAVES = {
    "number": NUMBERS,
    "text": [(text, text) for text in ("trip", "note", "'e'", "''")],
    "test": [(f"({text})", f"({text.replace('[', '(').replace(']', ')')})") for text in TESTS]
    + [("(at >= '2024-03-10')", "(\"at\" >= timestamptz '2024-03-10 00:00:00Z')")],
}


def generated(chance, kind, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(LEAVES[kind])
    in_wfl, in_sql, *kinds = chance.choice(FORMS[kind])
    wfl_parts, sql_parts = zip(*(generated(chance, each, depth - 1) for each in kinds), strict=True)
    return in_wfl.format(*wfl_parts), in_sql.format(*sql_parts)


@pytest.fixture
def sql(points, wfl):
    table = pa.Table.from_pylist(points)
    wfl.define("held", table)
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.register("source", table)
        connection.execute("create table points as from source")
        yield lambda query: [row[0] for row in connection.execute(query).fetchall()]


@pytest.mark.parametrize("kind", FORMS)
def test_expressions_agree_with_duckdb(wfl, sql, kind):
    chance = random.Random(kind)
    for _ in range(50):
        in_wfl, in_sql = generated(chance, kind, 3)
        found = [row["v"] for row in wfl.rows(f"held.map({{v: {in_wfl}}})")]
        assert found == pytest.approx(sql(f"select {in_sql} from points order by n")), in_wfl


def test_find_keeps_the_rows_that_duckdb_does(wfl, sql):
    chance, with_conditions = random.Random(1), 0
    for _ in range(50):
        in_wfl, in_sql = generated(chance, "test", chance.randrange(4))
        found = sorted(row["n"] for row in wfl.rows(f"points.find({in_wfl}).map(n)"))
        assert found == sql(f"select n from points where {in_sql} order by n"), in_wfl
        with_conditions += wfl.scan(f"points.find({in_wfl})").condition is not None
    assert with_conditions > 20


@pytest.mark.parametrize(
    "expression", ["x + 1", "-x - 2", "x * 2", "abs(-x - 1)", "div(-x - 1, -1)", "int(x * 2.0)"]
)
def test_overflow_is_an_error_at_its_place(wfl, expression):
    with pytest.raises(InputError, match=r"<query>:1:\d+: the result does not fit in 64 bits"):
        wfl.column(expression, x=[1, 2**63 - 1])


def test_narrow_integers_do_not_overflow(wfl):
    assert wfl.column("x * x", x=pa.array([100, -128], pa.int8())) == [10_000, 16_384]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("if (x < 9) x + 1 else 0", [2, 0, 0]),
        ("x < 9 AND x + 1 == 2", [True, False, None]),
        ("x > 9 OR x * 2 == 3", [False, True, None]),
        ("[x].map(y => if (y < 9) y + 1 else 0)", [[2], [0], [0]]),
        ("[1, 2].map(y => if (x < 9) x + x + y else y)", [[3, 4], [1, 2], [1, 2]]),
    ],
)
def test_a_guard_prevents_an_error(wfl, expression, expected):
    assert wfl.column(expression, x=[1, 2**63 - 1, None]) == expected


@pytest.mark.parametrize(
    "expression", ["1 / x", "1.5 / x", "div(1, x)", "1 % x", "1.5 % x", "ln(x)", "sqrt(x - 1)"]
)
def test_what_has_no_answer_is_missing(wfl, expression):
    assert wfl.column(expression, x=[0, None]) == [None, None]


def test_operations_extend_over_lists(wfl):
    lists = {"a": [[1, 2], [], None, [3]], "b": [[4, None], [], [1], None], "k": [10, 20, 30, 40]}
    assert wfl.column("a * k", **lists) == [[10, 20], [], None, [120]]
    assert wfl.column("a + b", **lists) == [[5, None], [], None, None]
    assert wfl.column("upper(a)", a=[[["x"], None], None]) == [[["X"], None], None]
    with pytest.raises(InputError, match="these lists have 2 and 1 elements"):
        wfl.column("a + b", a=[[1, 2]], b=[[1]])


def test_other_encodings_are_the_same_values(wfl):
    assert wfl.column("a + '!'", a=pa.array(["x", None]).dictionary_encode()) == ["x!", None]
    assert wfl.column("a == 'x'", a=pa.array(["x", "y"], pa.large_string())) == [True, False]
    assert wfl.column("sum(a * 2)", a=pa.array([[1, 2], None], pa.list_(pa.int8(), 2))) == [6, 0]
    assert wfl.column("a > 5", a=pa.array([2**64 - 1, 1], pa.uint64())) == [True, False]
    assert wfl.column("a == 0.1", a=pa.array([0.1, 0.2], pa.float32())) == [True, False]
