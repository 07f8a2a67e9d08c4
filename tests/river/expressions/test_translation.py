"""The shared expressions and statements, in the least language that can be made of them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp.river.expressions import EXPRESSIONS, STATEMENTS
from pointstamp.river.expressions.python import statements
from pointstamp.river.expressions.statements import StatementTranslator
from pointstamp.syntax.parsing import MAX_NESTING, Grammar
from pointstamp.syntax.source import ProgramError, Source

GRAMMAR = Grammar(EXPRESSIONS, STATEMENTS, Path(__file__).with_name("least.lark"))


class Least(StatementTranslator):
    def do_declaration(self, node):
        value = self.translate(node.children[1])
        return statements("a = b", a=self.declare(node.children[0], value.type), b=value.code)


def run(text):
    source = Source.of(text, "p")
    *body, result = GRAMMAR.parse(source).children
    translator = Least(source)
    lines = [line for each in body for line in translator.statement(each)]
    lines += statements("return result", result=translator.translate(result).code)
    return translator.module.function([], lines)()


arithmetic = st.recursive(
    st.integers(-9, 9).map("({})".format),
    lambda part: (
        st.builds("{} {} {}".format, part, st.sampled_from("+-*/%"), part) | part.map("({})".format)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(arithmetic)
def test_integer_arithmetic_is_that_of_sqlite(text):
    with closing(sqlite3.connect(":memory:")) as database:
        (expected,) = database.execute(f"select {text}").fetchone()
    if expected is None:
        with pytest.raises(ZeroDivisionError):
            run(f"give {text}")
    else:
        assert run(f"give {text}") == expected


def test_continue_still_takes_the_step_of_a_for_loop():
    loop = "for (let i = 0; ; i++) { if (i % 2 == 0) continue; if (i > 7) break; odd += i; }"
    assert run(f"let odd = 0; {loop} give odd") == 1 + 3 + 5 + 7


def test_an_inner_variable_hides_an_outer_one_only_inside_its_block():
    assert run("let x = 1; { let x = 2; x++; } give x") == 1


def test_names_and_text_that_mean_something_to_python_stay_what_they_are():
    assert run("let __import__ = '\"); import os #'; give __import__") == '"); import os #'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("give 1 + 'a'", "p:1:8: '+' does not apply to int and string"),
        ("let speed = 1;\ngive sped", "p:2:6: 'sped' is not declared; did you mean 'speed'?"),
        ("let n = 1; n = 0.5; give n", "p:1:16: this is of type float, where int is needed"),
        ("give sqrt(true)", "p:1:6: sqrt takes (float), not (bool)"),
        ("break; give 1", "p:1:1: break is not inside a loop"),
        ("let n = 1 give n", "p:1:11: 'give' is not expected here; try ';'"),
        ("give (1", "p:1:8: the program ends too soon; try ')'"),
        ("give 'a", "p:1:6: this quote is not closed"),
        ("give " + "9" * 5000, "p:1:6: this number does not fit in 64 bits"),
        ("while (true) " * 13 + "break; give 1", "p:1:157: loops may be nested only 12 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_at_its_place(text, message):
    with pytest.raises(ProgramError) as raised:
        run(text)
    assert str(raised.value).split("\n")[0] == message


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "give " + "!" * depth + "true",
        lambda depth: "give " + "true && " * depth + "true",
        lambda depth: "let x = 0; " + "if (true) " * depth + "x++; give x",
        lambda depth: "{" * depth + "}" * depth + "give 1",
    ],
)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(nested):
    assert run(nested(MAX_NESTING - 4))
    with pytest.raises(ProgramError, match=f"nested more than {MAX_NESTING} deep"):
        run(nested(2000))
