"""What holds in every reachable state.

Each invariant is a claim about any workers `p` and `q`, position `k` and pointstamp `x`. Where it
needs the successor of a number, that is another variable, `next_`: writing ``k + 1`` would send
the solver from each position to the next without end.
"""

from collections.abc import Callable
from dataclasses import dataclass

import z3

from pointstamp_proofs.ghosts import World
from pointstamp_proofs.justification import finite_support, justified_at
from pointstamp_proofs.logic import WORKERS, Formula, is_worker, new_point

p, q, k, next_ = z3.Ints("p q k next")
x = new_point("x")


@dataclass(frozen=True, eq=False)
class Invariant:
    name: str
    prose: str
    claim: Callable[[World], Formula]
    needs: tuple["Invariant", ...] = ()
    """The other invariants that it takes to preserve this one."""
    hints: Callable[[World, World], list[Formula]] = lambda before, after: []
    """The instances of `finite_support` that it takes."""

    def holds(self, world: World) -> Formula:
        """The claim, for all values of its variables."""
        return z3.ForAll([p, q, k, next_, x], self.claim(world))

    def holds_here(self, world: World) -> Formula:
        """The claim at every pointstamp, but only for the workers and position in question."""
        return z3.ForAll([x], self.claim(world))


def invariant(
    *needs: Invariant,
    hints: Callable[[World, World], list[Formula]] = lambda before, after: [],
) -> Callable[[Callable[[World], Formula]], Invariant]:
    def define(claim: Callable[[World], Formula]) -> Invariant:
        name = claim.__name__.replace("_", "-")
        return Invariant(name, " ".join((claim.__doc__ or "").split()), claim, needs, hints)

    return define


@invariant()
def queues_are_sound(world: World) -> Formula:
    """No queue of announcements has a negative length, and a worker's queue to itself is empty."""
    queue = world.queue(p, q)
    return z3.Implies(
        is_worker(p, q),
        z3.And(queue.first <= queue.end, z3.Implies(p == q, queue.first == queue.end)),
    )


@invariant()
def work_is_never_negative(world: World) -> Formula:
    """No pointstamp has a negative number of messages, or of one worker's capabilities."""
    return z3.And(world.in_flight().at(x) >= 0, z3.Implies(is_worker(p), world.held(p).at(x) >= 0))


@invariant(queues_are_sound)
def backlog_ends(world: World) -> Formula:
    """The ghost sum of a queue from its end on is zero."""
    return z3.Implies(
        z3.And(is_worker(p, q), k == world.queue(p, q).end), world.backlog(p, q, k).at(x) == 0
    )


@invariant(queues_are_sound, backlog_ends)
def backlog_adds_up(world: World) -> Formula:
    """The ghost sum of a queue from a position on is that announcement plus the sum after it."""
    queue = world.queue(p, q)
    return z3.Implies(
        z3.And(is_worker(p, q), queue.first <= k, k < queue.end, next_ == k + 1),
        world.backlog(p, q, k).at(x) == (queue.item(k) + world.backlog(p, q, next_)).at(x),
    )


@invariant()
def held_adds_up(world: World) -> Formula:
    """The ghost sum of capabilities starts at zero, and grows by what each worker holds."""
    total = world.held_below
    return z3.And(
        total(z3.IntVal(0)).at(x) == 0,
        z3.Implies(
            z3.And(is_worker(p), next_ == p + 1),
            total(next_).at(x) == (total(p) + world.held(p)).at(x),
        ),
    )


@invariant(queues_are_sound, backlog_ends)
def unheard_adds_up(world: World) -> Formula:
    """The ghost sum of the changes that a worker has not heard of starts at zero, and grows by
    each sender's queued and unsent changes."""
    total = world.unheard_below
    return z3.Implies(
        is_worker(q),
        z3.And(
            total(q, z3.IntVal(0)).at(x) == 0,
            z3.Implies(
                z3.And(is_worker(p), next_ == p + 1),
                total(q, next_).at(x) == (total(q, p) + world.unheard(p, q)).at(x),
            ),
        ),
    )


@invariant(queues_are_sound, backlog_ends, backlog_adds_up)
def counts_are_conserved(world: World) -> Formula:
    """A worker's view, plus all the changes that it has not heard of, is the true count of
    messages and capabilities."""
    truth = world.in_flight() + world.held_below(WORKERS)
    return z3.Implies(
        is_worker(q), (world.view(q) + world.unheard_below(q, WORKERS)).at(x) == truth.at(x)
    )


def _least_change(before: World, after: World) -> list[Formula]:
    counts = [c for w in (before, after) for c in (w.changes_from(p, q, k), w.held(p))]
    return [finite_support(x, *counts)]


@invariant(queues_are_sound, work_is_never_negative, backlog_ends, hints=_least_change)
def changes_are_justified(world: World) -> Formula:
    """A worker's changes from any position of a queue on, with its unsent ones, are justified by
    the capabilities that it holds."""
    queue = world.queue(p, q)
    return z3.Implies(
        z3.And(is_worker(p, q), queue.first <= k, k <= queue.end),
        justified_at(world.changes_from(p, q, k), world.held(p), x),
    )


INVARIANTS = (
    queues_are_sound,
    work_is_never_negative,
    backlog_ends,
    backlog_adds_up,
    held_adds_up,
    unheard_adds_up,
    counts_are_conserved,
    changes_are_justified,
)
