from random import Random

import pytest

import pointstamp as ps
from pointstamp import river
from pointstamp.loading import load_flow
from pointstamp.syntax.source import ProgramError
from tests.river.programs import run

FUNCTIONS = """
def same(item, port):
    return [item]

def bare(item, port):
    return item

def count(item, port, n):
    return [(item, n + 1)], n + 1

def bounce(item, port):
    return ([item - 1], []) if item > 0 else ([], [item])
"""

WHOLE = """output out : {item, n};
input in : {a: int, b: string} sample [[(1, "x"), (-2, "y")]];
queue p : {a, b} = [(0, 'first')];
$n = 10;  // Before any item.
@Parallel() @Group(1) (p) <- same(in);
@Keys(b, 0) @Fuse(f) @Commutative() (out, $n) <- count(p, $n);
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "f.py").write_text(FUNCTIONS)

    def load_text(text, params=None):
        (tmp_path / "p.brooklet").write_text(f'functions "f.py";\n{text}')
        return river.load(tmp_path / "p.brooklet", params=params)

    return load_text


def test_every_kind_of_statement(load):
    flow = load(WHOLE, {"n": 100})
    assert flow.samples == {"in": [[(1, "x"), (-2, "y")]]}
    assert flow.program.operators[1].annotations.keys.of_record[0]((5, "k")) == ("k", 5)
    assert run(flow, [[(1, "x")]]) == {0: [((0, "first"), 101), ((1, "x"), 102)]}


def test_the_bundled_example():
    flow = load_flow("market-maker")
    assert run(flow, flow.samples) == {0: [("IBM", 30)], 1: [("IBM", 40)]}


def test_an_output_after_a_race_may_depend_on_the_order_of_firing(load):
    def depends(operator):
        flow = load(f"input a, b; output out; {operator}")
        return flow.program.outputs[0].order_dependent

    assert depends("$n = 0; (out, $n) <- count(a, b, $n);")
    assert depends("$n = 0; output o; (out, $n) <- count(a, $n); (o, $n) <- count(b, $n);")
    assert not depends("(out) <- same(a, b);")


@pytest.mark.parametrize(
    ("statements", "marked", "message"),
    [
        ("(out) <- sam(in);", "sam", "did you mean 'same'"),
        ("(out) <- same(inn);", "inn", "no producer; did you mean 'in'"),
        ("(out, x) <- bounce(in);", "x", "no consumer"),
        ("(out) <- same(in); () <- same(in);", "in", "has another on line 3"),
        ("(out) <- count(in);", "count", "its port and 0 variables"),
        ("(out) <- count(in, $m);", "$m", "never gets a value"),
        ("(out) <- count($m, in);", "in", "queues come before variables"),
        ("(out) <- same(end, in);", "end", "end is no queue"),
        ("$m = 1; (out) <- same(in);", "$m", "no operator uses"),
        ("@Paralel() (out) <- same(in);", "@Paralel", "did you mean '@Parallel'"),
        ("@Fuse() (out) <- same(in);", "@Fuse", "takes one label"),
        ("queue in : {a}; @Keys(b) (out) <- same(in);", "b", "no such column"),
        ("input x sample [1];", "[1]", "a list of epochs"),
        ("input x : {a: int} sample [['a']];", "[['a']]", "cannot hold"),
        ("input x : {a: integer};", "integer", "no such type"),
        ("queue in = [{[]: 1}];", "{[]: 1}", "a key cannot"),
        ("functions 'g.py';", "'g.py'", "no Python file"),
        ("(out) < same(in);", "<", "not expected"),
    ],
)
def test_an_error_points_at_its_cause(load, statements, marked, message):
    with pytest.raises(ProgramError) as caught:
        load(f"input in; output out;\n{statements}")
    heading, line, carets = str(caught.value).splitlines()
    assert "p.brooklet:3:" in heading and message in heading
    assert line[carets.index("^") : len(carets)] == marked


def test_deep_nesting_is_refused():
    with pytest.raises(ProgramError, match="nested more than"):
        river.from_text(f"input a; $v = {'[' * 5000}{']' * 5000};", "brooklet")


def test_results_of_the_wrong_shape_are_refused(load):
    with pytest.raises(ps.JobError, match=r"(?s)must be in a list.*in the operator bare"):
        run(load("input in; output out; (out) <- bare(in);"), [["text"]])


@pytest.mark.parametrize("params", [{"m": "1"}, {"n": "many"}])
def test_a_bad_parameter_is_refused(load, params):
    with pytest.raises(ps.InputError, match="parameter"):
        load(WHOLE, params)


def test_damaged_programs_load_or_are_refused_with_a_caret(load):
    random = Random(0)
    words = WHOLE.replace("(", " ( ").replace(")", " ) ").replace(";", " ; ").split(" ")
    noise = [*words, "end", "$", "@", '"', "\0", "9" * 30, "1e999", "{", "[", "é", "functions"]
    refused = 0
    for _ in range(250):
        damaged = list(words)
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(damaged))
            damaged[at : at + random.randrange(3)] = random.choices(noise, k=random.randrange(2))
        try:
            load(" ".join(damaged)).plan()
        except ProgramError as error:
            refused += 1
            assert str(error).endswith("^")
    assert 0 < refused < 250


def test_a_file_of_functions_that_exits_is_refused(tmp_path):
    (tmp_path / "script.py").write_text("import sys\nsys.exit()\n")
    (tmp_path / "p.brooklet").write_text('functions "script.py"; input a; output a;')
    with pytest.raises(ProgramError, match="this file fails at line 2: SystemExit"):
        river.load(tmp_path / "p.brooklet")
