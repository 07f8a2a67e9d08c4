"""Work functions: what they mean, and that the fast ways of firing them change nothing."""

import math
import random

import numpy as np
import pytest

from pointstamp.river.streamit.declarations import Declarations
from pointstamp.river.streamit.expansion import expand
from pointstamp.river.streamit.filters import Method, dtype_of
from pointstamp.syntax.source import Source
from tests.river.streamit.running import a_filter, outputs_of


def filter_of(text):
    declarations = Declarations(Source.of(text))
    return expand(declarations, declarations.top(), []).actors[0].filter


def assert_fast_equals_slow(running, items):
    slow = running.fire_on_list(running.new_memory(), items.tolist())
    fast = running.output_of(items)
    assert fast.dtype == dtype_of(running.gives)
    if fast.dtype == np.float64:
        np.testing.assert_allclose(fast, slow, rtol=1e-9, atol=1e-9)
    else:
        assert fast.tolist() == slow


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    ("types", "formula", "item", "expected"),
    [
        ("int->int", "x / 2 * 10 + x % 2", -7, -31),
        ("int->int", "x * x", 2**32 + 1, 2**33 + 1),
        ("int->int", "x + 1", 2**63 - 1, -(2**63)),
        ("int->int", "x / -1 + abs(x) % -1", -(2**63), -(2**63)),
        ("int->int", "x << 2 | 1 ^ x & 2", 3, 15),
        ("int->int", "~x >> 1", 4, -3),
        ("int->int", "x & 0xF0", 0x1234, 0x30),
        ("int->int", "x != 0 && 6 / x > 1 ? 1 : 2", 0, 2),
        ("int->float", "(float) x / 2", 3, 1.5),
        ("float->int", "(int) x + (int) round(x)", -2.7, -5),
        ("float->float", "1 / x", -0.0, -math.inf),
        ("float->float", "log(x) + x % 2", 0.0, -math.inf),
        ("float->float", "pow(x, 0.5)", -math.inf, math.inf),
        ("float->float", "atan2(x, x) / pi", 1.0, 0.25),
        ("float->boolean", "sqrt(x) != sqrt(x) & !(x > 0)", -1.0, True),
        ("boolean->bit", "(int) (x == !x) + (int) x", True, 1),
    ],
)
def test_arithmetic(types, formula, item, expected, copies):
    text = a_filter(f"{types.split('-')[0]} x = pop(); push({formula});", types=types)
    assert outputs_of(text, [item] * copies) == [expected] * copies


def test_a_field_is_zero_until_it_gets_its_first_value():
    members = "int early = plus(1); int late = 5; int plus(int x) { return x + late; }"
    assert outputs_of(a_filter("push(pop() + plus(early));", members=members), [0.5]) == [6.5]


def test_arrays_are_values_and_functions_may_keep_state():
    members = """
        int[2][2] table = {{1, 2}, {3, 4}};
        int seen, row[2];
        init { row = table[1]; row[0] = 100; }
        void note() { count(); }
        void count() { seen++; }
        int first(int[2] of) { return of[0]; }"""
    body = "note(); push(pop() + first(table[1]) + first(row) + seen);"
    assert outputs_of(a_filter(body, types="int->int", members=members), [0] * 9) == [
        *range(104, 113)
    ]


def test_an_array_that_a_function_is_given_does_not_follow_the_field():
    members = "int[1] a; void bump() { a[0]++; } int before(int[1] b) { bump(); return b[0]; }"
    text = a_filter("push(pop() + before(a));", types="int->int", members=members)
    assert outputs_of(text, [0, 0, 0]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("condition", "expected"), [("x > 0", [1, 1, 2, 2, 3]), ("n < 2", [2] * 5)]
)
def test_do_runs_once_before_its_condition(condition, expected):
    body = f"int x = pop(), n; do {{ n++; x >>= 1; }} while ({condition});; push(n);"
    assert outputs_of(a_filter(body, types="int->int"), [0, 1, 2, 3, 4] * 2) == expected * 2


