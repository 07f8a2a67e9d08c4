"""The rules of timely dataflow with distributed progress tracking.

This is their only definition. The model executes these terms, the proofs lower them to Z3, and
the docs typeset them.

The idea is reference counting without a shared counter. Every message and every capability
counts at a pointstamp. A worker notes how its steps change those counts, and announces the
changes when it likes. Each worker adds the announcements that have reached it to its own view,
which is therefore stale, and in places negative. It is never too optimistic, though: where a
view shows no work that could result in a pointstamp, there is none, and never will be.
"""

from pointstamp_spec import actions
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import (
    Name,
    Rule,
    Sort,
    Term,
    Update,
    Variable,
    every,
    let,
    some,
)

# The state

script = Variable(
    "script",
    (Sort.WORKER,),
    Sort.SCRIPT,
    "What a worker has yet to feed to the inputs.",
)
memory = Variable(
    "memory",
    (Sort.WORKER,),
    Sort.MEMORY,
    "The state of a worker's vertices.",
)
network = Variable(
    "network",
    (),
    Sort.MESSAGES,
    "The messages that have been sent and not yet received.",
)
claims = Variable(
    "claims",
    (Sort.WORKER,),
    Sort.CLAIMS,
    "A worker's open inputs, unstarted vertices and requested notifications.",
)
held = Variable(
    "held",
    (Sort.WORKER,),
    Sort.COUNTS,
    "The capabilities that a worker's claims hold.",
)
unsent = Variable(
    "unsent",
    (Sort.WORKER,),
    Sort.COUNTS,
    "How a worker has changed the counts since it last flushed.",
)
announced = Variable(
    "announced",
    (Sort.WORKER, Sort.WORKER),
    Sort.ANNOUNCEMENTS,
    "The changes that one worker has flushed and another has yet to learn, oldest first.",
)
view = Variable(
    "view",
    (Sort.WORKER,),
    Sort.COUNTS,
    "The count at each pointstamp, as far as a worker knows.",
)
staged = Variable(
    "staged",
    (Sort.WORKER,),
    Sort.MESSAGES,
    "What a worker's outputs have received since its last snapshot.",
)
paused = Variable(
    "paused",
    (),
    Sort.WORKERS,
    "The workers that have paused for a checkpoint, and not yet saved their part of it.",
)
down = Variable(
    "down",
    (),
    Sort.WORKERS,
    "The workers that have not recovered since the last crash.",
)

VARIABLES = (script, memory, network, claims, held, unsent, announced, view, staged, paused, down)

# The names that the rules bind

p = Name(Sort.WORKER, "worker", "p")
q = Name(Sort.WORKER, "sender", "q")
r = Name(Sort.WORKER, "peer", "r")
v = Name(Sort.STAGE, "stage", "v")
e = Name(Sort.EDGE, "edge", "e")
t = Name(Sort.TIME, "time", "t")
x = Name(Sort.POINTSTAMP, "cause", "x")
y = Name(Sort.POINTSTAMP, "effect", "y")
sent = Name(Sort.MESSAGES, "sent", r"\mathit{sent}")
requested = Name(Sort.CLAIMS, "requested", r"\mathit{requested}")
remembered = Name(Sort.MEMORY, "remembered", r"\mathit{remembered}")

INITIALLY = (
    claims[p].becomes(op.opening()),
    held[p].becomes(op.capabilities(op.opening())),
)
"""How each worker begins. Its view is the sum of what all workers hold, and its script and memory
are the program's. Everything else is empty."""


def callback(
    name: str,
    prose: str,
    parameters: tuple[Name, ...],
    guards: tuple[Term, ...],
    rights: Term,
    *,
    in_flight: Term = network[()],
    kept: Term = claims[p],
    still_held: Term = held[p],
    contract: tuple[Term, ...] = (),
    updates: tuple[Update, ...] = (),
) -> Rule:
    """A rule that runs a stage's code. It uses up the pointstamps `rights`.

    Whatever the code leaves behind must follow from those, so work never appears from nowhere.
    `in_flight`, `kept` and `still_held` are the messages, claims and capabilities that remain.
    """
    acquired = let(r"\mathit{acquired}", op.capabilities(op.without(requested, kept)))
    produced = let(r"\mathit{produced}", op.stamps(sent))
    return Rule(
        name,
        prose,
        parameters,
        (op.nobody(down[()]), op.negation(op.among(p, paused[()])), *guards),
        outcome=(sent, requested, remembered),
        contract=(
            *contract,
            op.sent_by(sent, p),
            op.looks_ahead(requested),
            every(y, acquired, some(x, rights, op.could_result_in(x, y))),
            every(y, produced, some(x, rights, op.precedes(x, y))),
        ),
        updates=(
            *updates,
            network[()].becomes(op.post(in_flight, sent)),
            claims[p].becomes(op.union(kept, requested)),
            held[p].becomes(op.plus(still_held, acquired)),
            unsent[p].becomes(op.minus(op.plus(op.plus(unsent[p], acquired), produced), rights)),
            memory[p].becomes(remembered),
        ),
    )


