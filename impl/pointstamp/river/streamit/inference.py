"""Inferring annotations, from a rough estimate of where the time goes.

A costly filter without state is ``@Parallel``. The other operators are cut into stages of about
equal cost, and each stage is a ``@Group``. Neighbours in a stage share a ``@Fuse``. Since operators
are in the order of the graph, no path leaves such a run and comes back.
"""

from collections.abc import Sequence
from dataclasses import replace

from pointstamp.river.program import Annotations, Operator
from pointstamp.river.streamit.filters import Method
from pointstamp.river.streamit.graph import Actor
from pointstamp.river.streamit.tapes import Rates

# Costs are in nanoseconds, and only their orders of magnitude matter.
_STEP_COSTS = {Method.ONE_BY_ONE: 500.0, Method.LANES: 2.0, Method.MATRIX: 0.1}
_ITEM_COST = 2.0
_PARALLEL_COST = 100.0
"""For each item that a filter pops or pushes: enough to pay for sending it to another worker."""
_STAGE_COST = 50.0
"""For each item of input."""
_MOST_STAGES = 4


def firing_cost(actor: Actor, is_in_loop: bool = False) -> float:
    moving = _ITEM_COST * (sum(actor.pops) + sum(actor.pushes))
    steps = actor.filter.steps if actor.filter else 1
    if is_in_loop:
        return moving + steps * _STEP_COSTS[Method.ONE_BY_ONE]
    return moving + steps * _STEP_COSTS[actor.filter.method] if actor.filter else moving


def matrix_cost(rates: Rates) -> float:
    products = rates.peek * rates.push
    return _ITEM_COST * (rates.pop + rates.push) + products * _STEP_COSTS[Method.MATRIX]


def is_parallel(stated: Annotations, rates: Rates, cost: float) -> bool:
    """For a filter without state, one firing of which has this cost."""
    is_costly = cost >= _PARALLEL_COST * (rates.pop + rates.push)
    return stated.parallel or (is_costly and not stated.fuse and not stated.group)


def arrange(operators: Sequence[Operator], costs: Sequence[float]) -> list[Operator]:
    """`costs` are for an item of input. What a program states is left as it is."""
    pairs = list(zip(operators, costs, strict=True))
    total = sum(cost for operator, cost in pairs if not operator.annotations.parallel)
    stages = max(1, min(_MOST_STAGES, int(total / _STAGE_COST)))
    arranged: list[Operator] = []
    spent, runs = 0.0, 0
    last_group = None
    for operator, cost in pairs:
        stated = operator.annotations
        if stated.parallel or stated.fuse:
            arranged.append(operator)
            last_group = None
            continue
        stage = min(stages - 1, int(stages * (spent + cost / 2) / (total or 1)))
        spent += cost
        group = stated.group or f"stage {stage + 1}"  # No name in a program has a space.
        runs += group != last_group
        last_group = group
        inferred = replace(stated, fuse=f"run {runs}", group=group)
        arranged.append(replace(operator, annotations=inferred))
    return arranged
