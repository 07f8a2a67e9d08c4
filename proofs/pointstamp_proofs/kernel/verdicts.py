"""Theorems, and what the solver makes of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial
from itertools import islice
from typing import TypeVar

import z3

from pointstamp_proofs.kernel import smtlib
from pointstamp_proofs.kernel.facts import Fact, Lemma, Obligation, general, require_fact
from pointstamp_proofs.kernel.systems import KernelError
from pointstamp_proofs.logic import Formula

Answer = TypeVar("Answer")

EFFORT = 3_000_000
"""Z3's resource limit for one query. Unlike a timeout, it does not depend on the machine's load."""

_MANNERS: dict[str, dict[str, int]] = {
    "triggers": {"mbqi": False},
    "triggers on every term": {"mbqi": False, "relevancy": 0},
    "triggers and models": {"mbqi": True},
    "models alone": {"mbqi": True, "ematching": False},
}
"""How Z3 instantiates quantifiers. Triggers help to refute, and hinder the search for a model."""

_SEARCHES = 8
_REFUTING = ("triggers", "triggers on every term", "triggers and models")
"""The quickest first. It settles nearly all."""


class Status(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    """A run of the model breaks it. The kernel never says so: it knows no runs."""
    UNKNOWN = "unknown"
    """Its proof did not close, or its hypotheses were not shown satisfiable."""
    OPEN = "open"
    """Nobody has offered a proof."""


@dataclass(frozen=True, eq=False)
class Theorem:
    name: str
    prose: str
    parts: Sequence[Fact]
    """What it claims, in symbols. With none, it is open."""
    world: str = ""
    """Advice, in SMT-LIB: definitions of sorts and symbols under which to look for a model."""
    instead: str = ""
    """For an open theorem, what was exhausted in its place."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))
        for part in self.parts:
            require_fact(part)
            if part.lemma.method == "axiom" or not part.formula.eq(part.lemma.statement.formula):
                raise KernelError(f"each part of {self.name} must be a whole lemma with a proof")

    @property
    def lemmas(self) -> list[Lemma]:
        """Its parts and all that they rest on, axioms included."""
        return _closure(part.lemma for part in self.parts)

    @property
    def axioms(self) -> list[Lemma]:
        return [lemma for lemma in self.lemmas if lemma.method == "axiom"]

    @property
    def obligations(self) -> list[Obligation]:
        return [obligation for lemma in self.lemmas for obligation in lemma.obligations]


@dataclass(frozen=True)
class Result:
    theorem: Theorem
    status: Status
    failures: tuple[str, ...] = ()
    """An obligation that did not close, or the hypotheses that were not shown satisfiable."""


def prove(theorems: Sequence[Theorem], seed: int = 0, effort: int = EFFORT) -> list[Result]:
    """A theorem is proved if all its obligations hold, and none of its hypotheses is vacuous."""
    failures = _unclosed(theorems, seed, effort)
    sound = [theorem for theorem in theorems if not failures[theorem]]
    cases = [(theorem, *case) for theorem in sound for case in situations(theorem, sound)]
    possible = _in_parallel(
        partial(is_satisfiable, seed=seed, effort=effort), [c[2] for c in cases]
    )
    for theorem, name, query in cases:
        if not possible[query]:
            failures[theorem].append(f"no model was found for {name}")
    return [Result(t, _status(t, failures[t]), tuple(failures[t])) for t in theorems]


def _unclosed(theorems: Sequence[Theorem], seed: int, effort: int) -> dict[Theorem, list[str]]:
    """For each theorem, an obligation that does not close, if there is one."""
    queries = {each: smtlib.counterexample(each) for t in theorems for each in t.obligations}
    answers = _in_parallel(
        lambda query: _answer(query, seed, effort, _REFUTING[0]), queries.values()
    )
    stubborn: set[Obligation] = set()
    failures: dict[Theorem, list[str]] = {}
    for theorem in theorems:
        # Giving up is slow, so one failure settles all the theorems that rest on it.
        doubtful = [each for each in theorem.obligations if answers[queries[each]] != "unsat"]
        doubtful.sort(key=lambda each: each not in stubborn)
        failing = (each for each in doubtful if not is_unsatisfiable(queries[each], seed, effort))
        first = list(islice(failing, 1))
        stubborn.update(first)
        failures[theorem] = [each.name for each in first]
    return failures


def _in_parallel(solve: Callable[[str], Answer], queries: Iterable[str]) -> dict[str, Answer]:
    distinct = list(dict.fromkeys(queries))
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return dict(zip(distinct, pool.map(solve, distinct), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def situations(theorem: Theorem, others: Iterable[Theorem] = ()) -> Iterator[tuple[str, str]]:
    """The queries that must be satisfiable: each step's guards, and each part's premise.

    Each has all the axioms and invariants, from which an obligation's other hypotheses follow.
    Theorems with one world pool theirs, which makes for fewer queries and only harder ones.
    """
    akin = [other for other in others if other.world == theorem.world] or [theorem]
    lemmas = _closure(part.lemma for other in akin for part in other.parts)
    assumed = [lemma for lemma in lemmas if lemma.method in ("axiom", "invariant")]
    known = [general(lemma) for lemma in assumed if not _is_given(lemma, theorem.world)]

    def query(*formulas: Formula) -> str:
        return smtlib.query([*known, *formulas], theorem.world)

    yield "the axioms", query()
    for system in dict.fromkeys(lemma.system for lemma in theorem.lemmas if lemma.system):
        for step in system.steps.values():
            yield f"the guards of {step.name}", query(*step.guards)
    for lemma in (part.lemma for part in theorem.parts):
        if z3.is_implies(lemma.statement.formula):
            premise = lemma.statement.formula.arg(0)
            if lemma.system and lemma.steps:
                steps = (lemma.system.steps[name] for name in lemma.steps)
                premise = z3.Or([z3.And(*step.guards, step.across(premise)) for step in steps])
            yield f"the premise of {lemma.statement.name}", query(premise)


@cache
def _is_given(lemma: Lemma, world: str) -> bool:
    """Whether an axiom follows from the world's definitions, so that every model of them has it."""
    if lemma.method != "axiom" or not world:
        return False
    denial = smtlib.query([z3.Not(lemma.statement.formula)], world)
    return _answer(denial, 0, EFFORT // 10, "triggers and models") == "unsat"


def is_unsatisfiable(query: str, seed: int = 0, effort: int = EFFORT) -> bool:
    return any(_answer(query, seed, effort, manner) == "unsat" for manner in _REFUTING)


def is_satisfiable(query: str, seed: int = 0, effort: int = EFFORT) -> bool:
    """A search for a model is quick or lost, so several short ones do better than one long one."""
    answers = (
        _answer(query, seed + more, effort // 3, "models alone") for more in range(_SEARCHES)
    )
    return next((answer for answer in answers if answer != "unknown"), None) == "sat"


@cache
def _answer(query: str, seed: int, effort: int, manner: str) -> str:
    # In a context of its own, a query's answer does not depend on the queries before it.
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set(ctrl_c=False, random_seed=seed, rlimit=effort, auto_config=False, **_MANNERS[manner])
    solver.from_string(query)
    return str(solver.check())


def _status(theorem: Theorem, failures: Sequence[str]) -> Status:
    if not theorem.parts:
        return Status.OPEN
    return Status.UNKNOWN if failures else Status.PROVED


def _closure(roots: Iterable[Lemma]) -> list[Lemma]:
    found = list(dict.fromkeys(roots))
    for lemma in found:
        found += [used for used in lemma.uses if used not in found]
    return found
