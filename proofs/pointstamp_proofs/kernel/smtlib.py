"""Queries as SMT-LIB text. Z3 reads the same text that is exported for other solvers."""

import re
from collections.abc import Sequence
from functools import cache

import z3

from pointstamp_proofs.kernel.facts import Obligation
from pointstamp_proofs.logic import SORTS, Formula, Symbol, symbols_in, text_of


def query(formulas: Sequence[Formula], world: str = "") -> str:
    """Whether the formulas can all hold. A world defines some of their sorts and symbols."""
    defined = _defined_in(world)
    symbols = {symbol for formula in formulas for symbol in symbols_in(formula)}
    declared = sorted(_declaration(symbol) for symbol in symbols if symbol.name not in defined)
    body = [world, *declared, *(f"(assert {text_of(each)})" for each in formulas)]
    words = frozenset[str]().union(*map(_words_in, body)) - defined
    sorts = [f"(declare-sort {name} 0)" for name in sorted(SORTS) if name in words]
    return "\n".join(["(set-logic ALL)", *sorts, *body, "(check-sat)\n"])


def counterexample(obligation: Obligation) -> str:
    """The query that is unsatisfiable exactly if the obligation holds."""
    return query([*obligation.hypotheses, z3.Not(obligation.goal)])


@cache
def _defined_in(world: str) -> frozenset[str]:
    return frozenset(re.findall(r"\((?:define-\S+|declare-\S+)\s+([\w.]+)", world))


@cache
def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


@cache
def _declaration(symbol: Symbol) -> str:
    domain = " ".join(sort.sexpr() for sort in symbol.domain)
    return f"(declare-fun {symbol.name} ({domain}) {symbol.declaration.range().sexpr()})"
