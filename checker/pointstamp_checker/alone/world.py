"""A state of the model, together with the history that survives in it.

What was sent and received is kept by bookkeeping that does not depend on the rules under test.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from pointstamp_model import State, Step
from pointstamp_spec import rules
from pointstamp_spec.actions import Action
from pointstamp_spec.bag import Bag
from pointstamp_spec.pointstamps import Message, Pointstamp

Messages = tuple[Message, ...]

ESSENTIAL = (rules.script, rules.claims, rules.memory, rules.network, rules.held)
"""The variables that recovery must bring back. Views can be worked out from them."""

_ESSENTIAL_NAMES = frozenset(variable.name for variable in (*ESSENTIAL, rules.staged))
_ON_THEIR_WAY = (rules.unsent.name, rules.announced.name)


class History(NamedTuple):
    """What a run without failure comes to."""

    state: State
    """The essential part of its last state, in which all output so far is still staged."""
    in_flight: Messages = ()
    """What was sent and not received, by channel and then in order."""
    outputs: Messages = ()
    """What the outputs received, likewise."""
    is_empty: bool = True


@dataclass(frozen=True, slots=True)
class World:
    state: State
    history: History
    checkpoint: History
    """The history at the moment of the last committed checkpoint. A crash goes back to it."""
    cut: History | None = None
    """The history when a worker last paused for the next checkpoint."""
    checkpoints: int = 0
    """How many have been begun."""
    crashes: int = 0
    has_deviated: bool = False

    # These follow from the state, and are here so that they are worked out once.
    work: Bag[Pointstamp] = field(default=Bag(), compare=False)
    """The messages and capabilities that there are."""
    enabled: tuple[Action, ...] = field(default=(), compare=False)

    @property
    def is_live(self) -> bool:
        return not self.state.read(rules.down)

    @property
    def is_delivered(self) -> bool:
        """Whether no change is unsent, and no announcement is on its way."""
        return not any(name in _ON_THEIR_WAY for name, _ in self.state.cells)


class Transition(NamedTuple):
    before: World
    action: Action
    step: Step
    after: World


def essence(state: State) -> State:
    return State({cell: each for cell, each in state.cells.items() if cell[0] in _ESSENTIAL_NAMES})


def by_channel(*messages: Message) -> Messages:
    return tuple(sorted(messages, key=lambda message: message.channel))
