"""Fission: a ``@Parallel`` operator gets a copy on each worker."""

from dataclasses import replace

from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.order import tolerance
from pointstamp.river.program import Operator, Program
from pointstamp.river.topology import Topology, Unit


def replicate(program: Program) -> tuple[Program, list[Decision]]:
    topology = Topology(program)
    order_free = tolerance(topology).order_free
    replicated: set[str] = set()
    unordered: set[str] = set()
    decisions = []
    for unit in topology.units(program.arrangement.fused):
        names = tuple(each.name for each in unit.operators if each.annotations.parallel)
        if not names:
            continue
        obstacle = _obstacle(unit, topology, order_free)
        if not obstacle:
            replicated.update(names)
            unordered.update(order_free.intersection(unit.outputs) if unit.is_stateless else ())
        reason = obstacle or _manner(unit, topology, order_free)
        decisions.append(Decision("fission", names, not obstacle, reason))
    arrangement = replace(
        program.arrangement, replicated=frozenset(replicated), unordered=frozenset(unordered)
    )
    return replace(program, arrangement=arrangement), decisions


def _obstacle(unit: Unit, topology: Topology, order_free: set[str]) -> str:
    sharers = topology.sharers()
    for operator in unit.operators:
        if operator.name in topology.on_cycles:
            return f"{operator.name} is on a feedback cycle"
        for variable in operator.reads + operator.writes:
            if len(sharers.get(variable, ())) > 1:
                return f"the variable ${variable} is shared by {', '.join(sharers[variable])}"
    if others := [each.name for each in unit.operators if not each.annotations.parallel]:
        return f"it is fused with {', '.join(others)}, which is not @Parallel"
    for queue in (*unit.queues, *unit.outputs):
        if topology.program.primed.get(queue):
            return f"each copy would have the first items of the queue {queue}"
    if unit.is_stateless:
        return "" if len(unit.inputs) == 1 else "it has no state, but several input queues"
    stateful = next(each for each in unit.operators if each.writes or each.hears_ends)
    if stateful.annotations.keys is None:
        return f"{stateful.name} has state, and no @Keys by which to divide it"
    if len(unit.operators) > 1:
        return f"{stateful.name} has state, and its keys say nothing of what it is fused with"
    return _disorder(stateful, topology, order_free)


def _disorder(operator: Operator, topology: Topology, order_free: set[str]) -> str:
    """When all the copies answer at once, only a packing can give their items an order."""
    packings = topology.program.packings
    all_answer = operator.hears_ends or any(queue in packings for queue in operator.inputs)
    if not all_answer or order_free.issuperset(operator.inputs):
        return ""
    for queue in operator.outputs:
        if queue not in packings and queue not in order_free:
            return f"the order of the queue {queue} matters, and could not be restored"
    return ""


def _manner(unit: Unit, topology: Topology, order_free: set[str]) -> str:
    keys = unit.operators[0].annotations.keys
    if keys and not unit.is_stateless:
        return f"its state is divided by @Keys({', '.join(keys.fields)})"
    if unit.inputs[0] in topology.scattered:
        return "it has no state, and takes each block on the worker that read it"
    if order_free.issuperset(unit.outputs):
        return "it has no state, and what follows is @Commutative, so order is not restored"
    return "it has no state, and order is restored after it"
