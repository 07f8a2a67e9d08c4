"""Work is taken up only under the watermark, and in order of time. Nothing earlier is to come."""

import z3

from pointstamp_proofs.kernel import Fact, Goal, Statement, System, later, on_each_step
from pointstamp_proofs.logic import implies
from pointstamp_proofs.watermarks.edges import LEADS_UPSTREAM, R, none_upstream_is_before, stop
from pointstamp_proofs.watermarks.laws import LAWS
from pointstamp_proofs.watermarks.vocabulary import k, low, occurs, s, t, timers, v, waiting, y

_TAKING_UP = ("fire", "process")

IN_ORDER = Statement(
    "work-is-taken-up-in-order",
    "A timer fires, or a record is processed, only once the input watermark has reached it, and "
    "no earlier record or timer waits at that node.",
    z3.And(t <= low(v), implies(z3.Or(occurs(s, waiting(v)), occurs(s, timers(v))), t <= s)),
)
NONE_TO_COME = Statement(
    "nothing-earlier-is-upstream",
    "At that moment, along any route from there on which each node awaits the next, nothing is "
    "earlier: no work, no record on its way, and no record that a partition could read on time.",
    implies(stop(R, 0) == v, LEADS_UPSTREAM, none_upstream_is_before(t)),
)
NONE_SLIPS_IN = Statement(
    "no-record-slips-under-the-watermark",
    "No record that is earlier than a node's input watermark joins those that wait there.",
    implies(z3.Not(occurs(s, waiting(y))), later(occurs(s, waiting(y))), s >= low(y)),
)
NONE_SLIPS_OUT = Statement(
    "a-record-waits-until-it-is-processed",
    "No other rule than `process` or `absorb` takes a record from those that wait.",
    implies(occurs(s, waiting(y)), later(occurs(s, waiting(y)))),
)


def see_every_earlier_record(system: System, routes: Fact) -> list[Fact]:
    others = [name for name in system.steps if name not in ("process", "absorb")]
    return [
        on_each_step(system, Goal(IN_ORDER, LAWS), _TAKING_UP),
        on_each_step(system, Goal(NONE_TO_COME, [routes.fixing(R, k)]), _TAKING_UP),
        on_each_step(system, Goal(NONE_SLIPS_IN, LAWS)),
        on_each_step(system, Goal(NONE_SLIPS_OUT, LAWS), others),
    ]