@pytest.mark.parametrize(
    ("body", "method"),
    [
        ("push(SUM / 4);", Method.MATRIX),
        ("push(SUM + 1);", Method.LANES),
        ("push(SUM * peek(0));", Method.LANES),
        ("push(abs(SUM));", Method.LANES),
        ("if (peek(0) == 5) push(0); else push(SUM);", Method.LANES),
        ("push(SUM + (float) (boolean) peek(0));", Method.LANES),
        ("push(peek((int) abs(peek(0)) % 4));", Method.ONE_BY_ONE),
        ("float x = SUM; while (x > 1) x /= 2; push(x);", Method.ONE_BY_ONE),
        ("total += SUM; push(total);", Method.ONE_BY_ONE),
    ],
)
def test_the_method_follows_from_what_the_work_function_does(body, method):
    body = body.replace("SUM", "(peek(0) - 2 * peek(1) + peek(2) - -peek(3))")
    running = filter_of(a_filter(f"{body} pop();", "pop 1 push 1 peek 4", members="float total;"))
    assert running.method == method
    assert_fast_equals_slow(running, np.random.default_rng(0).integers(0, 8, 99).astype(float))


@pytest.mark.parametrize("seed", range(8))
def test_a_generated_linear_filter_is_the_same_as_a_matrix(seed):
    rng = random.Random(seed)
    pop, push = rng.choice([1, 2, 5, 40]), rng.choice([1, 3, 9])
    peek = pop + rng.choice([4, 31, 70])
    body = f"""for (int j = 0; j < {push}; j++) {{
        float sum = 0;
        for (int i = 0; i < {peek}; i++) sum -= peek(i) * sin(i * {rng.random()} + j + 1);
        push(sum);
    }} for (int i = 0; i < {pop}; i++) pop();"""
    running = filter_of(a_filter(body, f"pop {pop} push {push} peek {peek}"))
    assert running.method == Method.MATRIX
    items = np.random.default_rng(seed).normal(size=peek + pop * rng.randint(8, 50) + 1)
    assert_fast_equals_slow(running, items)
    items[rng.randrange(len(items))] = rng.choice([math.inf, math.nan])
    assert_fast_equals_slow(running, items)


def a_number(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "t[1]", f"peek({rng.randrange(3)})", str(rng.randrange(9))])
    x, y = a_number(rng, depth - 1), a_number(rng, rng.randrange(depth))
    forms = [f"({x} {sign} {y})" for sign in ("+", "-", "*", "&", "^", "<<", ">>")]
    forms += [f"({x} {sign} ({y} | 1))" for sign in "/%"]
    forms += [f"max({x}, {y})", f"abs({x})", f"table[{x} & 3]", f"clip({x})", f"(- {x})"]
    forms += [f"(int) floor(({x} % 99) / 4.0)", f"({a_test(rng, depth - 1)} ? {x} : {y})"]
    return rng.choice(forms)


def a_test(rng, depth):
    test = f"{a_number(rng, depth)} {rng.choice(['<', '>=', '==', '!='])} {a_number(rng, 0)}"
    return rng.choice([test, f"!({test})", f"({test} && a > 0)", f"(b < 0 || {test})"])


def a_statement(rng, depth):
    if depth == 0:
        place = rng.choice(["a", "b", "t[1]"])
        return rng.choice([f"{place} {rng.choice(['=', '+='])} {a_number(rng, 2)};", f"{place}++;"])
    first, second = a_statement(rng, depth - 1), a_statement(rng, rng.randrange(depth))
    return rng.choice(
        [
            f"if ({a_test(rng, 1)}) {{ {first} }} else {{ {second} }}",
            f"if ({a_test(rng, 1)}) {{ int c = a; c *= 3; {first} b -= c; }}",
            f"for (int i = 0; i < 3; i++) {{ {first} a += i; }}",
            f"for (int i = 0; ; i++) {{ if (i == 2) break; {first} }}",
            f"{first} {second}",
        ]
    )


def test_generated_filters_are_the_same_in_lanes():
    members = "int[4] table = {5, -2, 0, 9}; int clip(int x) { if (x > 3) x = 3; return x; }"
    methods = []
    for seed in range(16):
        rng = random.Random(seed)
        body = f"""int a = pop(), b = 1; int[2] t; {a_statement(rng, 3)}
            if ({a_test(rng, 1)}) {{ push(a); push(b); }} else {{ push(t[1]); push(a + b); }}"""
        running = filter_of(a_filter(body, "pop 1 push 2 peek 4", "int->int", members))
        assert_fast_equals_slow(running, np.random.default_rng(seed).integers(-9, 9, 60))
        methods.append(running.method)
    assert methods.count(Method.LANES) >= 12
