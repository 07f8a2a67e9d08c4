"""Theorems, and what the solver makes of them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

import z3

from pointstamp_proofs.kernel import smtlib
from pointstamp_proofs.kernel.facts import Fact, Lemma, Obligation, general
from pointstamp_proofs.kernel.systems import KernelError
from pointstamp_proofs.logic import Formula

EFFORT = 3_000_000
"""Z3's resource limit for one query. Unlike a timeout, it does not depend on the machine's load."""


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
        for part in self.parts:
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
    """The obligations that did not close, and the hypotheses that were not shown satisfiable."""


def prove(theorems: Sequence[Theorem], seed: int = 0, effort: int = EFFORT) -> list[Result]:
    """A theorem is proved if all its obligations hold, and none of its hypotheses is vacuous."""
    obligations = {each: smtlib.counterexample(each) for t in theorems for each in t.obligations}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = pool.map(
            partial(is_unsatisfiable, seed=seed, effort=effort), obligations.values()
        )
        closed = dict(zip(obligations, answers, strict=True))
        failures = {t: [each.name for each in t.obligations if not closed[each]] for t in theorems}

        sound = [theorem for theorem in theorems if not failures[theorem]]
        cases = [(t, *situation) for t in sound for situation in situations(t, sound)]
        queries = list(dict.fromkeys(text for _, _, text in cases))
        answers = pool.map(partial(is_satisfiable, seed=seed, effort=effort), queries)
        possible = dict(zip(queries, answers, strict=True))
    for theorem, name, text in cases:
        if not possible[text]:
            failures[theorem].append(f"no model was found for {name}")
    return [Result(t, _status(t, failures[t]), tuple(failures[t])) for t in theorems]


def situations(theorem: Theorem, others: Iterable[Theorem] = ()) -> Iterator[tuple[str, str]]:
    """The queries that must be satisfiable: each step's guards, and each part's premise.

    Each has all the axioms and invariants, from which an obligation's other hypotheses follow.
    Theorems with one world pool theirs, which makes for fewer queries and only harder ones.
    """
    akin = [other for other in others if other.world == theorem.world] or [theorem]
    lemmas = _closure(part.lemma for other in akin for part in other.parts)
    known = [general(lemma) for lemma in lemmas if lemma.method in ("axiom", "invariant")]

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


def is_unsatisfiable(query: str, seed: int = 0, effort: int = EFFORT) -> bool:
    """Matching triggers settles nearly all. Building models is slower, and comes second."""
    attempts = (_answer(query, seed, effort, matching=True, models=each) for each in (False, True))
    return "unsat" in attempts


def is_satisfiable(query: str, seed: int = 0, effort: int = EFFORT) -> bool:
    # Matching triggers helps to derive a contradiction, and only hinders the search for a model.
    return _answer(query, seed, effort, matching=False, models=True) == "sat"


@cache
def _answer(query: str, seed: int, effort: int, matching: bool, models: bool) -> str:
    # In a context of its own, a query's answer does not depend on the queries before it.
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set(random_seed=seed, rlimit=effort, auto_config=False, ematching=matching, mbqi=models)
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
