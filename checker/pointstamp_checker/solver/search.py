"""Answers that hold for every schedule within a bound, and not only within a vocabulary."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from pointstamp_checker.solver.relation import Aim
from pointstamp_checker.solver.space import ModelFailedError
from pointstamp_checker.solver.unrolling import Actions, Question, UnknownError, Unrolling
from pointstamp_checker.solver.vocabulary import Vocabulary

EFFORT = 60_000_000
"""The most work that Z3 may spend to settle one question, in its own units."""

LONGEST_WHOLE_RUN = 40

_SHORTENING_EFFORT = 2_000_000
_REFINEMENTS = 20
_ESCAPES_AT_ONCE = 6
_WALKS_PER_ESCAPE = 40


class FailingScheduleError(ModelFailedError):
    """Z3 found a schedule whose last step fails in the model, as when a callback raises."""

    def __init__(self, cause: str, schedule: Actions) -> None:
        super().__init__(cause)
        self.schedule = schedule


class Search:
    def __init__(
        self,
        vocabulary: Vocabulary,
        steps: int,
        random: Random,
        *,
        to_the_end: bool = False,
        aim: Aim | None = None,
        effort: int = EFFORT,
    ) -> None:
        """With `to_the_end`, `steps` is a guess, which grows until no schedule is longer."""
        self.steps = max(steps, 1)
        self._vocabulary = vocabulary
        self._random = random
        self.to_the_end = to_the_end
        self._aim = aim
        self._effort = self._effort_left = effort
        self._excluded: list[Actions] = []
        self._refinements = 0
        self._unrolling = self._unroll()

    def classes(self) -> Iterator[Actions]:
        """One schedule of each class. It ends only once Z3 has proved that there is no other."""
        question = Question.ENDING if self.to_the_end else Question.CLASS
        while (schedule := self.settle(question)) is not None:
            self.exclude(schedule)
            yield schedule

    def exclude(self, schedule: Actions) -> None:
        self._excluded.append(schedule)
        self._unrolling.exclude([schedule])

    def sample(self, question: Question) -> Actions | None:
        """None says only that there is no such schedule within the vocabulary."""
        return self._unrolling.ask(question, self._effort)

    def settle(self, question: Question) -> Actions | None:
        """None is a proof that the bound has no such schedule."""
        self._effort_left = self._effort
        while (schedule := self._ask(question)) is None:
            if not (self._learn_from_escapes() or self._lengthen()):
                return None
            self._refinements += 1
            if self._refinements > _REFINEMENTS:
                raise UnknownError("schedules keep leading to new values")
            self._unrolling = self._unroll()
        return schedule

    def shortened(self, to_goal: Actions) -> Actions:
        """A way to the goal that is as short as a little more effort can make it."""
        with suppress(UnknownError):
            while way := self._unrolling.ask(Question.GOAL, _SHORTENING_EFFORT, len(to_goal) - 1):
                to_goal = way
        return to_goal

    def _ask(self, question: Question) -> Actions | None:
        before = self._unrolling.spent
        schedule = self._unrolling.ask(question, max(self._effort_left, 1))
        self._effort_left -= self._unrolling.spent - before
        return schedule

    def _learn_from_escapes(self) -> bool:
        """Returns False if Z3 proves that there is none."""
        for _ in range(_ESCAPES_AT_ONCE):
            escape = self._ask(Question.ESCAPE)
            if escape is None:
                return False
            try:
                self._vocabulary.explore(self.steps, _WALKS_PER_ESCAPE, self._random, escape)
            except ModelFailedError as error:
                raise FailingScheduleError(str(error), escape) from error
        return True

    def _lengthen(self) -> bool:
        """Returns False if there is no need to."""
        longer = self._ask(Question.LONGER) if self.to_the_end else None
        if longer is None:
            return False
        if self.steps >= LONGEST_WHOLE_RUN:
            raise UnknownError(f"a schedule has over {self.steps} steps")
        self.steps += 2
        self._vocabulary.explore(self.steps, _WALKS_PER_ESCAPE, self._random, longer)
        return True

    def _unroll(self) -> Unrolling:
        seed = self._random.randrange(2**30)
        unrolling = Unrolling(self._vocabulary, self.steps, seed, self._aim)
        unrolling.exclude(self._excluded)
        return unrolling
