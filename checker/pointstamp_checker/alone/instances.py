"""An instance of a rule set that runs no vertex code, as the subject of a search."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from pointstamp_checker.alone import claims, echoes
from pointstamp_checker.alone.subject import Taken
from pointstamp_checker.protocols import (
    accumulation,
    brooklet,
    delivery,
    fencing,
    locking,
    propagation,
    translation,
    watermarks,
)
from pointstamp_checker.protocols.instance import Breach, Instance
from pointstamp_model.faults import undefined
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec.bag import Bag
from pointstamp_spec.rulebook import (
    ACCUMULATION,
    BROOKLET,
    DELIVERY,
    FENCING,
    LOCKING,
    PROPAGATION,
    TRANSLATION,
    WATERMARKS,
    Rulebook,
)

INSTANCES = {
    PROPAGATION.name: propagation.INSTANCES,
    ACCUMULATION.name: accumulation.INSTANCES,
    FENCING.name: fencing.INSTANCES,
    DELIVERY.name: delivery.INSTANCES,
    WATERMARKS.name: watermarks.INSTANCES,
    BROOKLET.name: brooklet.INSTANCES,
    LOCKING.name: locking.INSTANCES,
    TRANSLATION.name: translation.INSTANCES,
}
"""By the name of their rule set."""


class Position(NamedTuple):
    state: State
    trail: echoes.Trail = ()


class InstanceSubject:
    def __init__(self, instance: Instance, rulebook: Rulebook) -> None:
        self.name = instance.name
        self.bounds = instance.bounds
        self._instance = instance
        self._rulebook = rulebook

    @cached_property
    def _machine(self) -> Machine:
        return self._instance.machine(self._rulebook)

    def begin(self) -> Taken:
        return Taken(Position(self._machine.initial()))

    def moves(self, node: Position) -> Sequence[Firing]:
        """A run ends where it leaves the bounds."""
        if not self.is_in_bounds(node):
            return ()
        try:
            return self._machine.enabled(node.state)
        except Exception:
            return [firing for firing in self._machine.firings if self.allows(node, firing)]

    def disturbances(self, node: Position) -> Sequence[Firing]:
        return ()

    def allows(self, node: Position, move: Firing) -> bool:
        try:
            return self._machine.allows(node.state, move)
        except Exception:
            return True  # To take it reports that its guard has no value.

    def take(self, node: Position, move: Firing) -> Taken:
        try:
            after = self._machine.step(node.state, move)
        except Exception as error:
            cause = undefined(self.describe(node, move), error)
            return Taken(
                None, (Breach(claims.STEPS_ARE_DEFINED, f"the step is undefined: {cause}"),)
            )
        trail = echoes.longer(node.trail, node.state, move)
        breaches = [
            self._instance.broken(self._machine, node.state, move, after),
            echoes.endless(trail, node.state, move, after),
        ]
        return Taken(Position(after, trail), tuple(filter(None, breaches)))

    def is_in_bounds(self, node: Position) -> bool:
        return self._instance.in_bounds(node.state)

    def describe(self, node: Position, move: Firing) -> str:
        return f"{move.rule}({', '.join(written_arguments(move))})"

    def rule_of(self, move: Firing) -> str:
        return move.rule

    def strand_of(self, move: Firing) -> Hashable:
        return move.rule, move.arguments[:1]

    def firing(self, rule: str, arguments: list[str]) -> Firing:
        for firing in self._machine.firings:
            if firing.rule == rule and written_arguments(firing) == arguments:
                return firing
        raise ValueError(f"{self.name} has no step {rule}({', '.join(map(str, arguments))})")


def written_arguments(firing: Firing) -> list[str]:
    """The same in every process, whatever the order of its sets. Files store these."""
    return list(map(_written, firing.arguments))


def _written(value: object) -> str:
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(_written, value))) + "}"
    if type(value) is tuple and all(isinstance(each, str) for each in value):
        return "[" + ", ".join(value) + "]"
    if isinstance(value, Bag):
        return "; ".join(sorted(f"{count:+} for {point}" for point, count in value.items()))
    return str(value)
