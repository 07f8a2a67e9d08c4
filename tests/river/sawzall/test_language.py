import csv
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from tests.river.sawzall.running import flow_of, tables


def emitted(kind, body, records=("x",), **params):
    found = tables(f"out: table collection of {kind};\n{body}", list(records), **params)
    assert "undefined" not in found
    return [value for (value,) in found.get("out", [])]


@pytest.mark.parametrize(
    ("kind", "expression", "expected"),
    [
        ("int", "-7 / 2 * 10 + -7 % 2", -31),
        ("int", "'a' + \"abc\"[2]", 97 + 99),
        ("int", 'int("ff", 16)', 255),
        ("int", "0xF0 & 0x3C | 1 << 2 ^ ~0", ~0x34),
        ("int", "1 + 6 & 3 + -9 >> 1", 1 + 2 - 5),
        ("bool", '5 & 1 == 1 and not def(1 << 64) and not def(int("1_0"))', True),
        ("string", '"hello"[1:$ - len(split("a b")[$ - 1])]' + "[0:$]" * 60, "ell"),
        ("string", 'matchstrs(`(a)(b)\\1`, "abb aba")[0] + matchstrs("(?i)A|(c)", "a")[0]', "abaa"),
        ("int", 'len({1} + {3}) + len({"a": 1})', 3),
        ("int", 'lookup({"a": 1}, "b", 7)', 7),
        ("int", 'matchposns("b(c)", "abc")[2]', 2),
        ("int", 'strfind("b", "abab") * 10 + strrfind("b", "abab")', 13),
        ("int", 'dayofweek(time("2024-01-01"))', 1),
        ("int", 'hourof(time("2024-07-01T12:00:00Z"), "America/New_York")', 8),
        ("int", '(time("1970-01-02") - time(0)) / HOUR', 24),
        ("bool", 'match(`^\\d+$`, "12") and not match("z", input)', True),
        ("bool", "def(1 / 0) or def(({1})[-1]) || def(int(input))", False),
        ("string", 'matchstrs("(a)(x)?(b)", "cab")[0] + matchstrs("(a)(x)?", "a")[2]', "ab"),
        ("string", 'matchstrs(input + "(.)", "axy")[1]', "y"),
        ("string", 'sawzall("a1 b22", "[0-9]+")[1]', "22"),
        ("string", 'splitcsvline(`a,"b,c"`)[1]', "b,c"),
        ("string", '"hello"[-3:2] + "hello"[3:99]', "helo"),
        ("string", 'format("%s %03d %.1f%%", input, 7, 2)', "x 007 2.0%"),
        ("string", 'keys({"b": 1, "a": 2})[0] + sort(split("z y"))[0]', "ay"),
        ("string", 'strreplace("aaa", "a", "b", false)', "baa"),
        ("string", 'formattime("%d.%m", parsetime("%m/%d/%Y", "03/04/2020") + HOUR)', "04.03"),
        ("string", '"\'); import os #"', "'); import os #"),
        (
            "time",
            'trunctoday(time("01/Nov/1994:20:00:42 -0700"))',
            datetime(1994, 11, 2, tzinfo=UTC),
        ),
    ],
)
def test_the_value_of_an_expression(kind, expression, expected):
    assert emitted(kind, f"emit out <- {expression};") == [expected]


def test_a_function_may_recurse_and_a_static_value_may_call_it():
    body = """
        static ONE := 1;
        factorial := function(n: int): int { if (n == 0) return ONE; return n * factorial(n - 1); };
        static BIG := factorial(5);
        emit out <- BIG + factorial(int(input));
    """
    assert emitted("int", body, ["3"]) == [126]


def test_changing_one_variable_never_changes_another():
    body = """
        type Pair = {name: string, counts: array of int};
        static FIRST: Pair = {"a", {1, 2}};
        bump: function(p: Pair): int { p.counts[0] += 100; return p.counts[0]; }
        a := FIRST; b := a;
        a.counts[0]++;
        m: map[string] of Pair = {:};
        m["k"] = a;
        a.counts[0] = 50; a.name = "z";
        grid := new(array of array of int, 2, {0});
        grid[0][0] = 9;
        emit out <- format("%d %d %d %d %d %s %d", FIRST.counts[0], b.counts[0],
            m["k"].counts[0], bump(a), a.counts[0], a.name, grid[1][0]);
    """
    assert emitted("string", body, ["x", "y"]) == ["1 1 2 150 50 z 0"] * 2


def test_quantifiers():
    body = """
        words := split(input);
        when (i: each int; int(words[i]) > 1) emit out <- "each " + words[i];
        when (i: some int; int(words[i]) > 1) emit out <- "some " + words[i];
        when (i: all int; len(words[i]) == 1) emit out <- "all short";
        when (i: all int; int(words[i]) > 0) emit out <- "all positive";
    """
    assert emitted("string", body, ["1 x 2 3"]) == ["all short", "each 2", "each 3", "some 2"]


