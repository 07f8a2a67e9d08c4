"""Ghost variables: sums that the invariants need, and that no rule reads.

A solver cannot add up any number of terms, so each sum is kept as a table of partial sums, which
a step adjusts pointwise. A mistake here cannot prove a false theorem: the invariants check each
table against its definition, and the safety theorems' claims mention none of them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import z3

from pointstamp_proofs.logic import WORKERS, Expression, Integer
from pointstamp_proofs.lower import State, Step, any_state, empty_state, lower_updates
from pointstamp_proofs.values import ZERO, Counts, Queue, Value, choose, unknown
from pointstamp_spec import rules as spec
from pointstamp_spec.language.terms import Sort, Update, Variable


@dataclass(frozen=True)
class World:
    """A state of the rules, with its ghosts."""

    state: State
    backlog: Callable[[Integer, Integer, Integer], Counts]
    """By sender, receiver and position: the sum of their queue from that position on."""
    held_below: Callable[[Integer], Counts]
    """By bound: the sum of what the workers below that bound hold."""
    unheard_below: Callable[[Integer, Integer], Counts]
    """By receiver and bound: the sum of `unheard` over the senders below that bound."""

    def held(self, worker: Integer) -> Counts:
        held: Counts = self.state(spec.held, worker)
        return held

    def view(self, worker: Integer) -> Counts:
        view: Counts = self.state(spec.view, worker)
        return view

    def queue(self, sender: Integer, receiver: Integer) -> Queue:
        queue: Queue = self.state(spec.announced, sender, receiver)
        return queue

    def in_flight(self) -> Counts:
        stamps: Counts = self.state(spec.network).stamps
        return stamps

    def changes_from(self, sender: Integer, receiver: Integer, position: Integer) -> Counts:
        """The sender's changes from a position in its queue on, the unsent ones included."""
        unsent: Counts = self.state(spec.unsent, sender)
        return self.backlog(sender, receiver, position) + unsent

    def unheard(self, sender: Integer, receiver: Integer) -> Counts:
        """All of the sender's changes that are not in the receiver's view."""
        return self.changes_from(sender, receiver, self.queue(sender, receiver).first)


ANY_WORLD = World(
    any_state,
    backlog=partial(unknown, "ghost.backlog", Sort.COUNTS),
    held_below=partial(unknown, "ghost.held_below", Sort.COUNTS),
    unheard_below=partial(unknown, "ghost.unheard_below", Sort.COUNTS),
)


def initial_world(initially: Iterable[Update]) -> World:
    """The world in which runs begin, given that `held_below` meets its definition."""
    for_all_workers = [replace(update, for_each=(spec.p,)) for update in initially]
    assigned = lower_updates(for_all_workers, empty_state, {})

    def state(variable: Variable, *indices: Expression) -> Value:
        if variable is spec.view:
            return ANY_WORLD.held_below(WORKERS)
        return assigned(variable, *indices)

    return World(
        state,
        backlog=lambda sender, receiver, position: ZERO,
        held_below=ANY_WORLD.held_below,
        unheard_below=lambda receiver, bound: ZERO,
    )


def world_after(before: World, step: Step) -> World:
    """Adjust the ghosts by how the state changed, whichever rule changed it."""

    def backlog(sender: Integer, receiver: Integer, position: Integer) -> Counts:
        old, new = before.queue(sender, receiver), after.queue(sender, receiver)
        appended = choose(new.end > old.end, new.item(old.end), ZERO)
        longer = before.backlog(sender, receiver, position) + appended
        result: Counts = choose(position < new.end, longer, ZERO)
        return result

    def held_below(bound: Integer) -> Counts:
        return before.held_below(bound) + _sum_below(
            bound, step.workers, lambda worker: after.held(worker) - before.held(worker)
        )

    def unheard_below(receiver: Integer, bound: Integer) -> Counts:
        return before.unheard_below(receiver, bound) + _sum_below(
            bound,
            step.workers,
            lambda sender: after.unheard(sender, receiver) - before.unheard(sender, receiver),
        )

    after = World(step.after, backlog, held_below, unheard_below)
    return after


def _sum_below(
    bound: Integer, workers: Sequence[Integer], term: Callable[[Integer], Counts]
) -> Counts:
    """The sum of `term` over those of the workers that are below the bound, each taken once."""
    total = ZERO
    for index, worker in enumerate(workers):
        counted = z3.And(worker < bound, *(worker != earlier for earlier in workers[:index]))
        total += choose(counted, term(worker), ZERO)
    return total
