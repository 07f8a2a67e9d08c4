"""The functions that rules call, each with its sorts, its notation and its meaning."""

from collections.abc import Callable, Hashable
from typing import Any

from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Role
from pointstamp_spec.language.terms import Operator, Sort
from pointstamp_spec.pointstamps import Channel, Claim, Message, Pointstamp
from pointstamp_spec.time import Time, earliest

Counts = Bag[Pointstamp]
Claims = frozenset[Claim]
Messages = tuple[Message, ...]
Script = tuple[tuple[str, Hashable], ...]
Workers = frozenset[int]

TRUTH, WORKER, STAGE, TIME = Sort.TRUTH, Sort.WORKER, Sort.STAGE, Sort.TIME
POINTSTAMP, COUNTS, ANNOUNCEMENTS = Sort.POINTSTAMP, Sort.COUNTS, Sort.ANNOUNCEMENTS
CHANNEL, MESSAGES, CLAIMS, WORKERS = Sort.CHANNEL, Sort.MESSAGES, Sort.CLAIMS, Sort.WORKERS


def operator(
    parameters: list[Sort], sort: Sort, notation: str, reads_plan: bool = False
) -> Callable[[Callable[..., Any]], Operator]:
    def define(meaning: Callable[..., Any]) -> Operator:
        return Operator(meaning.__name__, tuple(parameters), sort, notation, meaning, reads_plan)

    return define


# Logic


@operator([TRUTH], TRUTH, r"\neg (#1)")
def negation(claim: bool) -> bool:
    """The claim is false."""
    return not claim


@operator([WORKER, WORKER], TRUTH, r"#1 \neq #2")
def differ(one: int, other: int) -> bool:
    """They are different workers."""
    return one != other


# Sets of workers


@operator([WORKER, WORKERS], TRUTH, r"#1 \in #2")
def among(worker: int, workers: Workers) -> bool:
    """The worker is one of the set."""
    return worker in workers


@operator([WORKERS], TRUTH, r"#1 = \emptyset")
def nobody(workers: Workers) -> bool:
    """The set is empty."""
    return not workers


@operator([WORKERS, WORKERS], TRUTH, "#1 = #2")
def same_workers(left: Workers, right: Workers) -> bool:
    """The sets are equal."""
    return left == right


@operator([WORKERS, WORKER], WORKERS, r"#1 \cup \{#2\}")
def including(workers: Workers, worker: int) -> Workers:
    """The set, and the worker."""
    return workers | {worker}


@operator([WORKERS, WORKER], WORKERS, r"#1 \setminus \{#2\}")
def excluding(workers: Workers, worker: int) -> Workers:
    """The set without the worker."""
    return workers - {worker}


# The order on pointstamps


@operator([POINTSTAMP, POINTSTAMP], TRUTH, r"#1 \preceq #2", reads_plan=True)
def could_result_in(order: CouldResultIn, cause: Pointstamp, effect: Pointstamp) -> bool:
    """The first pointstamp could result in the second."""
    return order.holds(cause, effect)


@operator([POINTSTAMP, POINTSTAMP], TRUTH, r"#1 \prec #2", reads_plan=True)
def precedes(order: CouldResultIn, cause: Pointstamp, effect: Pointstamp) -> bool:
    """The first pointstamp could result in the second, and they differ."""
    return cause != effect and order.holds(cause, effect)


@operator([STAGE, TIME], COUNTS, r"\mathrm{inputs}(#1, #2)", reads_plan=True)
def at_inputs(order: CouldResultIn, stage: str, time: Time) -> Counts:
    """One pointstamp with this time at each input port of the stage."""
    return Bag.of(Pointstamp(location, time) for location in order.inputs(stage))


# Counts


@operator([], COUNTS, "0")
def zero() -> Counts:
    """A count of zero at every pointstamp."""
    return Bag()


@operator([COUNTS, COUNTS], COUNTS, "#1 + #2")
def plus(left: Counts, right: Counts) -> Counts:
    """The sum, pointstamp by pointstamp."""
    return left + right


@operator([COUNTS, COUNTS], COUNTS, "#1 - #2")
def minus(left: Counts, right: Counts) -> Counts:
    """The difference, pointstamp by pointstamp. A count may become negative."""
    return left - right


@operator([COUNTS], TRUTH, r"#1 \neq 0")
def nonzero(counts: Counts) -> bool:
    """Some count is not zero."""
    return bool(counts)


@operator([COUNTS, COUNTS], TRUTH, r"#1 \leq #2")
def within(part: Counts, whole: Counts) -> bool:
    """No count on the left exceeds the one on the right."""
    return all(count >= 0 for _, count in (whole - part).items())


# Announcements of progress


@operator([ANNOUNCEMENTS], TRUTH, r"#1 \neq \langle\rangle")
def nonempty(queue: tuple[Counts, ...]) -> bool:
    """The queue holds an announcement."""
    return bool(queue)


@operator([ANNOUNCEMENTS], COUNTS, r"\mathrm{head}(#1)")
def head(queue: tuple[Counts, ...]) -> Counts:
    """The oldest announcement."""
    return queue[0]


@operator([ANNOUNCEMENTS], ANNOUNCEMENTS, r"\mathrm{tail}(#1)")
def tail(queue: tuple[Counts, ...]) -> tuple[Counts, ...]:
    """All but the oldest announcement."""
    return queue[1:]


@operator([ANNOUNCEMENTS, COUNTS], ANNOUNCEMENTS, r"#1 \cdot #2")
def append(queue: tuple[Counts, ...], changes: Counts) -> tuple[Counts, ...]:
    """The queue with one more announcement at its end."""
    return (*queue, changes)


