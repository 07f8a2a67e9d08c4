"""Once the work list is empty, each frontier is the declarative one.

Every step keeps the books balanced: the reasons and the work list together are what the view and
the frontiers upstream call for. So with an empty work list, the frontiers solve an equation. It has
one solution. Going back from a reason must end at the view, since each step back is to a cause and
there are finitely many. Going forward from the view, each edge of a path keeps a frontier ahead.
"""

import z3

from pointstamp_proofs import order
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    Theorem,
    by_induction,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import Expression, Formula, every, implies, some
from pointstamp_proofs.lower import count, parameter, state_symbol
from pointstamp_proofs.propagation import counting, edges
from pointstamp_proofs.propagation.vocabulary import (
    POINT,
    A,
    causes_among,
    could_result_in,
    downstream,
    fewest_hops,
    hops_to,
    is_at_input,
    least,
    n,
    no_later_at_port,
    nonzero,
    on_input_ports,
    on_output_ports,
    present,
    x,
    y,
    zero,
)
from pointstamp_proofs.propagation.world import WORLD
from pointstamp_spec import propagation
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import PROPAGATION, Rulebook

counted = state_symbol(propagation.counted)()
reasons = state_symbol(propagation.reasons)()
frontier = state_symbol(propagation.frontier)()
worklist = state_symbol(propagation.worklist)()

drained = z3.Not(nonzero(worklist))


def possible(point: Expression) -> Formula:
    """Something in the view could result in the pointstamp."""
    return some(POINT, lambda u: z3.And(count(counted, u) > 0, could_result_in(u, point)))


def covered(counts: Expression, point: Expression) -> Formula:
    """The counts hold a time at or before the pointstamp's, at its port."""
    return some(POINT, lambda u: z3.And(count(counts, u) > 0, no_later_at_port(u, point)))


def sends(point: Expression) -> Formula:
    """The pointstamp is a reason at the next ports downstream."""
    capability = z3.And(count(counted, point) > 0, z3.Not(is_at_input(point)))
    return z3.Or(capability, count(frontier, point) > 0)


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = System(PROPAGATION.under(rulebook), begins={Sort.COUNTS: zero()})
    is_least, balanced = _invariants(system)
    equation = _equation(is_least, balanced)
    sound = _soundness(is_least, equation)
    complete = _completeness(is_least, equation)
    earliest = every(POINT, lambda v: implies(no_later_at_port(v, y), possible(v), v == y))
    exact = follows(
        Statement(
            "drained-frontiers-are-declarative",
            "With the work list empty, an input port's frontier holds exactly the least times "
            "that something in the view could result in there.",
            implies(
                drained,
                count(frontier, y) == z3.If(z3.And(is_at_input(y), possible(y), earliest), 1, 0),
            ),
        ),
        is_least,
        sound,
        complete,
        counting.LEAST,
        *edges.AT_A_PORT,
    )
    prose = (
        "Incremental propagation, once its work list is empty, gives the declarative frontier. "
        "This holds on any graph, after any number of changes of either sign, however they "
        "interleave with propagation."
    )
    return [
        Theorem("propagation-gives-the-frontier", prose, [exact, *_view_is_kept(system)], WORLD)
    ]


def _view_is_kept(system: System) -> list[Fact]:
    before, change = count(counted, y), count(parameter(propagation.changes), y)
    adds = Statement(
        "apply-adds-to-the-view",
        "The view is the sum of all changes.",
        later(before) == before + change,
    )
    leaves = Statement(
        "propagate-leaves-the-view", "Propagation does not change it.", later(before) == before
    )
    return [
        on_each_step(system, Goal(adds, counting.POINTWISE), ["apply"]),
        on_each_step(system, Goal(leaves, counting.POINTWISE), ["propagate"]),
    ]


def _invariants(system: System) -> list[Fact]:
    is_least = Statement(
        "a-frontier-is-the-least-reasons",
        "A port's frontier is the least times that have a reason there.",
        count(frontier, y) == count(least(reasons), y),
    )
    balanced = Statement(
        "reasons-are-accounted-for",
        "A pointstamp's reasons, with those still on the work list, are its own presence in the "
        "view, and what arrives from capabilities and from frontiers one edge upstream.",
        count(reasons, y) + count(worklist, y)
        == count(on_input_ports(present(counted)), y)
        + count(downstream(on_output_ports(present(counted))), y)
        + count(downstream(frontier), y),
    )
    return invariants(
        system,
        Goal(is_least, [*counting.POINTWISE, counting.LEAST], fixing=[y]),
        Goal(balanced, [*counting.POINTWISE, counting.LINEAR], fixing=[y]),
    )


