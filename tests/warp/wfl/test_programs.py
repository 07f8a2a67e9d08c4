"""Variables, functions, modules, errors and limits."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from pointstamp import InputError
from pointstamp.syntax.source import ProgramError, Source


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("a = 1; b = a + 1\n\n# two\nb * 3 // six\n", 6),
        ("a = 1 +\n 2\n * 3\n(a)", 7),
        ("true\n AND false\n or not false", True),
        ("order = 1; index = 2; note = 3; iffy = 4\norder + index + note + iffy", 10),
        ("{`a b`: 1, in: 2,}.`a b` + {in: 2}.in", 3),
        ("def f(n) = if (n < 2) 1\n else n * f(n - 1)\nf(10)", 3_628_800),
        ("def twice(f) { x => f(f(x)) }\ng = twice(x => x * 3); g(1)", 9),
        ("f = () => 4; f()", 4),
        ("a = 1; b = {a = 2; a}; a + b", 3),
        ("def double(x) = x * 2\n[1, 2].double().map(abs)", [2, 4]),
        ("1 - 2 - 3 * -2 % 4", 1),
        ("\ufeff1 +\r\n 1\r\n", 2),
    ],
)
def test_programs(wfl, program, expected):
    assert wfl.rows(program) == [{"value": expected}]


def test_variables_last_unless_their_program_fails(wfl):
    assert wfl.evaluate("a = 1; def f() = a") is None
    with pytest.raises(ProgramError):
        wfl.evaluate("a = 2; b = oops")
    assert wfl.value("f()") == 1
    wfl.evaluate("a = 3")
    assert wfl.value("f()") == 3


def test_modules_are_found_beside_their_importer(wfl, tmp_path):
    (tmp_path / "units.wfl").write_text("mile = 1609\ndef metres(miles) = miles * mile")
    (tmp_path / "main.wfl").write_text(
        'import "units.wfl"\nimport "units.wfl" as u\nmile = 0; units.metres(2) + u.mile'
    )
    assert wfl.rows(Source.read(tmp_path / "main.wfl")) == [{"value": 3 * 1609}]
    (tmp_path / "units.wfl").write_text('import "main.wfl"')
    with pytest.raises(ProgramError, match="imports itself"):
        wfl.evaluate(Source.read(tmp_path / "main.wfl"))


def test_python_functions(wfl):
    def scaled(x: float, by: float = 2) -> float:
        return x * by

    wfl.register("scaled", scaled)
    wfl.register("longest", lambda texts: pc.utf8_length(texts), returns=int, vectorized=True)
    wfl.register("parts", lambda x: {"all": [x, x]}, returns={"all": list[int]})
    assert wfl.column("scaled(x)", x=[1, None]) == [2, None]
    assert wfl.column("scaled(x, 3)", x=[[1, 2]]) == [[3, 6]]
    assert wfl.column("longest(x)", x=["abc", None]) == [3, None]
    assert wfl.column("parts(x).all", x=[4]) == [[4, 4]]


@pytest.mark.parametrize(
    ("function", "vectorized", "message"),
    [
        (lambda x: 1 // x, False, "f failed: ZeroDivisionError"),
        (lambda x: "text", False, "f failed"),
        (lambda x: x + 0.5, False, "f failed"),
        (lambda x: pa.array([1]), True, "f gave 1 values for 2 rows"),
    ],
)
def test_a_python_function_fails_at_its_call(wfl, function, vectorized, message):
    wfl.register("f", function, returns=int, vectorized=vectorized)
    with pytest.raises(InputError, match=f"<query>:1:14: {message}"):
        wfl.column("f(x)", x=[1, 0])


@pytest.mark.parametrize(
    ("program", "place", "message"),
    [
        ("points.map(p => p.sped)", "sped", "did you mean 'speed'?"),
        ("points.map(p => p.stops.wiat)", "wiat", "did you mean 'wait'?"),
        ("points.find(locc IN rect(1, 2, 3, 4))", "locc", "did you mean 'loc'?"),
        ("points.fitler(ok)", "fitler", "did you mean 'filter'?"),
        ("points.map(lowr(trip))", "lowr", "did you mean 'lower'?"),
        ("fdb('pionts')", "fdb('pionts')", "did you mean 'points'?"),
        ("points.map(hour(at, 'America/Chicgo'))", "hour(at, 'America/Chicgo')", "America/Chicago"),
        ("points.filter(speed)", "speed", "true or false, not a float"),
        ("points.filter(trip > 3)", "trip > 3", "text does not go with an integer"),
        ("points.find(at > 'May')", "at > 'May'", "'May' is not a time"),
        ("points.find(n = 1)", "=", "=="),
        ("points.find(n == null)", "n == null", "is_missing"),
        ("n = 1; points.find(n > 0)", "n", "both a field and a variable"),
        ("points.map(avg(speed))", "avg(speed)", "belongs in the last function of aggregate"),
        ("points.aggregate(trip, {a: n})", "{a: n}", "'a' differs among the rows"),
        ("points.aggregate(max(avg(n)))", "max(avg(n))", "cannot hold another"),
        ("points.aggregate(avg(trip))", "avg(trip)", "takes a number, not text"),
        ("points.map(matches(trip, '('))", "matches(trip, '(')", "regular expression"),
        ("points.map(split(trip, note))", "split(trip, note)", "must be one constant"),
        ("points.map({a: rect(1, 2, 3, 4)})", "{a: rect(1, 2, 3, 4)}", "cannot hold an area"),
        ("points.limit(1).sample(0.1)", "sample(0.1)", "must follow fdb"),
        ("points.limit()", "limit()", "limit(10)"),
        ("points.join(roads, trip, id)", "id", "but the other is text"),
        ("points.sub_flow(p => roads)", "p => roads", "needs a find"),
        ("points.sub_flow(p => roads.find(id == p.n).limit(1))", "limit(1)", "only find"),
        ("points.map(p => roads.find(id == p.n).first())", "id == p.n", "use join or sub_flow"),
        ("{a: 1, a: 2}", "a", "has this field already"),
        ("points.map(p => {a = 1})", "a = 1", "must end with its value"),
    ],
)
def test_an_error_points_at_its_cause_before_anything_runs(wfl, program, place, message):
    with pytest.raises(ProgramError) as caught:
        wfl.evaluate(program)
    first, line, carets = str(caught.value).split("\n")
    assert message in first
    assert line[carets.index("^") : len(carets)] == place
    assert wfl.host.plans == []


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("[" * 2_000 + "]" * 2_000, "nested"),
        ("1" + " + 1" * 140, "nested"),
        ("def f(x) = f(x); f(1)", "nested"),
        ("def f(x) = points.map(p => [1].map(y => f(y))); f(1)", "nested"),
        ("def f(n) = if (n == 0) 1 else f(n - 1) + f(n - 1); f(25)", "expands"),
        ("points.map(p => { x = p.n;" + "x = x + 1;" * 200 + "x })", "nested"),
        ("s = 'ab';" + "s = s + s;" * 60, "MB"),
        ("r = {a: 1};" + "r = {a: r, b: r};" * 60, "fields in all"),
        ("r = 1;" + "r = [r];" * 60, "nested"),
        ("range(1000000000000)", "a range may have"),
        ("x = range(1000000); x.map(y => x)", "elements"),
        ("x = range(1000000); points.join(points, 1, 1).map(left.n + x).collect()", "elements"),
        ("f = roads;" + "f = f.join(f, 1, 1).map(left);" * 40, "operators"),
    ],
    ids=lambda value: value[:24],
)
def test_limits(wfl, program, message):
    with pytest.raises(ProgramError, match=message):
        wfl.evaluate(program)


def test_shared_parts_are_not_multiplied(wfl, roads):
    doubled = "roads.map(r => { x = r.id;" + "x = x + x;" * 50 + "x }).sort_asc(value)"
    assert [row["value"] for row in wfl.rows(doubled)] == [r["id"] << 50 for r in roads]
    test = "t = r.id > 1;" + "t = (t OR r.id == 9) AND (t OR r.id == 8);" * 30
    assert len(wfl.rows(f"roads.find(r => {{ {test} t }})")) == 3


def test_the_largest_flow_can_be_sent_to_workers(wfl):
    deep = "roads.map(r => { x = r.id;" + "x = x + 1;" * 95 + "{x: x} })"
    assert len(wfl.rows(deep + ".filter(x > 0)" * 70)) == 5
