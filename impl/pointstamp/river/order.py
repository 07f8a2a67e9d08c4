"""Where in a program the order of items matters."""

from typing import NamedTuple

from pointstamp.river.topology import Topology


class Tolerance(NamedTuple):
    harmless: set[str]
    """The queues whose order cannot change the bag of any output's records."""
    order_free: set[str]
    """Those of them that lead only to commutative operators, so that nothing wants an order."""


def tolerance(topology: Topology) -> Tolerance:
    """A commutative operator may pass disorder on, so nothing after it may mind either."""
    sharers = topology.sharers()
    harmless = {output.queue for output in topology.program.outputs}
    order_free: set[str] = set()
    for unit in reversed(topology.units()):
        for operator in reversed(unit.operators):
            if any(len(sharers.get(name, ())) > 1 for name in operator.reads + operator.writes):
                continue
            commutes = operator.annotations.commutative
            passes_on = not operator.writes and not operator.hears_ends
            if (commutes or passes_on) and harmless.issuperset(operator.outputs):
                harmless.update(operator.inputs)
                if commutes or order_free.issuperset(operator.outputs):
                    order_free.update(operator.inputs)
    return Tolerance(harmless, order_free)


def racing_queues(topology: Topology) -> set[str]:
    """Those whose items may depend on the order of firing, for all that the annotations say."""
    harmless = tolerance(topology).harmless
    sharing = {name for users in topology.sharers().values() if len(users) > 1 for name in users}
    racers = [
        operator
        for operator in topology.program.operators
        if operator.name in sharing
        or (len(operator.inputs) > 1 and not harmless.issuperset(operator.inputs))
    ]
    return topology.downstream([queue for operator in racers for queue in operator.outputs])
