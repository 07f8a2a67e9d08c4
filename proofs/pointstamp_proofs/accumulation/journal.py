"""A node's *journal* lists its announcements in the order in which its accumulator added them.

That order keeps each worker's own. The sums cut the journal into stretches, and every worker of
another node has learnt it up to some cut.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import z3

from pointstamp_proofs.accumulation.queues import LAWS, entry, stretch
from pointstamp_proofs.dataflow.laws.announcements import queue_length
from pointstamp_proofs.dataflow.vocabulary import j, k, op, p, q, x
from pointstamp_proofs.kernel import Fact, Ghost, Goal, Statement, Step, System, follows, invariants
from pointstamp_proofs.logic import Expression, Symbol, implies, variables
from pointstamp_proofs.lower import ARITHMETIC, count, declare_state, parameter, state_symbol
from pointstamp_spec import accumulation as rules
from pointstamp_spec import rules as progress
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import ACCUMULATION, Rulebook

WORKER, NUMBER, COUNTS, QUEUE = Sort.WORKER, Sort.NUMBER, Sort.COUNTS, Sort.ANNOUNCEMENTS

home, view, direct, inbound, pooled, crossing, passed = map(state_symbol, rules.VARIABLES)
ACTOR, SENDER, CHANGES = map(parameter, (progress.p, progress.q, rules.changes))
ORIGIN, DESTINATION = map(parameter, (rules.n, rules.m))
n, m = variables("n m", NUMBER)

told = declare_state("told", (WORKER,), QUEUE, "All that a worker has announced.")
learnt = declare_state(
    "learnt", (WORKER, WORKER), NUMBER, "How many of one worker's announcements another has learnt."
)
added = declare_state("added", (NUMBER,), NUMBER, "The length of a node's journal.")
announcer = declare_state(
    "announcer", (NUMBER, NUMBER), WORKER, "Whose announcement is at a place in a node's journal."
)
tally = declare_state(
    "tally",
    (NUMBER, NUMBER, WORKER),
    NUMBER,
    "How many announcements before a place in a node's journal are a worker's.",
)
subtotal = declare_state(
    "subtotal", (NUMBER, NUMBER), COUNTS, "The sum of a node's journal before a place."
)
sums = declare_state("sums", (NUMBER,), QUEUE, "All the sums that a node has sent.")
boundary = declare_state(
    "boundary", (NUMBER, NUMBER), NUMBER, "Where in a node's journal so many of its sums end."
)
forwarded = declare_state(
    "forwarded", (NUMBER, NUMBER), NUMBER, "How many of one node's sums another has passed on."
)
digested = declare_state(
    "digested", (NUMBER, WORKER), NUMBER, "How many of a node's sums a worker has learnt."
)


def taken(worker: Expression) -> Expression:
    """How many of a worker's announcements its accumulator has added."""
    return tally(home(worker), added(home(worker)), worker)


def reached(node: Expression, worker: Expression) -> Expression:
    """The place in a node's journal up to which a worker has learnt it."""
    return boundary(node, digested(node, worker))


def between(node: Expression, start: Expression, end: Expression) -> Expression:
    """The count at `x` in the sum of a stretch of a node's journal."""
    return count(subtotal(node, end), x) - count(subtotal(node, start), x)


def rest(queue: Expression, start: Expression) -> Expression:
    return stretch(queue, start, queue_length(queue))


# The ghosts

Cell = tuple[Expression | None, ...]
"""Indices, with None for any."""


def _ghost(
    symbol: Symbol, first: Expression, **by_rule: tuple[Cell, Callable[..., Expression]]
) -> Ghost:
    """Each rule that is named sets a cell, to a function of its indices."""

    def update(step: Step, *indices: Expression) -> Expression | None:
        if step.name not in by_rule:
            return None
        cell, value = by_rule[step.name]
        is_set = [index == at for index, at in zip(indices, cell, strict=True) if at is not None]
        return z3.If(z3.And(is_set), value(*indices), symbol(*indices))

    return Ghost(symbol, lambda *_: first, update)


