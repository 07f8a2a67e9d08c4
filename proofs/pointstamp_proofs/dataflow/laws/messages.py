"""Messages are known by their lanes: the sequence of them on each channel."""

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import LANE, MESSAGE, c, d, is_worker, m, op, p, q, x
from pointstamp_proofs.kernel import Fact
from pointstamp_proofs.logic import Expression, every, function, implies, some, variables
from pointstamp_proofs.lower import count
from pointstamp_spec.language.operators import Messages
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Channel, Message, Pointstamp


@function([Sort.CHANNEL], Sort.WORKER, r"\mathrm{sender}(#1)")
def sender(channel: Channel) -> int:
    """The worker at which a channel begins."""
    return channel.sender


@function([Sort.CHANNEL], Sort.WORKER, r"\mathrm{receiver}(#1)")
def receiver(channel: Channel) -> int:
    """The worker at which a channel ends."""
    return channel.receiver


@function([Sort.CHANNEL], Sort.EDGE, r"\mathrm{edge}(#1)")
def edge_of(channel: Channel) -> str:
    """The edge along which a channel runs."""
    return channel.edge


@function([MESSAGE], Sort.CHANNEL, r"\mathrm{channel}(#1)")
def channel_of(message: Message) -> Channel:
    """The channel that a message is on."""
    return message.channel


@function([MESSAGE], Sort.POINTSTAMP, r"\mathrm{stamp}(#1)")
def stamp_of(message: Message) -> Pointstamp:
    """The pointstamp that a message bears."""
    return message.pointstamp


@function([Sort.MESSAGES, Sort.CHANNEL], LANE, r"\mathrm{lane}(#1, #2)")
def lane(messages: Messages, channel: Channel) -> Messages:
    """The messages on one channel, oldest first."""
    return tuple(message for message in messages if message.channel == channel)


@function([], LANE, r"\langle\rangle")
def empty_lane() -> Messages:
    """The lane with no messages."""
    return ()


@function([LANE, LANE], LANE, r"(#1 \cdot #2)")
def followed_by(first: Messages, second: Messages) -> Messages:
    """One lane, and then another."""
    return first + second


@function([LANE, MESSAGE], Sort.NUMBER, r"\mathrm{copies}(#1, #2)")
def occurrences(messages: Messages, message: Message) -> int:
    """How often a message is in a lane."""
    return messages.count(message)


@function([Sort.MESSAGES, Sort.CHANNEL], Sort.POINTSTAMP, r"\mathrm{front}(#1, #2)")
def front_stamp(messages: Messages, channel: Channel) -> Pointstamp:
    """The pointstamp of the oldest message on a channel."""
    return next(message.pointstamp for message in messages if message.channel == channel)


def copies(messages: Expression, message: Expression) -> Expression:
    return occurrences(lane(messages, channel_of(message)), message)


A, B = variables("A B", Sort.MESSAGES)
K, L, M = variables("K L M", LANE)
(e,) = variables("e", Sort.EDGE)
NOTHING = empty_lane()
_oldest = op.oldest(A, d)
_touches = z3.Or(sender(c) == p, receiver(c) == p)

_CHANNELS = (
    law(
        "channels-join-workers",
        "A channel is an edge, a worker that sends and a worker that receives.",
        z3.And(
            is_worker(sender(c), receiver(c)), op.channel(edge_of(c), sender(c), receiver(c)) == c
        ),
        [sender(c)],
        [receiver(c)],
    ),
    law(
        "ends-of-a-channel",
        "A channel's ends are those that it was made of.",
        implies(
            is_worker(q, p),
            z3.And(sender(op.channel(e, q, p)) == q, receiver(op.channel(e, q, p)) == p),
        ),
        [op.channel(e, q, p)],
    ),
)

_SEQUENCES = (
    equation("empty-lane-first", "The empty lane adds nothing.", followed_by(NOTHING, L), L),
    equation("empty-lane-last", "The empty lane adds nothing.", followed_by(L, NOTHING), L),
    equation(
        "lanes-associate",
        "Lanes are sequences.",
        followed_by(followed_by(K, L), M),
        followed_by(K, followed_by(L, M)),
    ),
    law(
        "copies-are-natural",
        "No lane has a negative number of a message.",
        occurrences(L, m) >= 0,
        [occurrences(L, m)],
    ),
    equation("copies-in-none", "The empty lane has no message.", occurrences(NOTHING, m), 0),
    equation(
        "copies-add",
        "Two lanes together have the messages of both.",
        occurrences(followed_by(K, L), m),
        occurrences(K, m) + occurrences(L, m),
    ),
)

