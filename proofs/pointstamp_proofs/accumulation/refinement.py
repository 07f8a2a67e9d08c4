"""A state of accumulation stands for a state of `flush` and `learn`.

The views are the same. What one worker has `announced` to another is what that has not learnt,
wherever it is: in a queue of its own, or added into a sum.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import z3

from pointstamp_proofs.accumulation.journal import (
    ACTOR,
    CHANGES,
    ORIGIN,
    SENDER,
    Known,
    announcer,
    boundary,
    digested,
    home,
    learnt,
    n,
    reached,
    rest,
    subtotal,
    tally,
    told,
    view,
)
from pointstamp_proofs.dataflow.vocabulary import j, k, now, op, p, q, x
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import Expression, Formula, Symbol, implies
from pointstamp_proofs.lower import count
from pointstamp_spec.language.terms import Rule
from pointstamp_spec.rulebook import Rulebook


class Abstract(NamedTuple):
    """A state of `flush` and `learn`."""

    view: Callable[[Expression], Expression]
    learnt: Callable[[Expression, Expression], Expression]
    told: Callable[[Expression], Expression] = told

    def announced(self, sender: Expression, worker: Expression) -> Expression:
        owed = rest(self.told(sender), self.learnt(sender, worker))
        return z3.If(sender == worker, op.no_announcements(), owed)

    def equals(self, a_view: Expression, announced: Expression) -> Formula:
        """At the pointstamp `x`, and for the workers `q` and `p`."""
        return z3.And(count(self.view(p), x) == count(a_view, x), self.announced(q, p) == announced)

    def is_same(self, other: "Abstract") -> Formula:
        return self.equals(other.view(p), other.announced(q, p))


BEFORE = Abstract(view, learnt)
AFTER = Abstract(
    lambda worker: later(view(worker)),
    lambda sender, worker: later(learnt(sender, worker)),
    lambda sender: later(told(sender)),
)


def part_way(place: Expression) -> Abstract:
    """The worker that digests a sum has learnt its node's journal up to a place."""
    so_far = op.minus(subtotal(ORIGIN, place), subtotal(ORIGIN, reached(ORIGIN, ACTOR)))
    return Abstract(
        lambda worker: z3.If(worker == ACTOR, op.plus(view(ACTOR), so_far), view(worker)),
        lambda sender, worker: z3.If(
            z3.And(worker == ACTOR, home(sender) == ORIGIN),
            tally(ORIGIN, place, sender),
            learnt(sender, worker),
        ),
    )


def leads(
    system: System, rule: Rule, start: Abstract, end: Abstract, sender: Expression = SENDER
) -> Formula:
    """The rule's guards hold in one state, and its updates give the other."""
    step = system.step_of(rule)
    first, second = (z3.Var(place, z3.IntSort()) for place in range(2))
    values: Mapping[Symbol, Expression] = {
        now.view: start.view(first),
        now.announced: start.announced(first, second),
        now.unsent: z3.If(first == ACTOR, CHANGES, now.unsent(first)),
    }

    def at_start(expression: Expression) -> Expression:
        named = z3.substitute(expression, (SENDER, sender))
        return z3.substitute_funs(named, *((s.declaration, v) for s, v in values.items()))

    results = (at_start(step.after(each)) for each in (now.view(p), now.announced(q, p)))
    return z3.And(*map(at_start, step.guards), end.equals(*results))


def refines(system: System, rulebook: Rulebook, known: Known) -> list[Fact]:
    flush, learn = rulebook["flush"], rulebook["learn"]
    start, end = reached(ORIGIN, ACTOR), boundary(ORIGIN, digested(ORIGIN, ACTOR) + 1)
    this_sum = known.sums.where({n: ORIGIN, j: digested(ORIGIN, ACTOR), x: x})
    this_place = known.order.where({n: ORIGIN, k: k, x: x})

    def holds(rules: str, name: str, prose: str, formula: Formula, *hints: Fact) -> Fact:
        goal = Goal(Statement(name, prose, formula), [*known.facts, *hints])
        return on_each_step(system, goal, rules.split())

    return [
        holds(
            "announce",
            "announce-is-flush",
            "To announce is to flush, with those changes unsent.",
            leads(system, flush, BEFORE, AFTER),
        ),
        holds(
            "overhear",
            "overhear-is-learn",
            "To overhear is to learn.",
            leads(system, learn, BEFORE, AFTER),
        ),
        holds(
            "accumulate dispatch forward",
            "summing-and-sending-are-no-steps",
            "Adding to a sum, sending it and passing it on change no view, and nothing that any "
            "worker has yet to learn.",
            BEFORE.is_same(AFTER),
        ),
        holds(
            "digest",
            "digest-spans-a-stretch",
            "To digest a sum is to go from one place in its node's journal to the same or a later "
            "one.",
            z3.And(start <= end, BEFORE.is_same(part_way(start)), AFTER.is_same(part_way(end))),
            this_sum,
        ),
        holds(
            "digest",
            "each-place-is-one-learn",
            "To go from each place of that stretch to the next is to learn from whoever made the "
            "announcement there.",
            implies(
                k >= start,
                k < end,
                leads(system, learn, part_way(k), part_way(k + 1), announcer(ORIGIN, k)),
            ),
            this_place.where({q: q}),
            this_place.where({q: announcer(ORIGIN, k)}),
        ),
    ]
