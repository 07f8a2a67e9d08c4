"""The symbols in which the laws and lemmas of propagation are stated."""

from pointstamp_proofs.logic import function, variables
from pointstamp_proofs.lower import operator_symbol
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language import frontiers
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Pointstamp

POINT = Sort.POINTSTAMP

A, B, C = variables("A B C", Sort.COUNTS)
x, y, z = variables("x y z", POINT)
(n,) = variables("n", Sort.NUMBER)

could_result_in = operator_symbol(op.could_result_in)
zero = operator_symbol(op.zero)
plus = operator_symbol(op.plus)
minus = operator_symbol(op.minus)
nonzero = operator_symbol(op.nonzero)
present = operator_symbol(frontiers.present)
on_input_ports = operator_symbol(frontiers.on_input_ports)
on_output_ports = operator_symbol(frontiers.on_output_ports)
least = operator_symbol(frontiers.least)
downstream = operator_symbol(frontiers.downstream)


@function([POINT], Sort.TRUTH, r"\mathrm{input}(#1)")
def is_at_input(point: Pointstamp) -> bool:
    """The pointstamp is at an input port."""
    return point.location.side == "in"


@function([POINT, POINT], Sort.TRUTH, r"#1 \sqsubseteq #2")
def no_later_at_port(one: Pointstamp, other: Pointstamp) -> bool:
    """The pointstamps are at one port, and the first one's time is at or before the second's."""
    return one.location == other.location and one.time <= other.time


@function([POINT, POINT], Sort.TRUTH, r"#1 \rightarrow #2", reads_plan=True)
def hops_to(order: CouldResultIn, start: Pointstamp, end: Pointstamp) -> bool:
    """One edge carries work at the first pointstamp to exactly the second, at an input port."""
    return end in frontiers.hops(order, start)


@function([POINT, POINT], Sort.NUMBER, r"\mathrm{edges}(#1, #2)", reads_plan=True)
def fewest_hops(order: CouldResultIn, start: Pointstamp, end: Pointstamp) -> int:
    """The fewest edges that carry the first pointstamp to the second's port in time, or else 0."""
    reached = {start}
    # A cycle only makes work later, so the shortest such path visits no port twice.
    for length in range(len(order.locations)):
        if any(point.location == end.location and point.time <= end.time for point in reached):
            return length
        reached = {arrival for point in reached for arrival in frontiers.hops(order, point)}
    return 0


@function([Sort.COUNTS, POINT], Sort.NUMBER, r"\mathrm{causes}(#1, #2)", reads_plan=True)
def causes_among(order: CouldResultIn, counts: op.Counts, effect: Pointstamp) -> int:
    """How many other pointstamps with a positive count could result in this one."""
    return sum(cause != effect and order.holds(cause, effect) for cause in counts)
