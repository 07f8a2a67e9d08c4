"""Only idleness, or a late start, lets the rest of an input touch a partition's watermark."""

import z3

from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants, later, on_each_step
from pointstamp_proofs.logic import implies
from pointstamp_proofs.watermarks.laws import LAWS
from pointstamp_proofs.watermarks.local import Local
from pointstamp_proofs.watermarks.vocabulary import (
    allowance,
    alone,
    cause,
    disturbed,
    is_active,
    low,
    mark_of,
    own,
    p,
    q,
    t,
    v,
    y,
)

_alone = alone(v, p)
_IS_UNDISTURBED = z3.Not(disturbed(v, p))

ALONE = Statement(
    "an-undisturbed-partition-keeps-its-own-mark",
    "A partition that is undisturbed has the watermark that its own records and marks give.",
    implies(z3.Not(disturbed(y, q)), mark_of(own(y), q) == alone(y, q)),
)
DISTURBED = Statement(
    "only-idleness-or-a-late-start-disturbs",
    "A partition is disturbed only if it is new or idle, and the input has released more than its "
    "watermark.",
    implies(
        z3.Not(disturbed(y, q)),
        later(disturbed(y, q)),
        z3.And(z3.Not(is_active(q, y)), low(y) > mark_of(own(y), q)),
    ),
)

_VERDICTS = {
    "read": Statement(
        "on-time-by-its-own-mark",
        "Its record goes on at its own time only if that is no earlier than this watermark.",
        implies(_IS_UNDISTURBED, z3.And(t >= _alone, later(cause(v)) == t)),
    ),
    "excuse": Statement(
        "excused-by-its-own-mark",
        "Its record goes on at this watermark only if it is earlier, within the allowance.",
        implies(
            _IS_UNDISTURBED,
            z3.And(t < _alone, t >= _alone - allowance(v), later(cause(v)) == _alone),
        ),
    ),
    "divert": Statement(
        "set-aside-by-its-own-mark",
        "Its record is set aside only if it is earlier than that by more than the allowance.",
        implies(_IS_UNDISTURBED, t < _alone - allowance(v)),
    ),
}


def is_its_own(system: System, node: Local) -> list[Fact]:
    (own_mark,) = invariants(system, Goal(ALONE, [node.counts_up, node.partitions, *LAWS]))
    verdicts = [
        on_each_step(system, Goal(statement, [own_mark]), [rule])
        for rule, statement in _VERDICTS.items()
    ]
    return [own_mark, on_each_step(system, Goal(DISTURBED, [node.partitions])), *verdicts]