# Messages


@operator([Sort.EDGE, WORKER, WORKER], CHANNEL, r"(#1, #2 \to #3)")
def channel(edge: str, sender: int, receiver: int) -> Channel:
    """The channel along an edge from one worker to another, or to itself."""
    return Channel(edge, sender, receiver)


@operator([MESSAGES, CHANNEL], TRUTH, r"\mathrm{waiting}(#1, #2)")
def waiting(messages: Messages, on: Channel) -> bool:
    """One of the messages is on the channel."""
    return any(message.channel == on for message in messages)


@operator([MESSAGES, CHANNEL], MESSAGES, r"\mathrm{oldest}(#1, #2)")
def oldest(messages: Messages, on: Channel) -> Messages:
    """The first of the messages on the channel, alone."""
    return (next(message for message in messages if message.channel == on),)


@operator([MESSAGES, MESSAGES], MESSAGES, r"(#1 \ominus #2)")
def remove(messages: Messages, taken: Messages) -> Messages:
    """The messages on the left, less the first occurrence of each on the right."""
    remaining = list(messages)
    for message in taken:
        remaining.remove(message)
    return tuple(remaining)


@operator([MESSAGES, MESSAGES], MESSAGES, r"#1 \oplus #2")
def post(messages: Messages, sent: Messages) -> Messages:
    """The messages on the left, with each on the right added at the end of its channel."""
    # Order matters only within a channel, so a stable sort gives equal networks one form.
    return tuple(sorted((*messages, *sent), key=lambda message: message.channel))


@operator([MESSAGES, WORKER], TRUTH, r"\mathrm{from}(#1, #2)")
def sent_by(messages: Messages, worker: int) -> bool:
    """Each of the messages is on a channel from the worker."""
    return all(message.channel.sender == worker for message in messages)


@operator([MESSAGES], COUNTS, r"\mathrm{stamps}(#1)")
def stamps(messages: Messages) -> Counts:
    """How many of the messages bear each pointstamp."""
    return Bag.of(message.pointstamp for message in messages)


@operator([MESSAGES], MESSAGES, r"\mathrm{outputs}(#1)", reads_plan=True)
def at_outputs(order: CouldResultIn, messages: Messages) -> Messages:
    """The messages that are for an output stage."""
    stages = order.plan.stages
    return tuple(m for m in messages if stages[m.pointstamp.location.stage].role is Role.OUTPUT)


# Claims


@operator([], CLAIMS, r"\mathrm{opening}", reads_plan=True)
def opening(order: CouldResultIn) -> Claims:
    """A claim to the earliest time for each input, and for each vertex that must start."""
    return frozenset(
        Claim(stage.name, None, earliest(stage.depth))
        for stage in order.plan.stages.values()
        if stage.role is Role.INPUT or stage.starts
    )


@operator([CLAIMS, STAGE], CLAIMS, r"\mathrm{open}(#1, #2)")
def open_at(claims: Claims, stage: str) -> Claims:
    """The stage's claims that have no guarantee time."""
    return frozenset(c for c in claims if c.stage == stage and c.guarantee is None)


@operator([CLAIMS, STAGE, TIME], CLAIMS, r"\mathrm{asked}(#1, #2, #3)")
def asked_at(claims: Claims, stage: str, time: Time) -> Claims:
    """The stage's requests for a notification at this time."""
    return frozenset(c for c in claims if c.stage == stage and c.guarantee == time)


@operator([CLAIMS, STAGE, TIME], CLAIMS, r"\mathrm{earlier}(#1, #2, #3)")
def asked_before(claims: Claims, stage: str, time: Time) -> Claims:
    """The stage's requests for a notification strictly before this time."""
    return frozenset(
        c for c in claims if c.stage == stage and c.guarantee is not None and c.guarantee < time
    )


@operator([CLAIMS], TRUTH, r"#1 \neq \emptyset")
def any_claim(claims: Claims) -> bool:
    """There is at least one claim."""
    return bool(claims)


@operator([CLAIMS], TRUTH, r"\mathrm{ahead}(#1)")
def looks_ahead(claims: Claims) -> bool:
    """No claim has both a guarantee time and a capability time that is not at or after it."""
    return all(
        c.guarantee is None or c.capability is None or c.guarantee <= c.capability for c in claims
    )


@operator([CLAIMS, CLAIMS], CLAIMS, r"#1 \cup #2")
def union(left: Claims, right: Claims) -> Claims:
    """The claims on either side."""
    return left | right


@operator([CLAIMS, CLAIMS], CLAIMS, r"#1 \setminus #2")
def without(left: Claims, right: Claims) -> Claims:
    """The claims on the left that are not on the right."""
    return left - right


@operator([CLAIMS], COUNTS, r"\mathrm{caps}(#1)", reads_plan=True)
def capabilities(order: CouldResultIn, claims: Claims) -> Counts:
    """For each claim that has a capability time, that time at each of its stage's output ports."""
    return Bag.of(
        Pointstamp(location, claim.capability)
        for claim in claims
        if claim.capability is not None
        for location in order.outputs(claim.stage)
    )


# Scripts


@operator([Sort.SCRIPT, STAGE], TRUTH, r"\mathrm{unfinished}(#1, #2)")
def unfinished(script: Script, stage: str) -> bool:
    """The script holds a feeding for the stage."""
    return any(target == stage for target, _ in script)


@operator([Sort.SCRIPT, STAGE], Sort.SCRIPT, r"\mathrm{rest}(#1, #2)")
def rest(script: Script, stage: str) -> Script:
    """The script without its first feeding for the stage."""
    first = [target for target, _ in script].index(stage)
    return script[:first] + script[first + 1 :]
