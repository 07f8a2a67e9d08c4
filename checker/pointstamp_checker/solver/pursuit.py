"""Named goals: a schedule that reaches one, or a proof that a bound has none."""

from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Literal

from pointstamp_checker.bench import Bench, OutOfTimeError
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.schedule import Setting
from pointstamp_checker.solver import bounds
from pointstamp_checker.solver.circuit import UnencodableError
from pointstamp_checker.solver.goals import GOALS
from pointstamp_checker.solver.replay import replay
from pointstamp_checker.solver.search import EFFORT, Search
from pointstamp_checker.solver.space import ModelFailedError, Space
from pointstamp_checker.solver.unrolling import Actions, Question, UnknownError
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_checker.solver.windows import WINDOW, length_of_a_run, random_window
from pointstamp_checker.sometimes import Situation, Transition
from pointstamp_checker.strategies.trial import Trial

STEPS = 10
"""The default bound, for an instance that is too large to be searched whole."""

_SMALL = 26
_WALKS = 60
_WINDOWS = 12
_WALKS_PER_WINDOW = 12

_NO_ANSWER = (UnknownError, UnencodableError, ModelFailedError)


@dataclass(frozen=True)
class Pursuit:
    outcome: Literal["reached", "impossible", "unknown"]
    bound: str
    """The schedules that the outcome speaks of."""
    trial: Trial | None = None
    """The replay. It may hold a breach, and if that came before the goal the outcome is unknown."""
    step: int | None = None
    """The step of the replay, counting from 1, that reaches the goal."""
    reason: str | None = None
    """Why the outcome is unknown."""


def pursue(
    bench: Bench, situation: Situation, steps: int | None = None, effort: int = EFFORT
) -> Pursuit:
    """Search all schedules of up to `steps` steps.

    By default a small instance is searched whole. A larger one is searched for `STEPS` steps,
    from its beginning and from points further on, and only the first can give a proof.
    """
    pursuer = _Pursuer(bench, situation, steps, effort)
    try:
        return pursuer.pursue()
    except OutOfTimeError:
        return Pursuit("unknown", pursuer.bound, reason="the time ran out")
    except _NO_ANSWER as error:
        return Pursuit("unknown", pursuer.bound, reason=str(error))


class _Pursuer:
    def __init__(self, bench: Bench, situation: Situation, steps: int | None, effort: int) -> None:
        self._bench = bench
        self._situation = situation
        self._steps = steps
        self._effort = effort
        self._setting = Setting(checkpoints="snapshot" if situation.needs_crashes else None)
        self._crashes = bench.conditions.crashes if situation.needs_crashes else 0
        self._space = Space(bench.model(self._setting), bench.conditions.deadline)
        self._random = Random(situation.name)
        self.bound = self._describe(steps or STEPS)

    def pursue(self) -> Pursuit:
        if self._situation not in GOALS:
            raise UnencodableError(f"{self._situation.name} has no formula")
        if self._steps is not None:
            return self._settle(self._search(self._steps))
        with suppress(*_NO_ANSWER):
            if whole := self._whole():
                return self._settle(whole, is_whole=True)
        search = self._search(STEPS)
        with suppress(UnknownError):
            if answer := search.sample(Question.GOAL):
                return self._confirm((), answer, self.bound)
        return self._further_on() or self._settle(search)

    def _vocabulary(self) -> Vocabulary:
        origin = self._space.origin(self._crashes, int(self._situation.needs_crashes))
        return Vocabulary(self._space, origin, GOALS[self._situation].reads)

    def _aimed(self, vocabulary: Vocabulary, steps: int, to_the_end: bool = False) -> Search:
        aim, effort = GOALS[self._situation].aim, self._effort
        return Search(
            vocabulary, steps, self._random, to_the_end=to_the_end, aim=aim, effort=effort
        )

    def _search(self, steps: int) -> Search:
        vocabulary = self._vocabulary()
        vocabulary.explore(steps, _WALKS, self._random)
        return self._aimed(vocabulary, steps)

    def _whole(self) -> Search | None:
        vocabulary = self._vocabulary()
        steps = vocabulary.longest_run(_SMALL, _WALKS, self._random)
        return None if steps is None else self._aimed(vocabulary, steps, to_the_end=True)

    def _settle(self, search: Search, is_whole: bool = False) -> Pursuit:
        answer = search.settle(Question.GOAL)
        bound = self._describe(None if is_whole else search.steps)
        return Pursuit("impossible", bound) if answer is None else self._confirm((), answer, bound)

    def _further_on(self) -> Pursuit | None:
        length = length_of_a_run(self._space, self._random)
        for _ in range(_WINDOWS):
            approach, origin = random_window(self._space, length, self._crashes, self._random)
            vocabulary = Vocabulary(self._space, origin, GOALS[self._situation].reads)
            vocabulary.explore(WINDOW, _WALKS_PER_WINDOW, self._random)
            with suppress(*_NO_ANSWER):
                if answer := self._aimed(vocabulary, WINDOW).sample(Question.GOAL):
                    bound = f"the {WINDOW} steps after step {len(approach)} of a random run"
                    return self._confirm(approach, answer, bound)
        return None

    def _confirm(self, approach: Actions, answer: Actions, bound: str) -> Pursuit:
        """Z3 is not taken at its word: the runtime and the situation's own condition must agree."""
        *_, last = self._space.follow(self._space.origin(), (*approach, *answer))
        transition = Transition(self._space.model, last.before.state, last.action, last.after.state)
        trial, step = replay(
            self._bench, self._setting, approach, answer, no_preference, self._random
        )
        if step is None:
            return Pursuit("unknown", bound, trial, reason="the replay stopped short of the goal")
        if not self._situation.holds(transition):
            return Pursuit("unknown", bound, trial, reason="the model denies what Z3 found")
        return Pursuit("reached", bound, trial, step)

    def _describe(self, steps: int | None) -> str:
        return bounds.describe(self._setting, self._bench.scenario.workers, self._crashes, steps)