def claim_callback(
    name: str,
    prose: str,
    parameters: tuple[Name, ...],
    retired: Term,
    guards: tuple[Term, ...] = (),
    updates: tuple[Update, ...] = (),
) -> Rule:
    """A callback that retires some claims. Its rights are their capabilities."""
    retired = let(r"\mathit{retired}", retired)
    rights = let(r"\mathit{rights}", op.capabilities(retired))
    return callback(
        name,
        prose,
        parameters,
        (op.any_claim(retired), *guards),
        rights,
        kept=let(r"\mathit{kept}", op.without(claims[p], retired)),
        still_held=op.minus(held[p], rights),
        contract=(op.within(rights, held[p]),),
        updates=updates,
    )


# The rules

START = claim_callback(
    "start",
    "A vertex runs once before any record reaches it, with a capability for the earliest time. "
    "So it can ask for a notification that no record would prompt.",
    parameters=(p, v),
    retired=op.open_at(claims[p], v),
)

FEED = claim_callback(
    "feed",
    "An open input sends its next batch in its current epoch. It then claims the same epoch "
    "again, claims a later one, or closes by claiming nothing.",
    parameters=(p, v),
    retired=op.open_at(claims[p], v),
    guards=(op.unfinished(script[p], v),),
    updates=(script[p].becomes(op.rest(script[p], v)),),
)

_channel = let("c", op.channel(e, q, p))
_message = let("m", op.oldest(network[()], _channel))

RECEIVE = callback(
    "receive",
    "A worker hands the oldest message on a channel to the stage at its end. The message's "
    "pointstamp is the callback's right to send and to ask for notifications. An output stage "
    "runs no code, and only keeps the message.",
    parameters=(p, e, q),
    guards=(op.waiting(network[()], _channel),),
    rights=let(r"\mathit{rights}", op.stamps(_message)),
    in_flight=op.remove(network[()], _message),
    updates=(staged[p].becomes(op.post(staged[p], op.at_outputs(_message))),),
)

NOTIFY = claim_callback(
    "notify",
    "A worker delivers a requested notification once its view shows nothing that could result "
    "in a record at that time at the vertex, and the vertex awaits no earlier notification. "
    "Put another way, no input frontier of the vertex holds a time at or before the one asked for.",
    parameters=(p, v, t),
    retired=op.asked_at(claims[p], v, t),
    guards=(
        op.negation(op.any_claim(op.asked_before(claims[p], v, t))),
        every(y, op.at_inputs(v, t), every(x, view[p], op.negation(op.could_result_in(x, y)))),
    ),
)

FLUSH = Rule(
    "flush",
    "A worker applies its unsent changes to its own view and announces them to every other "
    "worker. Changes that cancelled in the meantime are never announced. An announcement travels "
    "whole, so nobody learns that work is gone without learning what it left behind.",
    parameters=(p,),
    guards=(op.nonzero(unsent[p]),),
    updates=(
        view[p].becomes(op.plus(view[p], unsent[p])),
        announced[p, r].becomes(
            op.append(announced[p, r], unsent[p]), for_each=r, where=op.differ(r, p)
        ),
        unsent[p].becomes(op.zero()),
    ),
)

LEARN = Rule(
    "learn",
    "A worker adds the oldest announcement from another worker to its view. It may hear that a "
    "message was received before it hears that it was sent, so a count can go negative.",
    parameters=(p, q),
    guards=(op.nonempty(announced[q, p]),),
    updates=(
        view[p].becomes(op.plus(view[p], op.head(announced[q, p]))),
        announced[q, p].becomes(op.tail(announced[q, p])),
    ),
)

RULES: dict[type[actions.Action], Rule] = {
    actions.Start: START,
    actions.Feed: FEED,
    actions.Receive: RECEIVE,
    actions.Notify: NOTIFY,
    actions.Flush: FLUSH,
    actions.Learn: LEARN,
}
"""The rule by which each kind of action is taken, in a run without checkpoints."""
