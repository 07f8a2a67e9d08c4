import random
import re

import pytest

from pointstamp import InputError
from pointstamp.river.streamit import expansion
from pointstamp.river.streamit.tapes import Meter
from pointstamp.syntax.source import ProgramError
from tests.river.streamit.running import FM_RADIO, a_filter, outputs_of, program_of

PARTS = """
float->float filter Halve { work pop 2 push 1 { push(pop() + pop()); } }
float->float filter Ahead(int n) { work pop 1 push 1 peek n { push(pop()); } }
float->int filter Round { work pop 1 push 1 { push((int) pop()); } }
"""


def top(shape, body):
    return f"{PARTS}float->float {shape} Top {{ {body} }}"


def assert_points_at_mark(marked, message, action):
    """The place is where `marked` has a backquote."""
    before = marked[: marked.index("`")]
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    with pytest.raises(ProgramError, match=re.escape(message)) as raised:
        action(marked.replace("`", ""))
    assert str(raised.value).startswith(f"test.str:{line}:{column}: ")
    assert "^" in str(raised.value).splitlines()[2]


LOOP = "`join roundrobin; body Halve; split duplicate;"
REFUSED = [
    (a_filter("push(pop()) `}"), "'}' is not expected"),
    (a_filter("push(`pop() > 0);"), "of type bool, where float is needed"),
    (a_filter("push(`gian);", members="float gain;"), "did you mean 'gain'"),
    (a_filter("push(pop() + `pop());"), "pops more than the declared 1"),
    (a_filter("push(pop()); `push(0);"), "pushes more than the declared 1"),
    (a_filter("push(`peek(1)); pop();"), "peek(1) is outside the declared peek 1"),
    ("int->int filter F { `work pop 2 push 1 { push(pop()); } }", "declares pop 2, but pops 1"),
    ("int->int filter F { `work pop 1 push 1 { pop(); } }", "declares push 1, but pushes 0"),
    ("int->int filter F { `work pop -1 push 1 { } }", "a rate is from 0"),
    ("int->int filter F { `work push 1 { push(1); } }", "must pop at least one"),
    ("int->int filter F `{ }", "has no work function"),
    ("void->int filter `F { work push 1 { push(1); } }", "bind the items with --input"),
    (a_filter("", members="init { `pop(); }"), "belongs in the body of work"),
    (a_filter("", members="float[2] a; init { `a[2] = 1; }"), "no element 2 among 2"),
    (a_filter("", members="float[2] `a = {1, 2, 3};"), "3 elements, where 2 are needed"),
    (a_filter("", members="float[99999][99999] `a;"), "an array may have"),
    (a_filter("", members="int `f() { return f(); } int a = f();"), "too deeply"),
    (a_filter("`add F;"), "belongs in a pipeline"),
    (top("pipeline", "add `Halv;"), "did you mean 'Halve'"),
    (top("pipeline", "add `Ahead();"), "Ahead takes (int n)"),
    (top("pipeline", "add Round; add `Halve;"), "Halve takes float, but the items here are int"),
    (top("pipeline", "`split duplicate;"), "a pipeline has no split"),
    (top("pipeline", "`@Keys(a) add Halve;"), "annotations are"),
    (top("pipeline", "add `Top;"), "nested only 100 deep"),
    (top("pipeline", "while (true) `add Halve;"), "may have 2,000 filters"),
    (top("pipeline", "for (int i = 0; i < 30; i++) add `Halve;"), "steady state is too long"),
    (top("splitjoin", "`split roundrobin(1, 2); add Halve; join roundrobin;"), "2 weights for 1"),
    (top("feedbackloop", LOOP), "Top would deadlock"),
    (top("feedbackloop", f"{LOOP} loop Ahead(3); enqueue 0; enqueue 0;"), "Top would deadlock"),
    (top("feedbackloop", "`join roundrobin; split duplicate; enqueue 0;"), "do not balance"),
    (top("feedbackloop", f"{LOOP[1:]} enqueue `true;"), "of type bool, where float"),
    ("@Parallel int->int filter `F { int n; work pop 1 push 1 { n++; } }", "cannot be @Parallel"),
]


