"""What each rule must do. Watermarks that stayed at zero would pass nothing, and be of no use."""

import z3

from pointstamp_proofs.duties import Duty, done
from pointstamp_proofs.kernel import Fact, System, later
from pointstamp_proofs.logic import TRUE, Expression, Formula, every, implies, some
from pointstamp_proofs.watermarks.laws import LAWS
from pointstamp_proofs.watermarks.vocabulary import (
    NODE,
    NUMBER,
    a,
    allowance,
    belongs,
    c,
    cause,
    delay,
    dormant,
    ended,
    epoch,
    feeds,
    forever,
    has_mark,
    heard,
    higher,
    holds,
    is_active,
    is_pending,
    late,
    low,
    mark_of,
    merging,
    occurs,
    own,
    p,
    quiet,
    reported,
    reports,
    resting,
    s,
    t,
    timers,
    transit,
    v,
    waiting,
    x,
    z,
)

_mark = mark_of(own(v), p)
_IS_INPUT = every(NODE, lambda w: z3.Not(feeds(w, v)))
_HAS_EVERY_REPORT = every(NODE, lambda w: implies(feeds(w, v), has_mark(w, heard(v))))
_IS_NEXT = z3.And(
    t <= low(v),
    every(NUMBER, lambda j: implies(z3.Or(occurs(j, waiting(v)), occurs(j, timers(v))), t <= j)),
)


def _reaches_the_combined(marks: Expression, idle: Expression | None = None) -> Formula:
    """The watermark reaches the mark of some active node, or if there is none then every mark."""

    def is_counted(node: Expression) -> Formula:
        is_marked = has_mark(node, marks)
        return is_marked if idle is None else z3.And(is_marked, z3.Not(belongs(node, idle)))

    return z3.Or(
        some(NODE, lambda w: z3.And(is_counted(w), later(low(v)) >= mark_of(marks, w))),
        implies(
            has_mark(x, marks), z3.And(z3.Not(is_counted(x)), later(low(v)) >= mark_of(marks, x))
        ),
    )


def _taking_up(rule: str, work: Expression, turn: str, *is_due: Formula) -> Duty:
    left = later(occurs(s, work)) == z3.And(occurs(s, work), s != t)
    result = z3.And(later(cause(v)) == t, left)
    what = "That work, and no other, is now in hand."
    return Duty(rule, turn, z3.And(occurs(t, work), *is_due), what, result)


def _causing(rule: str, what: str, times: Expression) -> Duty:
    turn = "for any time no earlier than the work in hand"
    return Duty(rule, turn, t >= cause(v), what, later(occurs(t, times)))


_OF_PARTITIONS = (
    Duty(
        "join",
        "for an input, and a partition that it does not know",
        z3.And(_IS_INPUT, z3.Not(has_mark(p, own(v)))),
        "The partition has the watermark already released.",
        z3.And(later(has_mark(p, own(v))), later(_mark) == low(v)),
    ),
    Duty(
        "read",
        "for an active partition, and a time no earlier than its watermark",
        z3.And(is_active(p, v), t >= _mark),
        "The partition's watermark reaches the time less the delay.",
        later(_mark) == higher(_mark, t - delay(v)),
    ),
    Duty(
        "excuse",
        "for an active partition, and a time that is late within the allowance",
        z3.And(is_active(p, v), t < _mark, t >= _mark - allowance(v)),
        "The record's position is the partition's watermark.",
        later(cause(v)) == _mark,
    ),
    Duty(
        "divert",
        "for any later record",
        t < _mark - allowance(v),
        "The record is among those set aside.",
        later(occurs(t, late(v))),
    ),
    Duty(
        "declare",
        "for any partition of the input",
        has_mark(p, own(v)),
        "The partition's watermark reaches the time.",
        later(_mark) == higher(_mark, t),
    ),
    Duty("rest", "always", TRUE, "The partition rests.", later(belongs(p, resting(v)))),
    Duty(
        "wake",
        "for a partition that has not ended",
        z3.And(has_mark(p, own(v)), z3.Not(belongs(p, ended(v)))),
        "The partition is active, and its watermark reaches the one released.",
        z3.And(later(is_active(p, v)), later(_mark) == higher(_mark, low(v))),
    ),
    Duty("end", "always", TRUE, "The partition has ended.", later(belongs(p, ended(v)))),
    Duty(
        "release",
        "always",
        TRUE,
        "The release reaches some active partition's watermark, or if none is active then all.",
        _reaches_the_combined(own(v), resting(v)),
    ),
    Duty(
        "finish",
        "for an input whose partitions have all ended",
        z3.And(
            _IS_INPUT, every(NODE, lambda w: implies(has_mark(w, own(v)), belongs(w, ended(v))))
        ),
        "All of time is released.",
        later(low(v)) >= forever,
    ),
)

_OF_NODES = (
    Duty(
        "gather",
        "once a node upstream has reported on this one's epoch",
        z3.And(feeds(a, v), epoch(v) < epoch(a)),
        "The node has the report, and each record waits there or has been set aside.",
        z3.And(
            later(has_mark(a, heard(v))),
            implies(
                occurs(s, transit(a, v, epoch(v))),
                later(z3.Or(occurs(s, waiting(v)), occurs(s, late(v)))),
            ),
        ),
    ),
    Duty(
        "advance",
        "once the node has every report",
        _HAS_EVERY_REPORT,
        "The input watermark reaches one of the reports, if there is one.",
        _reaches_the_combined(heard(v)),
    ),
    Duty(
        "merge",
        "once a merge has every report",
        z3.And(merging(v), _HAS_EVERY_REPORT),
        "The watermark reaches some report that does not say idle, or if there is none then all.",
        _reaches_the_combined(heard(v), quiet(v)),
    ),
    Duty(
        "linger",
        "once a merge has every report and all say idle, for any time up to one of them",
        z3.And(
            merging(v),
            _HAS_EVERY_REPORT,
            every(NODE, lambda w: implies(has_mark(w, heard(v)), belongs(w, quiet(v)))),
            has_mark(x, heard(v)),
            t <= mark_of(heard(v), x),
        ),
        "The watermark reaches that time.",
        later(low(v)) == higher(low(v), t),
    ),
    _taking_up(
        "process", waiting(v), "for the earliest work, if it is a record that is due", _IS_NEXT
    ),
    _taking_up("absorb", waiting(v), "for any waiting record"),
    _taking_up("fire", timers(v), "for the earliest work, if it is a timer that is due", _IS_NEXT),
    _taking_up("resume", holds(v), "for any work on hold"),
    _causing("schedule", "The timer is set.", timers(v)),
    Duty("cancel", "always", TRUE, "The timer is gone.", later(z3.Not(occurs(t, timers(v))))),
    _causing("hold", "The work is on hold.", holds(v)),
    _causing("emit", "The record is on its way.", transit(v, c, epoch(v))),
    Duty(
        "report",
        "once the node has every report, unless it is to say idle",
        z3.And(_HAS_EVERY_REPORT, z3.Not(z)),
        "The epoch ends, with a report of the input watermark or of the time of some pending work.",
        z3.And(
            later(epoch(v)) == epoch(v) + 1,
            later(z3.And(reports(v, epoch(v) - 1) == reported(v), dormant(v, epoch(v) - 1) == z)),
            z3.Or(later(reported(v)) == low(v), is_pending(later(reported(v)), v)),
        ),
    ),
)


def keep_up(system: System) -> list[Fact]:
    return done(system, [*_OF_PARTITIONS, *_OF_NODES], LAWS)
