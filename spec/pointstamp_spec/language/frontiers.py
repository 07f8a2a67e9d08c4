"""The operators that the rules of propagation add: on least times, and on the ports downstream."""

from collections.abc import Iterator

from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Port
from pointstamp_spec.language.operators import COUNTS, POINTSTAMP, TRUTH, Counts, operator
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.summary import Summary

# Parts of counts


@operator([COUNTS], COUNTS, r"\mathrm{present}(#1)")
def present(counts: Counts) -> Counts:
    """One at each pointstamp whose count is positive."""
    return Bag.of(counts)


@operator([COUNTS, POINTSTAMP], COUNTS, r"\mathrm{only}(#1, #2)")
def only_at(counts: Counts, point: Pointstamp) -> Counts:
    """The count at this pointstamp, and zero at every other."""
    return Bag([(point, counts[point])])


@operator([COUNTS], COUNTS, r"\mathrm{in}(#1)")
def on_input_ports(counts: Counts) -> Counts:
    """The counts at input ports."""
    return Bag((point, count) for point, count in counts.items() if point.location.side == "in")


@operator([COUNTS], COUNTS, r"\mathrm{out}(#1)")
def on_output_ports(counts: Counts) -> Counts:
    """The counts at output ports."""
    return Bag((point, count) for point, count in counts.items() if point.location.side == "out")


# Orders on times


@operator([COUNTS], COUNTS, r"\min(#1)")
def least(counts: Counts) -> Counts:
    """One at each pointstamp with a positive count, unless its port has one at an earlier time."""
    return Bag.of(
        point
        for point in counts
        if not any(other.location == point.location and other.time < point.time for other in counts)
    )


@operator([COUNTS, POINTSTAMP], TRUTH, r"\mathrm{first}(#1, #2)")
def sorts_first(counts: Counts, point: Pointstamp) -> bool:
    """Every count is zero whose time sorts before this pointstamp's, by epoch and then counters."""
    return all(tuple(point.time) <= tuple(other.time) for other, _ in counts.items())


# The graph


@operator([COUNTS], COUNTS, r"\mathrm{next}(#1)", reads_plan=True)
def downstream(order: CouldResultIn, counts: Counts) -> Counts:
    """Each count, carried along each edge that leaves its port, or its stage for an input port.

    Counts that arrive at the same pointstamp are added.
    """
    return Bag(
        (arrival, count) for point, count in counts.items() for arrival in hops(order, point)
    )


def hops(order: CouldResultIn, point: Pointstamp) -> Iterator[Pointstamp]:
    """Where and when work at a pointstamp next reaches an input port, once for each edge."""
    location, time = point
    for source in order.outputs(location.stage) if location.side == "in" else [location]:
        for edge in order.plan.edges_from(Port(source.stage, source.port)):
            arrival = Summary(len(time.counters)).through(edge.crossings).apply(time)
            yield Pointstamp(Location(edge.target.node, "in", edge.target.number), arrival)
