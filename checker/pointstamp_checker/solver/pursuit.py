"""Named goals: a schedule that reaches one, or a proof that a bound has none."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from pointstamp_checker.bench import Bench, OutOfTimeError
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.schedule import Setting
from pointstamp_checker.solver import bounds
from pointstamp_checker.solver.circuit import UnencodableError
from pointstamp_checker.solver.goals import GOALS
from pointstamp_checker.solver.replay import Replay, replay
from pointstamp_checker.solver.search import EFFORT, FailingScheduleError, Search
from pointstamp_checker.solver.space import ModelFailedError, Position, Space, Stride
from pointstamp_checker.solver.unrolling import Actions, Question, UnknownError
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_checker.solver.windows import (
    WINDOW,
    Window,
    length_of_a_run,
    random_run,
    random_window,
    window_at,
)
from pointstamp_checker.sometimes import Situation
from pointstamp_checker.strategies.trial import Trial

LENGTHS = (6, 8, 10, 12)
"""The bounds that are tried in turn, on an instance that is too large to be searched whole."""

_SMALL = 26
_WALKS = 40
_SCOUTED_STEPS = 10_000
_WINDOWS = 4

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
    """Why the outcome is unknown, or why a proof's bound is no greater."""


def pursue(
    bench: Bench, situation: Situation, steps: int | None = None, effort: int = EFFORT
) -> Pursuit:
    """Search all schedules of up to `steps` steps.

    By default a small instance is searched whole. A larger one is searched in windows of its
    runs, and then from its beginning for each of the `LENGTHS`, which alone can give a proof.
    """
    if steps is not None and steps < 1:
        raise ValueError(f"a bound needs at least one step, not {steps}")
    pursuer = _Pursuer(bench, situation, steps, effort)
    try:
        return pursuer.pursue()
    except (*_NO_ANSWER, OutOfTimeError) as error:
        return Pursuit("unknown", pursuer.bound, reason=_why(error))


def _why(error: Exception) -> str:
    return "the time ran out" if isinstance(error, OutOfTimeError) else str(error)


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
        self.bound = self._describe(steps or LENGTHS[0])

    def pursue(self) -> Pursuit:
        if self._situation not in GOALS:
            raise UnencodableError(f"{self._situation.name} has no formula")
        vocabulary = self._vocabulary(self._origin())
        if self._steps is not None:
            return self._settle(self._search(vocabulary, self._steps))
        with suppress(*_NO_ANSWER):
            if steps := vocabulary.longest_run(_SMALL, _WALKS, self._random):
                return self._settle(self._aimed(vocabulary, steps, to_the_end=True))
        return self._in_windows() or self._deepen()

    def _origin(self) -> Position:
        return self._space.origin(self._crashes, int(self._situation.needs_crashes))

    def _vocabulary(self, origin: Position) -> Vocabulary:
        return Vocabulary(self._space, origin, GOALS[self._situation].reads)

    def _search(self, vocabulary: Vocabulary, steps: int, hint: Actions = ()) -> Search:
        vocabulary.explore(steps, _WALKS, self._random, hint)
        return self._aimed(vocabulary, steps)

    def _aimed(self, vocabulary: Vocabulary, steps: int, to_the_end: bool = False) -> Search:
        aim, effort = GOALS[self._situation].aim, self._effort
        return Search(
            vocabulary, steps, self._random, to_the_end=to_the_end, aim=aim, effort=effort
        )

    def _settle(self, search: Search) -> Pursuit:
        bound = self._describe(None if search.to_the_end else search.steps)
        try:
            answer = search.settle(Question.GOAL)
        except FailingScheduleError as error:
            failing, reason = error.schedule, f"a step fails in the model: {error}"
        else:
            if answer is None:
                return Pursuit("impossible", bound)
            return self._confirm((), search.shortened(answer), bound)
        # Outside the handler, so that the replay's own error is not chained to this one.
        return Pursuit("unknown", bound, self._replay((), failing).trial, reason=reason)

    def _deepen(self) -> Pursuit:
        """A proof speaks of the last of the lengths that Z3 settled, and of no longer one."""
        vocabulary, (least, *others) = self._vocabulary(self._origin()), LENGTHS
        settled = self._settle(self._search(vocabulary, least))
        for steps in others:
            if settled.outcome != "impossible":
                break
            try:
                settled = self._settle(self._search(vocabulary, steps))
            except (*_NO_ANSWER, OutOfTimeError) as error:
                return replace(settled, reason=f"for {steps} actions, {_why(error)}")
        return settled

    def _in_windows(self) -> Pursuit | None:
        for (approach, origin), hint in self._windows():
            with suppress(*_NO_ANSWER):
                search = self._search(self._vocabulary(origin), WINDOW, hint)
                if answer := search.sample(Question.GOAL):
                    later = f"the {WINDOW} actions after the first {len(approach)} of a random run"
                    bound = later if approach else self._describe(WINDOW)
                    return self._confirm(approach, search.shortened(answer), bound)
        return None

    def _windows(self) -> Iterator[tuple[Window, Actions]]:
        """The beginning; where a random run meets the situation, with its way there; anywhere."""
        yield Window((), self._origin()), ()
        space, crashes, random = self._space, self._crashes, self._random
        length = length_of_a_run(space, random)
        for _ in range(_SCOUTED_STEPS // (length + WINDOW)):
            run = random_run(space, length, crashes, random)
            if end := next((n for n, stride in enumerate(run, 1) if self._is_met(stride)), None):
                start = max(end - WINDOW, 0)
                way = tuple(stride.action for stride in run[start:end])
                yield window_at(space, run, start, crashes), way
                break
        for _ in range(_WINDOWS):
            yield random_window(space, length, crashes, random), ()

    def _is_met(self, stride: Stride) -> bool:
        return self._space.meets(stride, self._situation)

    def _confirm(self, approach: Actions, answer: Actions, bound: str) -> Pursuit:
        """Z3 is not taken at its word: the runtime and the situation's own condition must agree."""
        trial, step = self._replay(approach, answer)
        if step is None:
            return Pursuit("unknown", bound, trial, reason="the replay stopped short of the goal")
        *_, last = self._space.follow(self._space.origin(), (*approach, *answer))
        if not self._is_met(last):
            return Pursuit("unknown", bound, trial, reason="the model denies what Z3 found")
        return Pursuit("reached", bound, trial, step)

    def _replay(self, approach: Actions, answer: Actions) -> Replay:
        return replay(self._bench, self._setting, approach, answer, no_preference, self._random)

    def _describe(self, steps: int | None) -> str:
        return bounds.describe(self._setting, self._bench.scenario.workers, self._crashes, steps)
