"""One node: its work is no earlier than its last report, and its partitions than its release."""

from typing import NamedTuple

import z3

from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants, later, on_each_step
from pointstamp_proofs.logic import implies
from pointstamp_proofs.watermarks.laws import LAWS
from pointstamp_proofs.watermarks.vocabulary import (
    belongs,
    cause,
    dormant,
    e,
    ended,
    epoch,
    feeds,
    has_mark,
    heard,
    is_active,
    is_pending,
    low,
    mark_of,
    own,
    q,
    quiet,
    reported,
    reports,
    resting,
    s,
    x,
    y,
)

COUNTS_UP = Statement(
    "epochs-and-watermarks-start-at-zero",
    "No epoch or input watermark is negative.",
    z3.And(epoch(y) >= 0, low(y) >= 0),
)
INPUTS = Statement(
    "only-inputs-have-partitions",
    "A node that has a partition has nothing upstream.",
    implies(has_mark(q, own(y)), z3.Not(feeds(x, y))),
)
HEARD = Statement(
    "a-node-hears-true-reports",
    "What a node has heard is the report for its epoch of a node upstream. It counts a node as "
    "quiet exactly if it has heard that report, and that says idle.",
    z3.And(
        implies(
            has_mark(x, heard(y)),
            z3.And(feeds(x, y), epoch(y) < epoch(x), mark_of(heard(y), x) == reports(x, epoch(y))),
        ),
        belongs(x, quiet(y)) == z3.And(has_mark(x, heard(y)), dormant(x, epoch(y))),
    ),
)
PARTITIONS = Statement(
    "no-release-passes-an-active-partition",
    "An input has released no more than the watermark of each partition that is neither idle nor "
    "ended, and so than any record that it could read on time. One that has ended stays at rest.",
    z3.And(
        implies(is_active(q, y), low(y) <= mark_of(own(y), q)),
        implies(belongs(q, ended(y)), belongs(q, resting(y))),
    ),
)
WORK = Statement(
    "no-report-passes-a-nodes-work",
    "A node's output watermark is no later than its input watermark, the work in hand, or any of "
    "its waiting records, timers and holds.",
    z3.And(
        reported(y) <= low(y),
        reported(y) <= cause(y),
        implies(is_pending(s, y), reported(y) <= s),
    ),
)

NODES_RISE = Statement(
    "a-nodes-watermarks-only-rise",
    "No step lowers a node's input or output watermark, or changes a report that it has made.",
    z3.And(
        later(low(y)) >= low(y),
        later(reported(y)) >= reported(y),
        implies(e < epoch(y), z3.And(e < later(epoch(y)), later(reports(y, e)) == reports(y, e))),
    ),
)
PARTITIONS_RISE = Statement(
    "a-partitions-watermark-only-rises",
    "No step lowers a partition's watermark, or forgets it.",
    implies(
        has_mark(q, own(y)),
        z3.And(later(has_mark(q, own(y))), later(mark_of(own(y), q)) >= mark_of(own(y), q)),
    ),
)


class Local(NamedTuple):
    """The invariants of one node."""

    counts_up: Fact
    inputs: Fact
    heard: Fact
    partitions: Fact
    work: Fact


def invariants_of_a_node(system: System) -> Local:
    return Local(
        *invariants(
            system,
            Goal(COUNTS_UP, LAWS),
            Goal(INPUTS, [COUNTS_UP, *LAWS]),
            Goal(HEARD, LAWS),
            Goal(PARTITIONS, [COUNTS_UP, INPUTS, HEARD, *LAWS]),
            Goal(WORK, [PARTITIONS, *LAWS]),
        )
    )


def never_move_back(system: System, node: Local) -> list[Fact]:
    return [
        on_each_step(system, Goal(NODES_RISE, [node.work, *LAWS])),
        on_each_step(system, Goal(PARTITIONS_RISE, LAWS)),
    ]
