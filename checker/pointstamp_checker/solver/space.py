"""The schedules that a bound admits, taken concretely in the model."""

import math
import time
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from pointstamp_checker.bench import OutOfTimeError
from pointstamp_checker.solver.equivalence import CRASH, Equivalence, rank
from pointstamp_checker.sometimes import Situation, Transition
from pointstamp_model import Model, State, Step
from pointstamp_spec.actions import Action, Commit, Crash, Pause


class ModelFailedError(Exception):
    """The model cannot take a step. Saying why is for the monitors."""


class Position(NamedTuple):
    """A state, and what a schedule may still do from there."""

    state: State
    crashes: int = 0
    checkpoints: int = 0
    """How many more may be committed."""


class Stride(NamedTuple):
    before: Position
    action: Action
    step: Step
    after: Position


class Space:
    def __init__(self, model: Model, deadline: float = math.inf) -> None:
        self.model = model
        self.deadline = deadline
        self.equivalence = Equivalence(model)
        self.restarts = model.starts() if Crash in model.rules else []
        """A recovery from before the first commit starts the vertices again."""

    def origin(self, crashes: int = 0, checkpoints: int = 0) -> Position:
        try:
            return Position(self.model.initial(), crashes, checkpoints)
        except Exception as error:
            raise ModelFailedError(str(error)) from error

    def enabled(self, position: Position) -> list[Action]:
        """A crash needs something else to be enabled, since the job has ended otherwise."""
        for start in self.restarts:
            if self.model.allows(position.state, start):
                return [start]
        barred = (Crash,) if position.checkpoints else (Crash, Pause)
        actions = [a for a in self.model.enabled(position.state) if not isinstance(a, barred)]
        if actions and position.crashes and self.model.allows(position.state, CRASH):
            actions.append(CRASH)
        return actions

    def take(self, position: Position, action: Action) -> Stride:
        self.mind_deadline()
        try:
            step = self.model.step(position.state, action)
        except Exception as error:
            raise ModelFailedError(str(error)) from error
        crashes = position.crashes - isinstance(action, Crash)
        checkpoints = max(position.checkpoints - isinstance(action, Commit), 0)
        return Stride(position, action, step, Position(step.state, crashes, checkpoints))

    def meets(self, stride: Stride, situation: Situation) -> bool:
        before, action, _, after = stride
        transition = Transition(self.model, before.state, action, after.state)
        return isinstance(action, situation.kinds) and situation.holds(transition)

    def follow(self, position: Position, schedule: Sequence[Action]) -> Iterator[Stride]:
        for action in schedule:
            stride = self.take(position, action)
            position = stride.after
            yield stride

    def walk(self, position: Position, steps: int, random: Random) -> list[Stride]:
        """A random schedule, in which some kinds of action are far more eager than others."""
        spread = random.choice([0, 4, 12])
        weights: dict[object, float] = {}
        not_before = {Crash: random.randint(0, steps), Pause: random.randint(0, steps) // 2}
        strides: list[Stride] = []
        while len(strides) < steps and (enabled := self.enabled(position)):
            due = [a for a in enabled if not_before.get(type(a), 0) <= len(strides)] or enabled
            kinds = [(type(action), action.worker) for action in due]
            for kind in kinds:
                weights.setdefault(kind, 2 ** (spread * random.random()))
            (action,) = random.choices(due, [weights[kind] for kind in kinds])
            try:
                strides.append(self.take(position, action))
            except ModelFailedError:
                break
            position = strides[-1].after
        return strides

    def in_normal_form(self, position: Position, schedule: Sequence[Action]) -> Iterator[Stride]:
        """The steps of the schedule that stands for this one's class."""
        remaining = list(schedule)
        are_dependent = self.equivalence.are_dependent
        while remaining:
            movable = [
                action
                for index, action in enumerate(remaining)
                if not any(are_dependent(action, earlier) for earlier in remaining[:index])
                and (index == 0 or self.model.allows(position.state, action))
            ]
            stride = self.take(position, min(movable, key=rank))
            remaining.remove(stride.action)
            position = stride.after
            yield stride

    def mind_deadline(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
