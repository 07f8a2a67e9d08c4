"""What each operator of the rules means to Z3.

A reading may say less than the operator's Python meaning does, but never more. An operator that
is not listed here is an arbitrary function, so the theorems hold whatever it computes.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import count

import z3

from pointstamp_proofs import logic
from pointstamp_proofs.logic import Expression, Formula, Point, every_point, some_point
from pointstamp_proofs.values import ZERO, Counts, Messages, Queue, Value, choose, unknown
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Operator, Sort

Reading = Callable[..., Value]

_serial_numbers = count()


class UnreadableRuleError(PointstampError):
    """A rule uses something to which the proofs give no meaning."""


def reading(operator: Operator) -> Reading:
    if operator in READINGS:
        return READINGS[operator]
    if {Sort.COUNTS, Sort.ANNOUNCEMENTS, Sort.MESSAGES} & set(operator.parameters):
        raise UnreadableRuleError(
            f"the operator {operator.name!r} takes counts, announcements or messages, "
            f"so it needs a reading in {__name__}"
        )
    return _arbitrary(operator)


@cache
def _arbitrary(operator: Operator) -> Reading:
    # The number keeps apart two operators that happen to share a name.
    return partial(unknown, f"{operator.name}.{next(_serial_numbers)}", operator.sort)


def _never_negative(operator: Operator) -> Reading:
    return lambda *arguments: _arbitrary(operator)(*arguments).positive_part()


def _append(queue: Queue, changes: Counts) -> Queue:
    return Queue(
        queue.first,
        queue.end + 1,
        lambda position: choose(position == queue.end, changes, queue.item(position)),
    )


def _oldest_pointstamp(messages: Messages, channel: Expression) -> Point:
    return unknown("oldest_pointstamp", Sort.POINTSTAMP, messages.opaque, channel)


def _waiting(messages: Messages, channel: Expression) -> Formula:
    return z3.And(
        unknown("waiting", Sort.TRUTH, messages.opaque, channel),
        messages.stamps.at(_oldest_pointstamp(messages, channel)) > 0,
    )


def _oldest(messages: Messages, channel: Expression) -> Messages:
    pointstamp = _oldest_pointstamp(messages, channel)
    return Messages(
        Counts(lambda x: z3.If(x == pointstamp, 1, 0)),
        unknown("oldest", Sort.MESSAGES, messages.opaque, channel).opaque,
    )


def _remove(messages: Messages, taken: Messages) -> Messages:
    rest = unknown("remove", Sort.MESSAGES, messages.opaque, taken.opaque)
    return Messages(messages.stamps - taken.stamps, rest.opaque)


def _post(messages: Messages, sent: Messages) -> Messages:
    both = unknown("post", Sort.MESSAGES, messages.opaque, sent.opaque)
    return Messages(messages.stamps + sent.stamps, both.opaque)


READINGS: dict[Operator, Reading] = {
    op.negation: z3.Not,
    op.differ: lambda one, other: one != other,
    op.could_result_in: logic.could_result_in,
    op.precedes: logic.precedes,
    op.at_inputs: _never_negative(op.at_inputs),
    op.capabilities: _never_negative(op.capabilities),
    op.zero: lambda: ZERO,
    op.plus: lambda left, right: left + right,
    op.minus: lambda left, right: left - right,
    op.nonzero: lambda counts: some_point(lambda x: counts.at(x) != 0),
    op.within: lambda part, whole: every_point(lambda x: part.at(x) <= whole.at(x)),
    op.nonempty: lambda queue: queue.first < queue.end,
    op.head: lambda queue: queue.item(queue.first),
    op.tail: lambda queue: Queue(queue.first + 1, queue.end, queue.item),
    op.append: _append,
    op.waiting: _waiting,
    op.oldest: _oldest,
    op.remove: _remove,
    op.post: _post,
    op.stamps: lambda messages: messages.stamps,
}
