"""Whether propagation can go on for ever, with no change to keep it going.

Inside a loop, one round is like the next. So steps that lead to the same state a round later can
be taken again, and again.
"""

from pointstamp_checker.alone import claims
from pointstamp_checker.protocols.instance import Breach
from pointstamp_model.machine import Firing
from pointstamp_model.state import State
from pointstamp_spec import propagation
from pointstamp_spec.bag import Bag
from pointstamp_spec.pointstamps import Pointstamp

Trail = tuple[State, ...]
"""The states since something was last counted, or a step last taken outside the loops."""


def longer(trail: Trail, before: State, firing: Firing) -> Trail:
    if firing.rule != propagation.PROPAGATE.name or before.read(propagation.counted):
        return ()
    (point,) = firing.arguments
    assert isinstance(point, Pointstamp)
    return (*trail, before) if point.time.counters else ()


def endless(trail: Trail, before: State, firing: Firing, after: State) -> Breach | None:
    if firing.rule == propagation.PROPAGATE.name and after == before:
        return Breach(claims.RUNS_END, "this step changes nothing, so it can be taken for ever")
    for steps, earlier in enumerate(reversed(trail), 1):
        if earlier == after:
            return Breach(claims.RUNS_END, f"the last {steps} steps can be repeated for ever")
        if _a_round_later(earlier) == after:
            return Breach(
                claims.RUNS_END,
                f"nothing is counted, and the last {steps} steps lead to the same state one round "
                "later, so a withdrawn time can chase its echo for ever",
            )
    return None


def _a_round_later(state: State) -> State:
    return State(
        {
            (variable.name, ()): Bag((_later(x), n) for x, n in state.read(variable).items())
            for variable in propagation.VARIABLES
        }
    )


def _later(point: Pointstamp) -> Pointstamp:
    """A round later in the outermost loop."""
    if not (counters := point.time.counters):
        return point
    return point._replace(time=point.time._replace(counters=(counters[0] + 1, *counters[1:])))
