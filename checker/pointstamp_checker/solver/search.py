"""Answers that hold for every schedule within a bound, and not only within a vocabulary."""

from collections.abc import Iterator
from random import Random

from pointstamp_checker.solver.relation import Aim
from pointstamp_checker.solver.unrolling import Actions, Question, UnknownError, Unrolling
from pointstamp_checker.solver.vocabulary import Vocabulary

EFFORT = 100_000_000
"""The most work that Z3 may spend on one question, in its own units."""

LONGEST_WHOLE_RUN = 40

_REFINEMENTS = 12
_WALKS_PER_ESCAPE = 40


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
        self._to_the_end = to_the_end
        self._aim = aim
        self._effort = effort
        self._excluded: list[Actions] = []
        self._refinements = 0
        self._unrolling = self._unroll()

    def classes(self) -> Iterator[Actions]:
        """One schedule of each class. It ends only once Z3 has proved that there is no other."""
        question = Question.ENDING if self._to_the_end else Question.CLASS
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
        while (schedule := self.sample(question)) is None:
            if escape := self.sample(Question.ESCAPE):
                self._vocabulary.explore(self.steps, _WALKS_PER_ESCAPE, self._random, escape)
            elif self._to_the_end and (longer := self.sample(Question.LONGER)):
                if self.steps >= LONGEST_WHOLE_RUN:
                    raise UnknownError(f"a schedule has over {self.steps} steps")
                self.steps += 2
                self._vocabulary.explore(self.steps, _WALKS_PER_ESCAPE, self._random, longer)
            else:
                return None
            self._refinements += 1
            if self._refinements > _REFINEMENTS:
                raise UnknownError("schedules keep leading to new values")
            self._unrolling = self._unroll()
        return schedule

    def _unroll(self) -> Unrolling:
        seed = self._random.randrange(2**30)
        unrolling = Unrolling(self._vocabulary, self.steps, seed, self._aim)
        unrolling.exclude(self._excluded)
        return unrolling