LANE_OF_ADDRESSED_TO = equation(
    "lane-of-addressed-to",
    "The messages for a worker are the lanes that end there.",
    lane(op.addressed_to(A, p), c),
    z3.If(receiver(c) == p, lane(A, c), NOTHING),
)

_LANES = (
    equation("lane-of-none", "No messages, no lanes.", lane(op.no_messages(), c), NOTHING),
    equation(
        "lane-of-post",
        "Posting adds to the end of each lane.",
        lane(op.post(A, B), c),
        followed_by(lane(A, c), lane(B, c)),
    ),
    equation(
        "waiting-in-lane",
        "A message waits on a channel whose lane is not empty.",
        op.waiting(A, c),
        lane(A, c) != NOTHING,
    ),
    equation(
        "oldest-is-on-its-channel",
        "The oldest message of a channel is on no other.",
        lane(_oldest, c),
        NOTHING,
        given=z3.And(op.waiting(A, d), c != d),
    ),
    law(
        "lane-of-remove-oldest",
        "A lane is its oldest message, followed by what removing that one leaves.",
        implies(
            op.waiting(A, d),
            lane(A, c) == followed_by(lane(_oldest, c), lane(op.remove(A, _oldest), c)),
        ),
        [lane(op.remove(A, _oldest), c)],
    ),
    equation(
        "lane-of-touching",
        "The messages that touch a worker are the lanes that begin or end there.",
        lane(op.touching(A, p), c),
        z3.If(_touches, lane(A, c), NOTHING),
    ),
    equation(
        "lane-of-remove-touching",
        "Removing those leaves the other lanes.",
        lane(op.remove(A, op.touching(A, p)), c),
        z3.If(_touches, NOTHING, lane(A, c)),
    ),
    LANE_OF_ADDRESSED_TO,
    law(
        "lanes-of-sent-by",
        "Messages from one worker fill no lane from another.",
        implies(op.sent_by(A, p), sender(c) != p, lane(A, c) == NOTHING),
        [op.sent_by(A, p), lane(A, c)],
    ),
    equation(
        "outputs-of-nothing",
        "An empty lane has no message for an output.",
        lane(op.at_outputs(A), c),
        NOTHING,
        given=lane(A, c) == NOTHING,
    ),
    equation(
        "outputs-of-post",
        "The messages for outputs are picked one by one.",
        op.at_outputs(op.post(A, B)),
        op.post(op.at_outputs(A), op.at_outputs(B)),
    ),
)

_STAMPS = (
    law(
        "stamps-are-natural",
        "No pointstamp has a negative number of messages.",
        count(op.stamps(A), x) >= 0,
        [count(op.stamps(A), x)],
    ),
    equation("stamps-of-none", "No messages count 0.", count(op.stamps(op.no_messages()), x), 0),
    equation(
        "stamps-of-post",
        "Posting adds to the counts.",
        count(op.stamps(op.post(A, B)), x),
        count(op.stamps(A), x) + count(op.stamps(B), x),
    ),
    equation(
        "stamps-of-oldest",
        "The oldest message counts once, at its own pointstamp.",
        count(op.stamps(_oldest), x),
        z3.If(x == front_stamp(A, d), 1, 0),
        given=op.waiting(A, d),
    ),
    law(
        "oldest-is-counted",
        "It is among the messages that it is the oldest of.",
        implies(op.waiting(A, d), count(op.stamps(A), front_stamp(A, d)) > 0),
        [front_stamp(A, d)],
    ),
    law(
        "stamps-of-remove-oldest",
        "Removing it subtracts its count.",
        implies(
            op.waiting(A, d),
            count(op.stamps(op.remove(A, _oldest)), x)
            == count(op.stamps(A), x) - count(op.stamps(_oldest), x),
        ),
        [count(op.stamps(op.remove(A, _oldest)), x)],
        [op.remove(A, _oldest), count(op.stamps(_oldest), x)],
    ),
)

LAWS = (*_CHANNELS, *_SEQUENCES, *_LANES, *_STAMPS)

STAMPS_ARE_BORNE = law(
    "stamps-are-borne",
    "Messages count at just the pointstamps that they bear.",
    (count(op.stamps(A), x) > 0)
    == some(MESSAGE, lambda m: z3.And(copies(A, m) > 0, stamp_of(m) == x)),
    [count(op.stamps(A), x)],
)

LANES_ARE_ALL = law(
    "lanes-are-all",
    "Only the order within a channel matters: messages with the same lanes are the same.",
    implies(every(Sort.CHANNEL, lambda c: lane(A, c) == lane(B, c)), A == B),
)


def same_lanes(one: Expression, other: Expression) -> Fact:
    return LANES_ARE_ALL.where({A: one, B: other})
