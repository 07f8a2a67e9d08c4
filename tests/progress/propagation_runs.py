"""Runs of the rules of propagation, on any plan, and mistakes that the rules could make."""

from dataclasses import replace

from hypothesis import strategies as st

from pointstamp_model.machine import Firing, Machine
from pointstamp_spec.bag import Bag
from pointstamp_spec.language import frontiers
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.propagation import APPLY, PROPAGATE, changes, frontier, reasons, worklist, x
from pointstamp_spec.rulebook import PROPAGATION
from tests.spec.plans import pointstamps


def machine_of(plan, rule_set=PROPAGATION):
    """Its domains are empty, so the caller supplies each firing."""
    return Machine(rule_set, {Sort.POINTSTAMP: (), Sort.COUNTS: ()}, plan)


def batches(plan):
    """Lists of changes. They keep to a few pointstamps, so that counts often return to zero."""

    def at(points):
        change = st.tuples(st.sampled_from(points), st.sampled_from([1, -1, 1, -1, 2, -2]))
        return st.lists(st.lists(change, min_size=1, max_size=4), min_size=4, max_size=8)

    return st.lists(pointstamps(plan), min_size=2, max_size=6, unique=True).flatmap(at)


def applying(batch):
    return Firing("apply", (Bag(batch),))


def propagations(machine, state):
    """The enabled firings of `propagate`."""
    points = sorted((point for point, _ in state.read(worklist).items()), key=str)
    firings = [Firing("propagate", (point,)) for point in points]
    return [firing for firing in firings if machine.allows(state, firing)]


def frontier_at(state, port):
    return {time for location, time in state.read(frontier) if location == port}


def assigning(rule, variable, value):
    others = [update for update in rule.updates if update.target.variable is not variable]
    return replace(rule, updates=(*others, variable[()].becomes(value)))


_taken = frontiers.only_at(worklist[()], x)
_least = frontiers.least(op.plus(reasons[()], _taken))
_whole = op.plus(
    frontiers.on_input_ports(changes), frontiers.downstream(frontiers.on_output_ports(changes))
)

MISTAKES = {
    "counts travel, not signs": assigning(APPLY, worklist, op.plus(worklist[()], _whole)),
    "nothing goes downstream": assigning(PROPAGATE, worklist, op.minus(worklist[()], _taken)),
    "a withdrawal stays put": assigning(
        PROPAGATE,
        worklist,
        op.plus(
            op.minus(worklist[()], _taken),
            frontiers.downstream(frontiers.present(op.minus(_least, frontier[()]))),
        ),
    ),
    "a frontier keeps later times": assigning(
        PROPAGATE, frontier, frontiers.present(op.plus(reasons[()], _taken))
    ),
}
