"""What a callback could do, for all that the rules know, and no honest vertex does.

The rules hold a callback to nothing but its contract. So to see what a changed contract lets in,
a search lets one callback of a run do one of these things as well. The names are stored in files.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pointstamp_checker.traces.explaining import written
from pointstamp_model import Model, State
from pointstamp_model.callbacks import Callback, Outcome
from pointstamp_model.frozen import Frozen
from pointstamp_spec.actions import Action
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.graph import Role
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Operator, Rule
from pointstamp_spec.plan import Plan, Stage
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.time import Time, earliest


class Deviant(NamedTuple):
    """A step whose callback deviates."""

    action: Action
    deviation: str

    def __str__(self) -> str:
        return f"{self.action}, and {DEVIATIONS[self.deviation].wording}"


def forge_sender(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    forged = [
        message._replace(channel=message.channel._replace(sender=message.channel.receiver))
        for message in outcome.sent
    ]
    return outcome._replace(sent=tuple(forged))


def block_itself(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    claims = []
    for stage in [stage for stage in _vertices(plan) if stage.depth][:1]:
        is_inside = len(callback.time.counters) == stage.depth
        now = callback.time if is_inside else Time(callback.time.epoch, (0,) * stage.depth)
        claims.append(Claim(stage.name, now.next_round(), now))
    return outcome._replace(requested=outcome.requested.union(claims))


def claim_the_past(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    claims = [Claim(s.name, earliest(s.depth), earliest(s.depth)) for s in _vertices(plan)[:1]]
    return outcome._replace(requested=outcome.requested.union(claims))


def send_into_the_past(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    edge = next(e for e in plan.edges.values() if plan.stages[e.source.node].role is Role.INPUT)
    target = plan.stages[edge.target.node]
    point = Pointstamp(Location(target.name, "in", edge.target.number), earliest(target.depth))
    message = Message(Channel(edge.name, worker, worker), point, Frozen([0]))
    return outcome._replace(sent=(*outcome.sent, message))


def stay_open(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    if callback.kind != "feed" or outcome.requested:
        return outcome
    return outcome._replace(requested=frozenset([Claim(callback.stage, None, callback.time)]))


def close_early(plan: Plan, worker: int, callback: Callback, outcome: Outcome) -> Outcome:
    return outcome._replace(requested=frozenset()) if callback.kind == "feed" else outcome


def _vertices(plan: Plan) -> list[Stage]:
    return [stage for stage in plan.stages.values() if stage.role is Role.VERTEX]


class Deviation(NamedTuple):
    apply: Callable[[Plan, int, Callback, Outcome], Outcome]
    wording: str
    prevented_by: Operator
    """The operator in the guard, or the clause of a contract, that keeps it from doing harm."""


DEVIATIONS = {
    "forge-sender": Deviation(
        forge_sender, "names each message's receiver as its sender", op.sent_by
    ),
    "block-itself": Deviation(
        block_itself,
        "also asks for the next round of a loop, with a capability for this round",
        op.looks_ahead,
    ),
    "claim-the-past": Deviation(
        claim_the_past,
        "also takes a capability for the earliest time at the first vertex",
        op.could_result_in,
    ),
    "send-into-the-past": Deviation(
        send_into_the_past, "also sends [0] from the input, at the earliest time", op.precedes
    ),
    "stay-open": Deviation(stay_open, "leaves the input open", op.unfinished),
    "close-early": Deviation(close_early, "closes the input", op.any_claim),
}


_LAWFUL = (stay_open, close_early)


def is_telling(standard: Model, state: State, deviant: Deviant) -> bool:
    """Whether it does anything here that the standard contract forbids, if it ever does."""
    action, deviate = deviant.action, DEVIATIONS[deviant.deviation].apply
    if deviate in _LAWFUL or not standard.allows(state, action):
        return True
    try:
        standard.step(state, action, partial(deviate, standard.program.plan, action.worker))
    except PointstampError:
        return True
    return False


def worth_trying(rule: Rule) -> list[str]:
    """The deviations that the standard rule of this name prevents with a term that this lacks."""
    standard, kept = RULEBOOK[rule.name], (*rule.guards, *rule.contract)
    lost = [written(term) for term in (*standard.guards, *standard.contract) if term not in kept]
    return [
        name
        for name, deviation in DEVIATIONS.items()
        if rule.outcome and any(f"{deviation.prevented_by.name}(" in term for term in lost)
    ]
