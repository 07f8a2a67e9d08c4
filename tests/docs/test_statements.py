"""A typeset formula, read back by the conventions on the notation page, is the formula."""

import re
from random import Random

import pytest
import z3
from statements import Typesetter

from pointstamp_proofs.logic import Kind, constant, every, some, variables
from pointstamp_proofs.lower import count, operator_symbol, precedes
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort

NUMBERS, CLAIMS = variables("a b c", Sort.NUMBER), variables("P Q", Sort.TRUTH)
a, b, c = NUMBERS
x, y = variables("x y", Sort.POINTSTAMP)
A, B = variables("A B", Sort.COUNTS)

# Each sign's strength, loosest first, and its meaning.
INFIX = {
    r"\Longrightarrow": (1, z3.Implies),
    r"\Longleftrightarrow": (1, lambda p, q: p == q),
    r"\land": (2, z3.And),
    r"\lor": (2, z3.Or),
    "=": (4, lambda m, n: m == n),
    r"\neq": (4, lambda m, n: m != n),
    "<": (4, lambda m, n: m < n),
    ">": (4, lambda m, n: m > n),
    r"\leq": (4, lambda m, n: m <= n),
    r"\geq": (4, lambda m, n: m >= n),
    "+": (5, lambda m, n: m + n),
    "-": (5, lambda m, n: m - n),
    r"\cdot": (5, lambda m, n: m * n),
}


class Reader:
    """It groups all that is equally strong from the left, so a missing parenthesis shows."""

    def __init__(self, latex, names):
        self.tokens = re.findall(r"\\mathbf\{\w+\}|\\[a-zA-Z]+|\S", latex.replace(r"\;", " "))
        self.names = names

    def formula(self, strength=0):
        left, last_compared = self.operand(), None
        while self.tokens and INFIX.get(self.tokens[0], (0,))[0] > strength:
            own, meaning = INFIX[self.tokens.pop(0)]
            right = self.formula(own)
            if own == 4 and last_compared is not None:
                left = z3.And(left, meaning(last_compared, right))
            else:
                left = meaning(left, right)
            last_compared = right if own == 4 else None
        return left

    def operand(self):
        match self.tokens.pop(0):
            case "(":
                return self.up_to(")")
            case r"\llbracket":
                return z3.If(self.up_to(r"\rrbracket"), 1, 0)
            case r"\mathbf{if}":
                condition, then = self.up_to(r"\mathbf{then}"), self.up_to(r"\mathbf{else}")
                return z3.If(condition, then, self.formula())
            case r"\neg":
                return z3.Not(self.formula(3))
            case "-":
                return -self.formula(5)
            case token:
                return z3.IntVal(token) if token.isdigit() else self.names[token]

    def up_to(self, closing):
        inner = self.formula()
        assert self.tokens.pop(0) == closing
        return inner


def number(random, depth):
    if depth == 0:
        return random.choice([*NUMBERS, z3.IntVal(2), z3.IntVal(-3)])
    m, n, p = number(random, depth - 1), number(random, depth - 1), claim(random, depth - 1)
    return random.choice([m, m + n, m - n, m - (n - m), -m, 2 * m, z3.If(p, m, n), z3.If(p, 1, 0)])


def claim(random, depth):
    if depth == 0:
        return random.choice(CLAIMS)
    m, n = number(random, depth - 1), number(random, depth - 1)
    p, q = claim(random, depth - 1), claim(random, depth - 1)
    logic = [z3.And(p, q), z3.Or(p, q), z3.Implies(p, q), z3.Not(p), p == q]
    return random.choice([*logic, m == n, m != n, z3.Not(m == n), m < n, z3.And(m >= a, m < n, p)])


def test_random_formulas_read_back_as_themselves():
    abbreviated = 0
    for seed in range(80):
        formula = claim(Random(seed), 3)
        shown = Typesetter(formula)
        names = {str(each).rpartition(".")[2]: each for each in [*NUMBERS, *CLAIMS]}
        for definition in shown.definitions:
            name, term = definition.split(" = ", 1)
            names[name] = Reader(term, names).formula()
        abbreviated += bool(shown.definitions)
        reader, solver = Reader(shown.text.latex, names), z3.Solver()
        assert solver.check(reader.formula() != formula) == z3.unsat, shown.text.latex
        assert not reader.tokens
    assert abbreviated


def numbers(quantifier, body):
    return quantifier(Sort.NUMBER, body)


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        (z3.And(precedes(x, y), a < b), r"x \prec y \land a < b"),
        (count(operator_symbol(op.plus)(A, B), x) > count(A, x), "(A + B)[x] > A[x]"),
        (z3.Not(operator_symbol(op.nonzero)(operator_symbol(op.minus)(A, B))), "A - B = 0"),
        (z3.Or(numbers(some, lambda n: n < a), b < a), r"(\exists n : Z. n < a) \lor b < a"),
        (
            z3.Implies(numbers(every, lambda n: n < a), numbers(some, lambda n: n < b)),
            r"(\forall n : Z. n < a) \Longrightarrow \exists n : Z. n < b",
        ),
        (
            numbers(every, lambda m, n: numbers(some, lambda k: m - n < k)),
            r"\forall m, n : Z. \exists k : Z. m - n < k",
        ),
        (numbers(every, lambda a: a < NUMBERS[0]), r"\forall a_{1} : Z. a_{1} < a"),
        (constant(Kind.STEP, "amount", Sort.NUMBER, "a") < a, "a < a_{1}"),
    ],
)
def test_operators_quantifiers_and_names_that_would_look_alike(formula, latex):
    shown = Typesetter(formula).text.latex.replace(r"\mathbb{Z}", "Z").replace(r"\;", "")
    assert shown.replace(" ", "") == latex.replace(" ", "")


def test_a_term_with_a_bound_variable_is_never_given_a_name():
    def twice(n):
        long = z3.Sum([n, *NUMBERS * 6])
        return z3.Or(long < a, b < long)

    assert Typesetter(twice(a)).definitions
    assert not Typesetter(numbers(every, twice)).definitions