def _one_more(symbol: Symbol) -> Callable[..., Expression]:
    return lambda *indices: symbol(*indices) + 1


def _learnt_by_digest(sender: Expression, worker: Expression) -> Expression:
    end = boundary(ORIGIN, digested(ORIGIN, worker) + 1)
    return z3.If(home(sender) == ORIGIN, tally(ORIGIN, end, sender), learnt(sender, worker))


_NODE = home(SENDER)
_END = added(_NODE)
_NONE = op.no_announcements()

_GHOSTS = (
    _ghost(told, _NONE, announce=((ACTOR,), lambda _: op.append(told(ACTOR), CHANGES))),
    _ghost(
        learnt,
        0,
        overhear=((SENDER, ACTOR), _one_more(learnt)),
        digest=((None, ACTOR), _learnt_by_digest),
    ),
    _ghost(added, 0, accumulate=((_NODE,), _one_more(added))),
    _ghost(announcer, 0, accumulate=((_NODE, _END), lambda *_: SENDER)),
    _ghost(
        tally,
        0,
        accumulate=(
            (_NODE, _END + 1, None),
            lambda node, _, worker: tally(node, _END, worker) + z3.If(worker == SENDER, 1, 0),
        ),
    ),
    _ghost(
        subtotal,
        op.zero(),
        accumulate=(
            (_NODE, _END + 1),
            lambda *_: op.plus(subtotal(_NODE, _END), entry(told(SENDER), taken(SENDER))),
        ),
    ),
    _ghost(sums, _NONE, dispatch=((ORIGIN,), lambda _: op.append(sums(ORIGIN), pooled(ORIGIN)))),
    _ghost(
        boundary, 0, dispatch=((ORIGIN, queue_length(sums(ORIGIN)) + 1), lambda *_: added(ORIGIN))
    ),
    _ghost(forwarded, 0, forward=((ORIGIN, DESTINATION), _one_more(forwarded))),
    _ghost(digested, 0, digest=((ORIGIN, ACTOR), _one_more(digested))),
)


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {QUEUE: _NONE, rules.pooled: op.zero()}
    return System(ACCUMULATION.under(rulebook), begins, _GHOSTS, ARITHMETIC)


# The invariants

_are_neighbours = z3.And(q != p, home(q) == home(p))
_sent = queue_length(sums(n))
_announcer = announcer(n, k)

