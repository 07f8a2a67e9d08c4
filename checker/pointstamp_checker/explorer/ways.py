"""Z3's search for a way to a goal, from any state of the model."""

import time
from contextlib import suppress
from random import Random
from typing import NamedTuple

from pointstamp.support.wording import counted
from pointstamp_checker.bench import OutOfTimeError
from pointstamp_checker.solver.circuit import UnencodableError
from pointstamp_checker.solver.goals import GOALS
from pointstamp_checker.solver.search import Search
from pointstamp_checker.solver.space import ModelFailedError, Position, Space, Stride
from pointstamp_checker.solver.unrolling import Actions, Question, UnknownError
from pointstamp_checker.solver.vocabulary import Vocabulary
from pointstamp_checker.solver.windows import WINDOW
from pointstamp_checker.sometimes import Situation
from pointstamp_model import Model, State
from pointstamp_spec import recovery

_LENGTHS = (4, 6, 8, 10, 12)
_CRASHES = 2
"""To ask for a crash is to allow one, and one goal needs two."""

_SMALL = 26
_WALKS = 40
_SCOUTED_STEPS = 6_000
_LONGEST_SCOUTING = 600
_NO_ANSWER = (UnknownError, UnencodableError, ModelFailedError, OutOfTimeError)


class Way(NamedTuple):
    actions: Actions = ()
    solved: int = 0
    """So many of the last actions are Z3's. A random run chose the others."""
    bound: str | None = None
    """The schedules of which Z3 has proved that none reaches the goal."""
    reason: str | None = None
    """Why no more is known."""


class WayFinder:
    """Z3 looks a dozen steps ahead. So random runs scout first, and it takes over near the goal."""

    def __init__(self, model: Model, state: State, situation: Situation, seconds: float) -> None:
        self._situation = situation
        self._space = Space(model, time.monotonic() + seconds)
        self._scouting = Space(model, time.monotonic() + seconds / 3)
        self._random = Random(situation.name)
        checkpoints = situation.needs_crashes + bool(state.read(recovery.marked))
        self._origin = Position(state, _CRASHES * situation.needs_crashes, checkpoints)

    def find(self) -> Way:
        if scouted := self._scout():
            return self._improve(scouted)
        way = Way()
        try:
            vocabulary = self._vocabulary(self._origin)
            with suppress(UnknownError):
                if steps := vocabulary.longest_run(_SMALL, _WALKS, self._random):
                    return self._settle(self._search(vocabulary, steps, to_the_end=True))
            for steps in _LENGTHS:
                vocabulary.explore(steps, _WALKS, self._random)
                way = self._settle(self._search(vocabulary, steps))
                if way.actions:
                    break
        except _NO_ANSWER as error:
            reason = "the time ran out" if isinstance(error, OutOfTimeError) else str(error)
            return way._replace(reason=reason)
        return way

    def _scout(self) -> list[Stride]:
        """The shortest random run that ends in the situation, if any does."""
        best: list[Stride] = []
        budget = _SCOUTED_STEPS
        with suppress(OutOfTimeError):
            while budget > 0 and len(best) != 1:
                longest = len(best) - 1 if best else _LONGEST_SCOUTING
                steps = self._random.choice([min(WINDOW, longest), min(60, longest), longest])
                run = self._scouting.walk(self._origin, steps, self._random)
                budget -= len(run) + WINDOW
                if end := next((n for n, each in enumerate(run, 1) if self._is_met(each)), None):
                    best = run[:end]
        return best

    def _improve(self, scouted: list[Stride]) -> Way:
        actions = tuple(stride.action for stride in scouted)
        start = max(len(scouted) - WINDOW, 0)
        with suppress(*_NO_ANSWER):
            vocabulary = self._vocabulary(scouted[start].before)
            vocabulary.explore(len(actions) - start, _WALKS, self._random, actions[start:])
            search = self._search(vocabulary, len(actions) - start)
            if answer := search.sample(Question.GOAL):
                answer = _shortened(search, answer)
                return Way(actions[:start] + answer, len(answer))
        return Way(actions)

    def _settle(self, search: Search) -> Way:
        if answer := search.settle(Question.GOAL):
            answer = _shortened(search, answer)
            return Way(answer, len(answer))
        length = "any length" if search.to_the_end else f"up to {search.steps} actions"
        crashes, checkpoints = self._origin.crashes or "no", self._origin.checkpoints
        faults = f"{crashes} crashes and {counted(checkpoints, 'checkpoint')}"
        limits = f"up to {faults}" if self._origin.crashes else "no crash and no new checkpoint"
        return Way(bound=f"schedule from here of {length}, with {limits}")

    def _vocabulary(self, origin: Position) -> Vocabulary:
        return Vocabulary(self._space, origin, GOALS[self._situation].reads)

    def _search(self, vocabulary: Vocabulary, steps: int, to_the_end: bool = False) -> Search:
        aim = GOALS[self._situation].aim
        return Search(vocabulary, steps, self._random, to_the_end=to_the_end, aim=aim)

    def _is_met(self, stride: Stride) -> bool:
        return self._space.meets(stride, self._situation)


def _shortened(search: Search, answer: Actions) -> Actions:
    with suppress(OutOfTimeError):
        return search.shortened(answer)
    return answer
