"""The relation, repeated for a number of steps, and the questions that Z3 answers about it."""

import math
import time
from collections.abc import Iterable, Sequence
from enum import Enum

import z3

from pointstamp_checker.solver.relation import (
    ESCAPES,
    MOVES,
    REACHES,
    STALLS,
    STRAYS,
    Aim,
    Relation,
)
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_spec.actions import Action

Actions = tuple[Action, ...]


class UnknownError(Exception):
    """Z3 gave up. An exception, so that no caller can take it for an answer."""


class Question(Enum):
    """Each asks for a schedule within the bound."""

    CLASS = "in normal form, which runs to its end or to the bound, and was not excluded"
    ENDING = "in normal form, which runs to its end, and was not excluded"
    GOAL = "whose last step reaches the goal"
    ESCAPE = "whose last step leaves the vocabulary"
    LONGER = "after which another step is possible"


class Unrolling:
    def __init__(
        self, vocabulary: Vocabulary, steps: int, seed: int, aim: Aim | None = None
    ) -> None:
        self._space = vocabulary.space
        self._steps = steps
        self._relation = relation = Relation(vocabulary, aim)
        self._context = z3.Context()
        self._solver = z3.SolverFor("QF_FD", ctx=self._context)
        # Z3 would take Ctrl-C for itself, and the check would go on.
        self._solver.set(ctrl_c=False, random_seed=seed)
        # Otherwise each answer would differ as little as it can from the last.
        self._solver.set(phase="random")
        self._solver.from_string(relation.origin())
        # One step more, which is never taken, tells whether the bound cuts a schedule short.
        for number in range(steps + 1):
            self._space.mind_deadline()
            self._solver.from_string(relation.step(number))
        self._solver.from_string("".join(self._questions()))
        self._width = relation.taken.size.bit_length()
        self._answer = self._answer_term()

    def ask(self, question: Question, effort: int, most: int | None = None) -> Actions | None:
        """None is a proof that there is no such schedule, or none of at `most` so many steps.

        The effort is in Z3's own units. Unlike a time-out, it gives the same answer everywhere.
        """
        self._space.mind_deadline()
        self._limit("rlimit", effort)
        if (seconds := self._space.deadline - time.monotonic()) < math.inf:
            self._limit("timeout", min(max(math.ceil(1000 * seconds), 0) + 1, 2**31))
        stops = z3.Not(z3.Bool(f"{MOVES}.{self._steps if most is None else most}", self._context))
        answer = self._solver.check(z3.Bool(question.name, self._context), stops)
        if answer == z3.unsat:
            return None
        if answer != z3.sat:
            self._space.mind_deadline()
            raise UnknownError("Z3 gave up")
        self._limit("rlimit", 0)
        digits = self._solver.model().eval(self._answer, model_completion=True).as_binary_string()
        digits = digits.zfill(self._width * self._steps)
        places = [int(digits[i : i + self._width], 2) for i in range(0, len(digits), self._width)]
        return tuple(self._relation.actions[place - 1] for place in places if place)

    def exclude(self, schedules: Iterable[Sequence[Action]]) -> None:
        """No schedule that begins like one of these stands for a class again."""
        taken, places = self._relation.taken, self._relation.actions
        for schedule in schedules:
            flags = [taken.flag(places.index(a) + 1, step) for step, a in enumerate(schedule)]
            self._solver.from_string(f"(assert (not (and CLASS {' '.join(flags)})))")

    @property
    def spent(self) -> int:
        """The effort so far."""
        statistics = self._solver.statistics()
        return int(dict(iter(statistics)).get("rlimit count", 0))

    def _limit(self, name: str, value: int) -> None:
        z3.Z3_update_param_value(self._context.ref(), name, str(value))

    def _questions(self) -> Iterable[str]:
        steps = range(self._steps)

        def some(*signals: str) -> str:
            return f"(or false {' '.join(f'{s}.{step}' for s in signals for step in steps)})"

        # Only the way to a last step is put in normal form, since a goal may depend on its place.
        for step in steps:
            is_last = f"(or (not {MOVES}.{step}) {ESCAPES}.{step} {STRAYS}.{step} {REACHES}.{step})"
            yield f"(assert (=> {is_last} (not {MOVES}.{step + 1})))"
        yield f"(assert (not {MOVES}.{self._steps}))"
        meanings = {
            Question.CLASS: f"(not {some(ESCAPES, STRAYS, STALLS)})",
            Question.ENDING: f"(and CLASS (not {STALLS}.{self._steps}))",
            Question.GOAL: some(REACHES),
            Question.ESCAPE: some(ESCAPES),
            Question.LONGER: f"(and {STALLS}.{self._steps} (not {some(ESCAPES, STRAYS, STALLS)}))",
        }
        for question, meaning in meanings.items():
            yield f"(declare-const {question.name} Bool) (assert (=> {question.name} {meaning}))"

    def _answer_term(self) -> z3.BitVecRef:
        """The actions' places as one number, which is far quicker to read than each Boolean."""
        taken = self._relation.taken
        flags: list[str] = []
        bits = []
        for step in range(self._steps):
            named = {value: taken.flag(value, step) for value in range(1, taken.size)}
            flags += named.values()
            for bit in reversed(range(self._width)):
                ones = " ".join(flag for value, flag in named.items() if value >> bit & 1)
                bits.append(f"(ite (or false {ones}) #b1 #b0)")
        declarations = "".join(f"(declare-const {flag} Bool)" for flag in flags)
        text = f"{declarations} (assert (= (concat {' '.join(bits)}) (_ bv0 {len(bits)})))"
        (equation,) = z3.parse_smt2_string(text, ctx=self._context)
        return equation.arg(0)
