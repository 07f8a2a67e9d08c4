"""The values and callback outcomes that the encoding can speak of, gathered from the model.

Vertex code is opaque, so what it does is known only from running it. A step that needs anything
else *escapes*. Z3 can be asked for such a step, and a vocabulary with none is complete.
"""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import permutations, product
from random import Random
from typing import Any, NamedTuple

from pointstamp_checker.solver import parts
from pointstamp_checker.solver.equivalence import CRASH, rank
from pointstamp_checker.solver.footprints import Cell, influences
from pointstamp_checker.solver.space import ModelFailedError, Position, Space, Stride
from pointstamp_spec import actions, rules
from pointstamp_spec.actions import Action
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.pointstamps import Claim, Message
from pointstamp_spec.time import Time

Values = dict[Hashable, None]
"""In the order in which they were met. So the first is the value at the origin."""


class Cue(NamedTuple):
    """All that a callback's outcome depends on, besides its action."""

    stage: str
    vertex: Hashable
    time: Time
    payload: Hashable


class Outcome(NamedTuple):
    sent: tuple[Message, ...]
    requested: frozenset[Claim]
    vertex: Hashable


class Vocabulary:
    def __init__(self, space: Space, origin: Position, wanted: Iterable[Variable] = ()) -> None:
        """It covers the variables that bear on guards and callbacks, and on the `wanted` ones."""
        self.space = space
        self.origin = origin
        self.values: dict[Cell, dict[Any, Values]] = {}
        self.outcomes: dict[Action, dict[Cue, Outcome]] = {}
        self._workers = range(space.model.program.workers)
        of_callbacks = rules.script, rules.memory, rules.network, rules.claims
        for variable in influences(space.model.rules.values(), [*of_callbacks, *wanted]):
            for indices in product(self._workers, repeat=len(variable.indices)):
                found = parts.split(variable.sort, origin.state.read(variable, *indices))
                self.values[variable, indices] = {key: {v: None} for key, v in found.items()}
        self._met: set[tuple[Cell, Hashable]] = set()

    def explore(self, steps: int, walks: int, random: Random, after: Sequence[Action] = ()) -> None:
        """Learn from the schedule `after`, and from random ones that begin like it."""
        beginning = list(self.space.follow(self.origin, after))
        self._learn_class(beginning)
        for _ in range(walks):
            strides = beginning[: random.randint(len(beginning) // 2, len(beginning))]
            position = strides[-1].after if strides else self.origin
            self._learn_class(strides + self.space.walk(position, steps - len(strides), random))
        self._widen_announcements()

    def longest_run(self, most: int, walks: int, random: Random) -> int | None:
        """Learn from random runs. Returns the greatest length, or None if it exceeds `most`."""
        longest = 0
        for _ in range(walks):
            strides = self.space.walk(self.origin, most + 1, random)
            if len(strides) > most:
                return None
            self._learn_class(strides)
            longest = max(longest, len(strides))
        self._widen_announcements()
        return longest

    def actions(self) -> list[Action]:
        """Every action that names something in the vocabulary."""
        model = self.space.model
        found: list[Action] = [*self.space.restarts]
        for channel in self.values[rules.network, ()]:
            found.append(actions.Receive(channel.receiver, channel.edge, channel.sender))
        for worker in self._workers:
            found += [actions.Feed(worker, s.name) for s in model.program.plan.inputs.values()]
            for claim in self.values[rules.claims, (worker,)]:
                if claim.guarantee is not None:
                    found.append(actions.Notify(worker, claim.stage, claim.guarantee))
            for kind in (actions.Flush, actions.Pause, actions.Snapshot, actions.Recover):
                found.append(kind(worker))
        found += [actions.Learn(*pair) for pair in permutations(self._workers, 2)]
        found += [actions.Commit(), actions.Publish(), CRASH]
        return sorted({action for action in found if type(action) in model.rules}, key=rank)

    def _learn_class(self, strides: list[Stride]) -> None:
        """Z3 looks only at normal forms, which pass through other states."""
        self._learn(strides)
        with suppress(ModelFailedError):
            self._learn(self.space.in_normal_form(self.origin, [each.action for each in strides]))

    def _learn(self, strides: Iterable[Stride]) -> None:
        for before, action, step, after in strides:
            for cell in self.values:
                value = after.state.read(cell[0], *cell[1])
                if value is not before.state.read(cell[0], *cell[1]):
                    self._learn_value(cell, value)
            if step.callback is not None:
                stage = step.callback.stage
                vertex = dict(before.state.read(rules.memory, action.worker)).get(stage)
                cue = Cue(stage, vertex, step.callback.time, step.callback.payload)
                outcome = Outcome(step.sent, step.requested, dict(step.remembered).get(stage))
                self.outcomes.setdefault(action, {}).setdefault(cue, outcome)

    def _learn_value(self, cell: Cell, value: Hashable) -> None:
        if (cell, value) in self._met:
            return
        self._met.add((cell, value))
        sort, known = cell[0].sort, self.values[cell]
        found = parts.split(sort, value)
        for key in [*known, *found]:
            blank = parts.blank(sort, key)
            known.setdefault(key, {blank: None})[found.get(key, blank)] = None

    def _widen_announcements(self) -> None:
        """Whatever was at one place in a queue may be at any other."""
        for (variable, _), known in self.values.items():
            if variable.sort is Sort.ANNOUNCEMENTS:
                positions = [position for position, key in known if key == parts.PRESENT]
                for position, ((_, key), counts) in product(positions, list(known.items())):
                    known.setdefault((position, key), {0: None}).update({0: None, **counts})
