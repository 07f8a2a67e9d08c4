"""The rules of watermarks as a system, with the ghosts that remember idleness."""

from collections.abc import Iterator

import z3

from pointstamp_proofs.kernel import Ghost, Step, System
from pointstamp_proofs.logic import Expression, Formula, variables
from pointstamp_proofs.lower import (
    ARITHMETIC,
    Readings,
    declare_state,
    operator_symbol,
    parameter,
    state_symbol,
)
from pointstamp_spec import partitions, watermarks
from pointstamp_spec.language import marks, stores
from pointstamp_spec.language.terms import Name, Rule, Sort, Variable
from pointstamp_spec.rulebook import WATERMARKS, Rulebook

NODE, NUMBER = Sort.NODE, Sort.NUMBER

# The state

upstream = state_symbol(watermarks.upstream)
merging = state_symbol(watermarks.merging)
epoch = state_symbol(watermarks.epoch)
low = state_symbol(watermarks.low)
reported = state_symbol(watermarks.reported)
heard = state_symbol(watermarks.heard)
quiet = state_symbol(watermarks.quiet)
waiting = state_symbol(watermarks.waiting)
timers = state_symbol(watermarks.timers)
holds = state_symbol(watermarks.holds)
cause = state_symbol(watermarks.cause)
late = state_symbol(watermarks.late)
transit = state_symbol(watermarks.transit)
reports = state_symbol(watermarks.reports)
dormant = state_symbol(watermarks.dormant)
own = state_symbol(watermarks.own)
resting = state_symbol(watermarks.resting)
ended = state_symbol(watermarks.ended)
delay = state_symbol(watermarks.delay)
allowance = state_symbol(watermarks.allowance)

rested = declare_state("rested", (NODE,), Sort.TRUTH, "Whether a node has ever reported idle.")
alone = declare_state(
    "alone",
    (NODE, NODE),
    NUMBER,
    "For an input and a partition: the greatest of zero, the times that it has read on time less "
    "the delay, and the marks that it has declared.",
)
disturbed = declare_state(
    "disturbed",
    (NODE, NODE),
    Sort.TRUTH,
    "For an input and a partition: whether a `join` or a `wake` has ever raised its watermark.",
)

# The parameters of a step, and the variables of statements

a, v, c = parameter(watermarks.a), parameter(watermarks.v), parameter(watermarks.c)
p, t, z = parameter(partitions.p), parameter(watermarks.t), parameter(watermarks.z)

x, y, q = variables("x y q", NODE)
s, e, f, k = variables("s e f k", NUMBER)

# The operators

occurs = operator_symbol(marks.occurs)
belongs = operator_symbol(marks.belongs)
has_mark = operator_symbol(marks.has_mark)
mark_of = operator_symbol(marks.mark_of)
forever = operator_symbol(marks.forever)()


def is_event_time(time: Expression) -> Formula:
    return z3.And(time >= 0, time < forever)


def feeds(sender: Expression, node: Expression) -> Formula:
    return belongs(sender, upstream(node))


def is_awaited(sender: Expression, node: Expression) -> Formula:
    """The sender feeds the node, which has never had cause to go on without it."""
    return z3.And(feeds(sender, node), z3.Not(z3.And(merging(node), rested(sender))))


def is_pending(time: Expression, node: Expression) -> Formula:
    return z3.Or([occurs(time, work(node)) for work in (waiting, timers, holds)])


def is_active(partition: Expression, node: Expression) -> Formula:
    return z3.And(has_mark(partition, own(node)), z3.Not(belongs(partition, resting(node))))


def higher(one: Expression, other: Expression) -> Expression:
    return ARITHMETIC[stores.higher](one, other)


_READINGS: Readings = {
    **ARITHMETIC,
    marks.less: lambda time, span: time - span,
    marks.as_node: lambda partition: partition,
}


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {
        Sort.TRUTH: z3.BoolVal(False),
        NUMBER: z3.IntVal(0),
        Sort.NODES: operator_symbol(marks.no_nodes)(),
        Sort.MARKS: operator_symbol(marks.no_marks)(),
        Sort.INSTANTS: operator_symbol(marks.no_instants)(),
        # The settings begin at any value.
        **dict.fromkeys(watermarks.SETTINGS),
    }
    ghosts = [
        Ghost(rested, lambda node: False, _next_rested),
        Ghost(alone, lambda node, partition: 0, _next_alone),
        Ghost(disturbed, lambda node, partition: False, _next_disturbed),
    ]
    return System(WATERMARKS.under(rulebook), begins, ghosts, _READINGS, _ranges)


def _ranges(rule: Rule, name: Name, value: Expression) -> Iterator[Formula]:
    if name.sort is NUMBER:
        yield is_event_time(value)


def _next_rested(step: Step, node: Expression) -> Expression | None:
    if step.name != watermarks.REPORT.name:
        return None
    return z3.Or(rested(node), z3.And(node == v, z))


def _next_alone(step: Step, node: Expression, partition: Expression) -> Expression | None:
    offered = {partitions.READ.name: t - delay(v), partitions.DECLARE.name: t}
    if step.name not in offered:
        return None
    so_far = alone(node, partition)
    return z3.If(z3.And(node == v, partition == p), higher(so_far, offered[step.name]), so_far)


def _next_disturbed(step: Step, node: Expression, partition: Expression) -> Expression | None:
    if step.name not in (partitions.JOIN.name, partitions.WAKE.name):
        return None
    now = z3.And(node == v, partition == p, low(v) > mark_of(own(v), p))
    return z3.Or(disturbed(node, partition), now)
