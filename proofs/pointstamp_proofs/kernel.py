"""Theorems, their obligations, and the only code that may call a theorem proved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import z3

from pointstamp_proofs.logic import AXIOMS, Formula
from pointstamp_proofs.small_worlds import SMALL_WORLDS
from pointstamp_proofs.trusted import Trusted

EFFORT = 1_000_000
"""Z3's resource limit for one query. Unlike a timeout, it does not depend on the machine's load."""


class Status(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    """Z3 found a counterexample to an obligation. Its state need not be reachable."""
    UNKNOWN = "unknown"
    """Z3 gave up, or did not show that an obligation's hypotheses can hold."""
    OPEN = "open"
    """Its own obligations hold, but it uses a theorem that is not proved."""


@dataclass(frozen=True, eq=False)
class Obligation:
    """The axioms and the hypotheses imply the goal, for all values of their constants."""

    name: str
    hypotheses: Sequence[Formula]
    goal: Formula


@dataclass(frozen=True, eq=False)
class Theorem:
    name: str
    statement: str
    obligations: Sequence[Obligation]
    trusts: Sequence[Trusted] = ()
    uses: Sequence["Theorem"] = ()

    @property
    def assumes(self) -> list[Trusted]:
        """All that it trusts, itself or through the theorems that it uses."""
        found = {Trusted.SOLVER, Trusted.ORDER, Trusted.WORKERS, *self.trusts}
        found.update(*(theorem.assumes for theorem in self.uses))
        return [assumption for assumption in Trusted if assumption in found]


@dataclass(frozen=True)
class Failure:
    obligation: str
    status: Status
    reason: str


@dataclass(frozen=True)
class Result:
    theorem: Theorem
    status: Status
    failures: tuple[Failure, ...]


def prove(theorems: Iterable[Theorem], seed: int = 0, effort: int = EFFORT) -> list[Result]:
    """Put every obligation to Z3. A theorem must come after those that it uses."""
    results: list[Result] = []
    for theorem in theorems:
        attempts = (discharge(obligation, seed, effort) for obligation in theorem.obligations)
        failures = tuple(failure for failure in attempts if failure)
        proved = {result.theorem for result in results if result.status is Status.PROVED}
        if any(failure.status is Status.REFUTED for failure in failures):
            status = Status.REFUTED
        elif failures:
            status = Status.UNKNOWN
        elif theorem.obligations and proved.issuperset(theorem.uses):
            status = Status.PROVED
        else:
            status = Status.OPEN
        results.append(Result(theorem, status, failures))
    return results


def discharge(obligation: Obligation, seed: int = 0, effort: int = EFFORT) -> Failure | None:
    """None if the goal follows from the hypotheses, and they do not contradict each other."""
    counterexample = [*obligation.hypotheses, z3.Not(obligation.goal)]
    answer = _check(counterexample, random_seed=seed, rlimit=effort)
    if answer == z3.unsat:
        if can_hold(obligation.hypotheses, seed, effort):
            return None
        return Failure(obligation.name, Status.UNKNOWN, "its hypotheses may never hold")
    if answer == z3.sat or can_hold(counterexample, seed, effort):
        return Failure(obligation.name, Status.REFUTED, "Z3 found a counterexample")
    return Failure(obligation.name, Status.UNKNOWN, "Z3 gave up")


def can_hold(formulas: Sequence[Formula], seed: int = 0, effort: int = EFFORT) -> bool:
    """Whether Z3 finds a small world in which the formulas and the axioms are all true."""
    # Matching patterns helps to derive a contradiction, and only hinders the search for a model.
    return any(
        _check([*formulas, world], random_seed=seed, rlimit=effort, ematching=False) == z3.sat
        for world in SMALL_WORLDS
    )


def _check(formulas: Sequence[Formula], **options: int) -> Any:
    # In a context of its own, a query's answer does not depend on the queries before it.
    context = z3.Context()
    solver = z3.SimpleSolver(ctx=context)
    solver.set(**options)
    solver.add(z3.And(*AXIOMS, *formulas).translate(context))
    return solver.check()
