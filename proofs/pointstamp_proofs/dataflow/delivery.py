"""Exactly-once delivery: what was sent is what was received, followed by what is on its way."""

from pointstamp_proofs.dataflow.cuts import Cuts, output_at
from pointstamp_proofs.dataflow.history import (
    CALLBACKS,
    kept,
    length,
    past_network,
    past_received,
    past_sent,
    received_by,
)
from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.messages import followed_by, lane, receiver
from pointstamp_proofs.dataflow.phases import LIVE
from pointstamp_proofs.dataflow.vocabulary import c, i, now, op
from pointstamp_proofs.kernel import Goal, Statement, follows, invariants, later, on_each_step
from pointstamp_proofs.logic import Expression, Formula, implies
from pointstamp_proofs.lower import parameter
from pointstamp_spec import rules


def _accounted_for(position: Expression, in_flight: Expression) -> Formula:
    received = lane(past_received(position), c)
    return lane(past_sent(position), c) == followed_by(received, lane(in_flight, c))


def _grows_by(log: Expression, more: Expression) -> Formula:
    return later(log) == op.post(log, more)


ALWAYS_ACCOUNTED_FOR = Statement(
    "always-accounted-for",
    "At each position of the history, what was sent on a channel is what was received, followed "
    "by what is on its way.",
    implies(i >= 0, i <= length(), _accounted_for(i, past_network(i))),
)
DELIVERED_ONCE = Statement(
    "delivered-once-in-order",
    "When no worker is down, what the surviving history has sent on a channel is what it has "
    "received there, in order, followed by what the channel really holds.",
    implies(LIVE, _accounted_for(length(), now.network())),
)
CUT_LOSES_NOTHING = Statement(
    "cut-loses-nothing",
    "What was sent on a channel before the last checkpoint was either received before it or is in "
    "the receiver's image, in order. Nothing else was received, or is there.",
    _accounted_for(kept(), op.queue_of(now.durable(receiver(c)))),
)
OUTPUT_WAS_RECEIVED = Statement(
    "output-was-received",
    "At each position of the history, its output is just the messages that outputs have received.",
    implies(i >= 0, i <= length(), output_at(i, c) == lane(op.at_outputs(past_received(i)), c)),
)
SENDINGS_ARE_LOGGED = Statement(
    "sendings-are-logged",
    "What a callback sends is added to what the history has sent.",
    _grows_by(past_sent(length()), parameter(rules.sent)),
)
RECEIPTS_ARE_LOGGED = Statement(
    "receipts-are-logged",
    "The message that a receive hands over is added to what the history has received.",
    _grows_by(past_received(length()), received_by("receive")),
)
NOTHING_ELSE_IS_LOGGED = Statement(
    "nothing-else-is-received",
    "No other callback adds to that.",
    _grows_by(past_received(length()), op.no_messages()),
)


class Delivery:
    def __init__(self, cuts: Cuts) -> None:
        system, known = cuts.system, (*LAWS, *cuts.phases, cuts.network_current)
        always, self.output_was_received = invariants(
            system,
            Goal(ALWAYS_ACCOUNTED_FOR, known, fixing=[c]),
            Goal(OUTPUT_WAS_RECEIVED, known, fixing=[c]),
        )
        self.delivered_once = follows(DELIVERED_ONCE, *known, always)
        self.cut_loses_nothing = follows(CUT_LOSES_NOTHING, *known, always, cuts.durable)
        others = [name for name in CALLBACKS if name != "receive"]
        self.logs = [
            on_each_step(system, Goal(SENDINGS_ARE_LOGGED), CALLBACKS),
            on_each_step(system, Goal(RECEIPTS_ARE_LOGGED), ["receive"]),
            on_each_step(system, Goal(NOTHING_ELSE_IS_LOGGED), others),
        ]