LENGTH = Statement("journals-have-lengths", "No journal's length is negative.", added(n) >= 0)
INBOUND = Statement(
    "the-accumulator-is-owed-the-rest",
    "What an accumulator has yet to add of a worker's announcements is those not in its journal.",
    z3.And(taken(q) >= 0, taken(q) <= queue_length(told(q)), inbound(q) == rest(told(q), taken(q))),
    [[inbound(q)], [told(q)]],
)
TALLIES = Statement(
    "a-journal-has-only-what-was-announced",
    "A journal has no more of a worker's announcements than the worker has made.",
    implies(
        k >= 0, k <= added(n), z3.And(tally(n, k, q) >= 0, tally(n, k, q) <= queue_length(told(q)))
    ),
    [[tally(n, k, q)]],
)
ORDER = Statement(
    "a-journal-keeps-each-workers-order",
    "Each place in a node's journal has the next announcement of one of its workers, whole.",
    implies(
        k >= 0,
        k < added(n),
        z3.And(
            home(_announcer) == n,
            tally(n, k, _announcer) < queue_length(told(_announcer)),
            tally(n, k + 1, q) == tally(n, k, q) + z3.If(q == _announcer, 1, 0),
            between(n, k, k + 1) == count(entry(told(_announcer), tally(n, k, _announcer)), x),
        ),
    ),
)
CUTS = Statement(
    "sums-end-within-the-journal",
    "Each sum ends at a place in the journal.",
    implies(j >= 0, j <= _sent, z3.And(boundary(n, j) >= 0, boundary(n, j) <= added(n))),
    [[boundary(n, j)]],
)
POOLED = Statement(
    "the-held-sum-is-the-journals-end",
    "An accumulator holds the sum of its journal from the end of the last sum that it sent.",
    count(pooled(n), x) == between(n, boundary(n, _sent), added(n)),
    [[count(pooled(n), x)]],
)
SUMS = Statement(
    "a-sum-is-a-stretch-of-the-journal",
    "Each sum that was sent is that of the journal from the end of the one before it to its own.",
    implies(
        j >= 0,
        j < _sent,
        z3.And(
            boundary(n, j) <= boundary(n, j + 1),
            count(entry(sums(n), j), x) == between(n, boundary(n, j), boundary(n, j + 1)),
        ),
    ),
)
CROSSING = Statement(
    "sums-cross-in-order",
    "On the way to another node are the sums that it has not passed on. A node sends itself none.",
    z3.And(
        forwarded(n, m) >= 0,
        forwarded(n, m) <= _sent,
        implies(n == m, forwarded(n, m) == 0),
        crossing(n, m) == stretch(sums(n), forwarded(n, m), z3.If(n == m, 0, _sent)),
    ),
    [[crossing(n, m)], [forwarded(n, m)]],
)
PASSED = Statement(
    "sums-are-passed-on-in-order",
    "A worker has yet to learn the sums that its node has passed on, from the first that it lacks.",
    z3.And(
        digested(n, p) >= 0,
        digested(n, p) <= forwarded(n, home(p)),
        passed(n, p) == stretch(sums(n), digested(n, p), forwarded(n, home(p))),
    ),
    [[passed(n, p)], [digested(n, p)]],
)
LEARNT = Statement(
    "a-worker-has-learnt-the-oldest-announcements",
    "From a worker of its own node, a worker is owed the announcements that it has not learnt. Of "
    "any other's, it has learnt those in the journal up to the end of the last sum that it learnt.",
    z3.And(
        learnt(q, p) >= 0,
        learnt(q, p) <= queue_length(told(q)),
        direct(q, p) == z3.If(_are_neighbours, rest(told(q), learnt(q, p)), stretch(told(q), 0, 0)),
        implies(home(q) != home(p), learnt(q, p) == tally(home(q), reached(home(q), p), q)),
    ),
    [[direct(q, p)], [learnt(q, p)]],
)


class Known(NamedTuple):
    facts: Sequence[Fact]
    """For the solver to use wherever they match."""
    order: Fact
    sums: Fact


def invariants_of(system: System) -> Known:
    facts = [*LAWS]
    for statement, fixing in (
        (LENGTH, [n]),
        (INBOUND, []),
        (TALLIES, []),
        (CUTS, []),
        (POOLED, [n, x]),
        (CROSSING, []),
        (PASSED, []),
        (LEARNT, []),
    ):
        facts += invariants(system, Goal(statement, [*facts], fixing=fixing))
    order, stretches = invariants(
        system, Goal(ORDER, facts, fixing=[n, k, q, x]), Goal(SUMS, facts, fixing=[n, j, x])
    )
    return Known(facts, order, stretches)


def nothing_is_lost(known: Known) -> list[Fact]:
    node = home(q)
    queues = inbound(q), crossing(node, home(p)), passed(node, p)
    lacks_only_the_held = Statement(
        "only-the-held-sum-is-lacking",
        "With nothing on its way from a worker of another node, all its announcements are in that "
        "node's journal, and the part of the journal that has not been learnt adds up to the sum "
        "that the node holds.",
        implies(
            node != home(p),
            *(z3.Not(op.nonempty(queue)) for queue in queues),
            z3.And(
                taken(q) == queue_length(told(q)),
                between(node, reached(node, p), added(node)) == count(pooled(node), x),
            ),
        ),
    )
    return [follows(lacks_only_the_held, *known.facts)]