def _equation(is_least: Fact, balanced: Fact) -> Fact:
    return follows(
        Statement(
            "drained-reasons-are-local",
            "With the work list empty, a pointstamp has a reason exactly if the view holds it at "
            "an input port, or a capability or a frontier one edge upstream leads to it.",
            implies(
                drained,
                (count(reasons, y) > 0)
                == z3.Or(
                    z3.And(is_at_input(y), count(counted, y) > 0),
                    some(POINT, lambda u: z3.And(sends(u), hops_to(u, y))),
                ),
            ),
        ),
        is_least,
        balanced.fixing(y),
        *counting.POINTWISE,
        counting.LEAST,
        counting.EMPTY,
        counting.NOTHING_CANCELS,
    )


def _soundness(is_least: Fact, equation: Fact) -> Fact:
    has_reason = (drained, count(reasons, y) > 0)
    rooted = z3.And(is_at_input(y), possible(y))
    by_causes = by_induction(
        Statement(
            "reasons-with-few-causes-are-real",
            "A reason goes back to the view if fewer than n other reasons could result in it.",
            implies(*has_reason, causes_among(reasons, y) < n, rooted),
        ),
        n,
        is_least,
        equation.fixing(y),
        counting.LEAST,
        counting.FINITE.where({A: reasons, y: y}),
        edges.HOP_ADVANCES,
        order.TRANSITIVE,
        *edges.AT_A_PORT,
    )
    return follows(
        Statement(
            "reasons-are-real",
            "With the work list empty, something in the view could result in each pointstamp "
            "that has a reason. So no loop keeps a time alive by itself.",
            implies(*has_reason, rooted),
        ),
        by_causes.where({y: y, n: causes_among(reasons, y) + 1}),
    )


def _completeness(is_least: Fact, equation: Fact) -> Fact:
    by_causes = by_induction(
        Statement(
            "least-covers-times-with-few-causes",
            "A time with a positive count and fewer than n causes is at or after a least one.",
            implies(count(A, y) > 0, causes_among(A, y) < n, covered(least(A), y)),
        ),
        n,
        counting.LEAST.fixing(A, y),
        counting.FINITE.fixing(A, y),
        *edges.AT_A_PORT,
        fixing=[A],
    )
    covers = follows(
        Statement(
            "a-frontier-covers-its-reasons",
            "A time that has a reason is at or after one in the port's frontier.",
            implies(count(reasons, y) > 0, covered(frontier, y)),
        ),
        by_causes.where({A: reasons, y: y, n: causes_among(reasons, y) + 1}),
        is_least,
    )
    one_edge = follows(
        Statement(
            "a-frontier-covers-what-is-sent",
            "With the work list empty, what a capability or a frontier sends along an edge is at "
            "or after a time in the frontier at its end.",
            implies(drained, sends(x), hops_to(x, y), covered(frontier, y)),
            [[hops_to(x, y)]],
        ),
        equation.fixing(y),
        covers.fixing(y),
    )
    kept = follows(
        Statement(
            "an-edge-keeps-cover",
            "With the work list empty, work at or after a frontier is so at the next port too.",
            implies(drained, covered(frontier, x), hops_to(x, y), covered(frontier, y)),
            [[hops_to(x, y)]],
        ),
        one_edge,
        edges.HOP_IS_MONOTONE.fixing(x, y),
        *edges.AT_A_PORT,
    )
    reaches = (drained, is_at_input(y), could_result_in(x, y))
    by_length = by_induction(
        Statement(
            "a-short-path-keeps-cover",
            "The same holds along a path of fewer than n edges.",
            implies(*reaches, covered(frontier, x), fewest_hops(x, y) < n, covered(frontier, y)),
        ),
        n,
        kept,
        edges.FIRST_HOP.fixing(x, y),
        *edges.AT_A_PORT,
        fixing=[y],
    )
    any_path = follows(
        Statement(
            "a-path-keeps-cover",
            "The same holds along any path.",
            implies(*reaches, covered(frontier, x), covered(frontier, y)),
        ),
        by_length.where({x: x, y: y, n: fewest_hops(x, y) + 1}),
    )
    return follows(
        Statement(
            "frontiers-miss-nothing",
            "With the work list empty, whatever the view could result in at an input port is at "
            "or after a time in that port's frontier.",
            implies(*reaches, count(counted, x) > 0, covered(frontier, y)),
        ),
        equation.where({y: x}),
        covers.where({y: x}),
        one_edge.fixing(x),
        any_path.fixing(y),
        edges.FIRST_HOP.fixing(x, y),
        *edges.AT_A_PORT,
    )
