"""A rule set at one small size, with what its theorems claim of it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from pointstamp_model.machine import Domains, Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec.rulebook import Rulebook, RuleSet


class Breach(NamedTuple):
    theorem: str
    message: str


class Instance(NamedTuple):
    name: str
    bounds: str
    """Its size, in English."""
    machine: Callable[[Rulebook], Machine]
    """Its machine under some rules."""
    broken: Callable[[Machine, State, Firing, State], Breach | None]
    """What a step from one state to the next shows to be false, if anything."""
    in_bounds: Callable[[State], bool] = lambda state: True
    """Whether a search goes on from a state. Finitely many reachable states pass."""


class Narrowed(Machine):
    """A machine that offers only some of its firings, so that an instance stays small."""

    def __init__(self, rule_set: RuleSet, domains: Domains, menu: Sequence[Firing]) -> None:
        super().__init__(rule_set, domains)
        self.menu = menu


def firings(rules: str, *choices: Iterable[Hashable]) -> list[Firing]:
    """Each of the named rules, with each choice of arguments.

    >>> [str(each) for each in firings("lose accept", [1], "uv")]
    ['lose(1, u)', 'lose(1, v)', 'accept(1, u)', 'accept(1, v)']
    """
    return [
        Firing(rule, arguments) for rule, arguments in product(rules.split(), product(*choices))
    ]