def test_several_quantifiers():
    body = """
        words := split(input); known := {"b", "c", "b"}; grid := {{1, 2}, {3, 0}, {5}};
        when (i: each int; j: some int; words[i] == known[j]) emit out <- format("a %d %d", i, j);
        when (i: each int; j: each int; words[i] == known[j]) emit out <- format("b %d %d", i, j);
        when (i: each int; j: all int; grid[i][j] > 0) emit out <- format("c %d", i);
        when (i: some int; j: all int; words[i] != known[j]) emit out <- format("d %d", i);
        when (j: all int; i: some int; words[i] == known[j]) emit out <- "e";
        when (i: all int; j: some int; words[i] == known[j]) emit out <- "f";
    """
    expected = ["a 0 1", "a 2 0", "b 0 1", "b 2 0", "b 2 2", "c 0", "c 2", "d 1", "e"]
    assert emitted("string", body, ["c a b"]) == expected


def test_do_runs_once_before_its_condition_and_a_switch_takes_one_case():
    body = """
        n := 0;
        do {
            n++;
            switch (n) {
                case 1, 2: emit out <- -n; break;
                case 2: emit out <- 99;
                case 3: continue;
                default: while (true) break; emit out <- 10 * n;
            }
            emit out <- n;
        } while (n < int(input));
    """
    assert emitted("int", body, ["0"]) == [-1, 1]
    assert emitted("int", body, ["3"]) == [-2, -1, 1, 2]
    assert emitted("int", body, ["4"]) == [-2, -1, 1, 2, 4, 40]


def test_the_last_element_can_be_assigned():
    assert emitted(
        "int", "a := {1, 2}; a[$ - 1] <<= 3; a[$ - 2] = 7; emit out <- a[0] + a[1];"
    ) == [23]


def test_a_line_is_converted_to_the_number_that_is_declared():
    text = """count: table sum of int; squares: table sum of float;
        x: float = input; emit squares <- x * x; emit count <- 1;"""
    found = tables(text, ["1.5", "-2", "x"])
    assert (found["count"], found["squares"], len(found["undefined"])) == ([(2,)], [(6.25,)], 1)


def test_endless_recursion_fails_the_job_with_its_place():
    with pytest.raises(ps.PointstampError, match=r":2:29: functions call each other too deeply"):
        emitted("int", "f: function(): int { return f(); } emit out <- f();")


def test_return_ends_the_record_even_inside_a_loop():
    body = "for (i := 0; ; i++) { if (i == int(input)) return; emit out <- i; }"
    assert emitted("int", body, ["2", "1"]) == [0, 0, 1]


def test_a_parameter_replaces_a_static_value():
    assert emitted("float", "static rate := 1.0; emit out <- rate;", rate="2.5") == [2.5]


def test_a_variable_does_not_keep_the_value_of_the_record_before():
    assert emitted("bool", "n := int(input); emit out <- def(n);", ["1", "x"]) == [False, True]


def test_a_record_stops_at_an_undefined_value_and_is_reported():
    text = """seen: table sum of int; total: table sum[string] of int;
n := int(input);
emit seen <- 1;
emit total[input] <- 6 / n;
emit seen <- 10;"""
    assert tables(text, ["2", "0", "x"]) == {
        "seen": [(13,)],
        "total": [("2", 3)],
        "undefined": [(4, 22, "division by zero", "0"), (4, 26, "the variable is undefined", "x")],
    }


@pytest.mark.parametrize(
    ("table", "emit", "reason"),
    [
        ("sum of float", 'float("nan")', "the number is not finite"),
        ("sum of float", "-1e308 * 10.0", "the number is not finite"),
        (
            "set(1) of int",
            "new(array of int, 1 << 40, 0)[0]",
            "the length is not from 0 to 10,000,000",
        ),
        ("quantile(2) of int", "9007199254740993", "the number is too large for a quantile table"),
        ("top(1) of int weight int", "1 weight -1", "the weight is negative"),
        ("top(1) of int weight int", "1 weight 1 / 0", "division by zero"),
        ("sum of int", 'hourof(time(0), "Nowhere/Else")', "there is no time zone 'Nowhere/Else'"),
        ("sum of int", 'len(matchstrs("x" + input, "")[0])', "there is no such element"),
    ],
)
def test_what_a_table_cannot_hold_is_undefined(table, emit, reason):
    found = tables(f"t: table {table}; emit t <- {emit};", ["x"])
    assert {name: [row[2] for row in rows] for name, rows in found.items()} == {
        "undefined": [reason]
    }


SALES = """
type Sale = {item: string, count: int, at: time};
sold: table sum[item: string][day: time] of count: int;
sale: Sale = input;
emit sold[sale.item][trunctoday(sale.at)] <- sale.count;
"""


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_typed_records_come_from_any_kind_of_table(tmp_path, ending):
    at = datetime(2024, 1, 2, 3, tzinfo=UTC)
    rows = [{"count": count, "item": "é", "at": at} for count in (1, None, 5)]
    path = tmp_path / f"sales.{ending}"
    if ending == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        with path.open("w", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    result = ps.run(flow_of(SALES), {"input": path}, {"sold": tmp_path / "sold.csv"})
    written = (tmp_path / "sold.csv").read_text(encoding="utf-8")
    assert written == "item,day,count\né,2024-01-02T00:00:00Z,6\n"
    record = '{"item": "é", "count": null, "at": "2024-01-02T03:00:00Z"}'
    assert result["undefined"] == {0: [(5, 46, "the field is missing", record)]}


def test_a_program_for_lines_refuses_a_table():
    with pytest.raises(ps.PointstampError, match="reads lines of text"):
        tables("t: table sum of int; emit t <- len(input);", [{"a": "1"}])
