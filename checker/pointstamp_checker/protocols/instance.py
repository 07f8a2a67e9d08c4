"""A rule set at one small size, with what its theorems claim of it."""

from collections.abc import Callable
from typing import NamedTuple

from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import State
from pointstamp_spec.rulebook import Rulebook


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
