"""A checkpoint is a consistent cut: all its parts are those of one state of the history.

Workers pause at different times, and save at yet others. The state that they save is the one at
the moment when the last of them paused. Nobody runs a callback between its pause and its snapshot,
and nothing enters or leaves a channel between two paused workers.
"""

import z3

from pointstamp_proofs.dataflow.history import at, kept, length, moment, past_network, past_staged
from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.messages import (
    NOTHING,
    followed_by,
    lane,
    receiver,
    same_lanes,
    sender,
)
from pointstamp_proofs.dataflow.phases import (
    ALL_MARKED,
    LIVE,
    has_saved,
    is_down,
    is_marked,
    is_paused,
    phase_facts,
)
from pointstamp_proofs.dataflow.vocabulary import c, is_worker, now, op, p
from pointstamp_proofs.kernel import Fact, Goal, Statement, Step, System, invariants
from pointstamp_proofs.logic import Expression, Formula, implies


def image_at(position: Expression, worker: Expression) -> Expression:
    """A worker's part of the history's state at a position."""
    queue = op.addressed_to(now.network(), worker)
    return at(position, op.image(now.script(worker), now.claims(worker), now.memory(worker), queue))


def output_at(position: Expression, channel: Expression) -> Expression:
    """What an output had received on a channel, at a position of the history."""
    return lane(past_staged(position, receiver(channel)), channel)


def _as_at(position: Expression, *parts: Expression) -> Formula:
    return z3.And([part == at(position, part) for part in parts])


_OWN = now.script(p), now.claims(p), now.memory(p)
_committed, _prepared = lane(now.committed(), c), lane(now.prepared(), c)

WORKERS_ARE_CURRENT = Statement(
    "workers-are-current",
    "A worker that is up has the script, claims and memory of the history's last state.",
    implies(is_worker(p), z3.Not(is_down(p)), _as_at(length(), *_OWN)),
)
LANES_ARE_CURRENT = Statement(
    "lanes-are-current",
    "A channel to a worker that is up holds what it does in the history's last state. A channel "
    "to one that is down is empty.",
    lane(now.network(), c) == z3.If(is_down(receiver(c)), NOTHING, lane(past_network(length()), c)),
)
NETWORK_IS_CURRENT = Statement(
    "network-is-current",
    "When no worker is down, the network is that of the history's last state.",
    implies(LIVE, _as_at(length(), now.network())),
)
CUT_IS_FORMING = Statement(
    "cut-is-forming",
    "Until the last worker pauses, a channel between two paused workers holds just what is ahead "
    "of its marker.",
    implies(
        z3.Not(ALL_MARKED),
        is_marked(sender(c)),
        is_marked(receiver(c)),
        lane(now.cut(), c) == lane(now.network(), c),
    ),
)
CUT_IS_A_MOMENT = Statement(
    "cut-is-a-moment",
    "From then on, the messages ahead of the markers are the network as it was at that moment.",
    implies(ALL_MARKED, now.cut() == past_network(moment())),
)
PAUSED_STAND_STILL = Statement(
    "paused-stand-still",
    "A worker that is still paused has not changed since that moment.",
    implies(
        ALL_MARKED,
        is_paused(p),
        z3.And([at(length(), part) == at(moment(), part) for part in (*_OWN, now.staged(p))]),
    ),
)
SAVED_IS_A_MOMENT = Statement(
    "saved-is-a-moment",
    "A saved image is the worker's part of the history's state at that moment.",
    implies(has_saved(p), now.saved(p) == image_at(moment(), p)),
)
DURABLE_IS_A_MOMENT = Statement(
    "durable-is-one-state",
    "The durable images are the workers' parts of one state of the history: each has that "
    "worker's script, claims and memory, and the messages that were on their way to it.",
    implies(is_worker(p), now.durable(p) == image_at(kept(), p)),
)

STAGED_BY_RECEIVER = Statement(
    "staged-by-receiver",
    "A worker stages only messages that were sent to it.",
    implies(receiver(c) != p, lane(now.staged(p), c) == NOTHING),
)
OUTPUT_IS_CURRENT = Statement(
    "output-is-current",
    "The committed, prepared and staged output, in that order, is the history's output.",
    followed_by(_committed, followed_by(_prepared, lane(now.staged(receiver(c)), c)))
    == output_at(length(), c),
)
PREPARED_IS_A_MOMENT = Statement(
    "prepared-is-a-moment",
    "A worker that has saved has prepared its output up to that moment. Any other has prepared "
    "none.",
    z3.If(
        has_saved(receiver(c)),
        followed_by(_committed, _prepared) == output_at(moment(), c),
        _prepared == NOTHING,
    ),
)
COMMITTED_IS_A_MOMENT = Statement(
    "committed-is-that-state",
    "The committed output is what the outputs had received in that same state.",
    _committed == output_at(kept(), c),
)


class Cuts:
    def __init__(self, system: System) -> None:
        self.system = system
        self.phases = phase_facts(system)
        known = (*LAWS, *self.phases)
        none_queued = same_lanes(op.no_messages(), op.addressed_to(op.no_messages(), p))
        self.workers_current, _, self.network_current, _, cut, paused, _, self.durable = invariants(
            system,
            Goal(
                WORKERS_ARE_CURRENT,
                [*known, DURABLE_IS_A_MOMENT],
                fixing=[p],
            ),
            Goal(
                LANES_ARE_CURRENT,
                [*known, NETWORK_IS_CURRENT, DURABLE_IS_A_MOMENT],
                fixing=[c],
            ),
            Goal(NETWORK_IS_CURRENT, [*known, LANES_ARE_CURRENT, DURABLE_IS_A_MOMENT], _by_lanes),
            Goal(CUT_IS_FORMING, known, fixing=[c]),
            Goal(CUT_IS_A_MOMENT, [*known, CUT_IS_FORMING, NETWORK_IS_CURRENT], _by_lanes),
            Goal(PAUSED_STAND_STILL, known, fixing=[p]),
            Goal(
                SAVED_IS_A_MOMENT,
                [*known, WORKERS_ARE_CURRENT, CUT_IS_A_MOMENT, PAUSED_STAND_STILL],
                fixing=[p],
            ),
            Goal(DURABLE_IS_A_MOMENT, [*known, SAVED_IS_A_MOMENT, none_queued], fixing=[p]),
        )
        self.at_the_moment = (self.workers_current, cut, paused)
        """Why what a snapshot saves is the state at the moment of the last pause."""
        (by_receiver,) = invariants(system, Goal(STAGED_BY_RECEIVER, LAWS, fixing=[p, c]))
        known = (*known, by_receiver, paused, self.network_current)
        self.output_current, _, self.committed = invariants(
            system,
            Goal(
                OUTPUT_IS_CURRENT, [*known, PREPARED_IS_A_MOMENT, COMMITTED_IS_A_MOMENT], fixing=[c]
            ),
            Goal(PREPARED_IS_A_MOMENT, [*known, OUTPUT_IS_CURRENT], fixing=[c]),
            Goal(COMMITTED_IS_A_MOMENT, [*known, PREPARED_IS_A_MOMENT], fixing=[c]),
        )


def _by_lanes(step: Step) -> list[Fact]:
    compared = {"recover": now.network(), "pause": now.cut()}
    if step.name not in compared:
        return []
    return [same_lanes(step.after(compared[step.name]), past_network(length()))]