@pytest.mark.parametrize(("marked", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_program_is_refused_before_it_runs(marked, message):
    assert_points_at_mark(marked, message, program_of)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if (peek(0) == 17) push(0); `push(pop());", "pushes more"),
        ("push(`peek(peek(0) / 17)); pop();", "peek(1) is outside"),
        ("push(1 + 5 `/ (pop() - 17));", "divides an int by zero"),
        ("int[17] a; push(`a[pop()]);", "no element 17 among 17"),
        ("push(`(int) (1.0 / (pop() - 17)));", "inf does not fit in an int"),
    ],
)
def test_a_fault_that_depends_on_the_input_has_its_place(body, message):
    marked = a_filter(body, types="int->int")
    assert len(outputs_of(marked.replace("`", ""), range(17))) == 17
    assert_points_at_mark(marked, message, lambda text: outputs_of(text, range(30)))


def test_rates_that_do_not_balance_name_the_filters():
    branches = "split duplicate; add Halve; add Ahead(2); join roundrobin;"
    with pytest.raises(ProgramError, match="do not balance") as raised:
        program_of(top("pipeline", f"add Identity<float>; add splitjoin {{ {branches} }}"))
    assert "Halve (line 5): pop 2; push 1\n  Ahead (line 5): pop 1; push 1" in str(raised.value)
    assert "Identity (" not in str(raised.value)


def test_just_enough_enqueued_items_keep_a_loop_alive():
    text = top("feedbackloop", f"{LOOP[1:]} loop Ahead(3); enqueue 0; enqueue 0; enqueue 0;")
    assert outputs_of(text, [1.0] * 7) == [1, 1, 1, 2, 2, 2, 3]


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(expansion, "Meter", lambda steps=20_000: Meter(min(steps, 20_000)))


@pytest.mark.parametrize("loop", ["`for (;;) { }", "`do { } while (true);"])
def test_an_endless_loop_is_refused(few_steps, loop):
    assert_points_at_mark(top("pipeline", loop), "past the limit", program_of)


@pytest.mark.parametrize(
    ("params", "message"),
    [({}, "needs --param n="), ({"n": "1.5"}, "cannot be '1.5'"), ({"m": "1"}, "no parameter 'm'")],
)
def test_bad_parameters(params, message):
    with pytest.raises(ProgramError, match=message):
        program_of("int->int pipeline Top(int n) { add Identity<int>; }", **params)


def test_an_empty_value_is_no_item():
    with pytest.raises(InputError, match="empty value"):
        outputs_of(a_filter("push(pop());"), [1.0, None])


SEEDS = [
    FM_RADIO.replace("= 64", "= 5"),
    top("feedbackloop", f"{LOOP[1:]} loop Ahead(1); enqueue 0;"),
    *(marked.replace("`", "") for marked, _ in REFUSED[:18]),
    a_filter(
        "int[2] a = {1, 2}; a = b; if (!(pop() > 0)) { f(a); push(~a[1] << 2); } else push(g(1));",
        members="int[2] b; void f(int[2] c) { return; } float g(int x) { return x > 0 ? x : 0.5; }",
    ),
]
KINDS = [
    ["int", "float", "boolean", "void", "int[2]"],
    ["0", "1", "-1", "2.5", "true", '"text"', "9223372036854775807", "pop()", "pi", "a", "{1}"],
    ["+", "-", "*", "/", "%", "<<", "&", "&&", "<", "==", "="],
    ["add", "body", "loop", "enqueue", "return", "split", "join", "break;", "work", "prework"],
    ["pipeline", "splitjoin", "feedbackloop", "filter"],
    ["pop", "push", "peek", "f", "g", "abs", "b"],
]


def mutated(rng):
    text = re.sub("//.*", "", rng.choice(SEEDS + SEEDS[-1:] * 10))
    tokens = re.findall(r"[\w.]+|->|\+\+|[-+<=>]=|<<|\S", text)
    for _ in range(rng.randint(1, 2)):
        known = [at for at, token in enumerate(tokens) if any(token in kind for kind in KINDS)]
        at = rng.choice(known) if rng.random() < 0.8 else rng.randrange(len(tokens))
        alike = next((kind for kind in KINDS if tokens[at] in kind), KINDS[1])
        tokens[at] = rng.choice([*[rng.choice(alike)] * 6, "", rng.choice(tokens)])
    return " ".join(tokens)


def test_a_mutated_program_runs_or_gets_an_error_with_a_place(few_steps):
    refused = 0
    for seed in range(100):
        try:
            outputs_of(mutated(random.Random(seed)), [1] * 20)
        except ProgramError as error:
            assert re.match(r"test\.str:\d+:\d+: ", str(error))
            refused += 1
    assert 0 < refused < 100
