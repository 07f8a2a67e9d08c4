"""Running a schedule of the model on the bench, in lock step with the runtime."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from pointstamp_checker.bench import Bench
from pointstamp_checker.choosers import Chooser
from pointstamp_checker.moves import Ask, Move
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.trial import Trial
from pointstamp_spec.actions import SUPERVISOR, Action, Crash, Pause, Start


class Replay(NamedTuple):
    trial: Trial
    last_step: int | None
    """The number, from 1, of the step that took the last action. None if the run fell short."""


class _Guided:
    """Takes the actions, and asks for a checkpoint where the runtime needs that to pause."""

    def __init__(self, actions: Sequence[Action], then: Chooser) -> None:
        self.remaining = list(reversed(actions))
        self.steps = 0
        self._then = then
        self._has_asked = False
        self._is_lost = False

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        if self.remaining and not self._is_lost:
            action = self.remaining[-1]
            if action in enabled or isinstance(action, Crash):
                self._has_asked = False
                self.steps += 1
                return self.remaining.pop()
            if isinstance(action, Pause) and not self._has_asked:
                self._has_asked = True
                self.steps += 1
                return Ask()
            self._is_lost = True
        return self._then(enabled)


def replay(
    bench: Bench,
    setting: Setting,
    approach: Sequence[Action],
    answer: Sequence[Action],
    then: Chooser,
    random: Random,
) -> Replay:
    """Each crash gets a random victim. Starts are left out: they are part of the last recovery."""
    actions = [
        Crash(random.randrange(SUPERVISOR, bench.scenario.workers))
        if isinstance(action, Crash)
        else action
        for action in (*approach, *answer)
        if not isinstance(action, Start)
    ]
    guided = _Guided(actions, then)
    run = bench.run(setting, guided)
    solved = sum(not isinstance(action, Start) for action in answer)
    trial = Trial("z3", bench, run, max(solved - len(guided.remaining), 0))
    return Replay(trial, None if guided.remaining else guided.steps)
