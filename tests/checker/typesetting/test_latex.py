import pytest

from pointstamp_checker.typesetting.latex import operators, placeholders, typeset, typeset_rule
from pointstamp_spec import rules
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort, every, some
from pointstamp_spec.rulebook import RULE_SETS
from pointstamp_spec.rules import down, p, x, y

A, B, K, L, Q = placeholders([Sort.COUNTS] * 2 + [Sort.CLAIMS] * 2 + [Sort.ANNOUNCEMENTS])


@pytest.mark.parametrize(
    ("term", "latex"),
    [
        (op.minus(op.plus(A, B), A), "A + B - A"),
        (op.minus(A, op.plus(B, A)), "A - (B + A)"),
        (op.union(op.without(K, L), K), r"(K \setminus L) \cup K"),
        (op.append(Q, op.plus(A, B)), r"Q \cdot (A + B)"),
        (op.within(op.plus(A, B), op.minus(A, B)), r"A + B \leq A - B"),
        (op.capabilities(op.union(K, L)), r"\mathrm{caps}(K \cup L)"),
        (op.plus(A, op.capabilities(K)), r"A + \mathrm{caps}(K)"),
        (op.negation(op.precedes(x, y)), r"\neg (x \prec y)"),
        (op.negation(op.among(p, down[()])), r"p \notin \mathsf{down}"),
        (op.negation(op.nonzero(op.minus(A, B))), "A - B = 0"),
        (
            every(y, op.plus(A, B), some(x, A, op.precedes(x, y))),
            r"\forall y \in (A + B).\; \exists x \in A.\; x \prec y",
        ),
    ],
)
def test_parentheses_appear_just_where_they_are_needed(term, latex):
    assert typeset(term) == latex


def test_a_rule_is_typeset_whole():
    flush = typeset_rule(rules.FLUSH)
    assert flush.step == r"\mathbf{flush}(p)"
    assert flush.guards == [r"\mathsf{unsent}[p] \neq 0"]
    assert flush.updates == [
        r"\mathsf{view}[p] \gets \mathsf{view}[p] + \mathsf{unsent}[p]",
        r"\mathsf{announced}[p, r] \gets \mathsf{announced}[p, r] \cdot \mathsf{unsent}[p]"
        r"\quad \text{for each}\ r\ \text{with}\ r \neq p",
        r"\mathsf{unsent}[p] \gets 0",
    ]


def test_each_abbreviation_is_defined_once_after_those_that_it_uses():
    defined = [text.split(" = ")[0] for text in typeset_rule(rules.NOTIFY).definitions]
    names = ["retired", "rights", "kept", "acquired", "produced"]
    assert defined == [rf"\mathit{{{name}}}" for name in names]


@pytest.mark.parametrize("rule_set", RULE_SETS, ids=lambda rule_set: rule_set.name)
def test_a_notation_shows_every_argument(rule_set):
    assert operators(rule_set)
    for operator in operators(rule_set):
        assert all(f"#{n + 1}" in operator.notation for n in range(len(operator.parameters)))
