"""Fusion: operators with the same ``@Fuse`` run as one vertex, and pass items by a call."""

from collections.abc import Iterable
from dataclasses import replace

from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.program import Program
from pointstamp.river.topology import Topology, Unit


def fuse(program: Program) -> tuple[Program, list[Decision]]:
    topology = Topology(program)
    requests: dict[str, list[str]] = {}
    for operator in program.operators:
        if operator.annotations.fuse is not None:
            requests.setdefault(operator.annotations.fuse, []).append(operator.name)
    wanted = {label: tuple(names) for label, names in requests.items() if len(names) > 1}
    # Most requests are safe even if all are granted, and need not be tried one by one.
    apart, together = _by_operator(topology, ()), _by_operator(topology, wanted.values())
    fused: list[tuple[str, ...]] = []
    decisions = []
    for label, names in wanted.items():
        obstacle = _obstacle(names, apart, together)
        if obstacle:
            before, after = _by_operator(topology, fused), _by_operator(topology, [*fused, names])
            obstacle = _obstacle(names, before, after)
        if not obstacle:
            fused.append(names)
        reason = obstacle or f"@Fuse({label}) makes them one vertex"
        decisions.append(Decision("fusion", names, not obstacle, reason))
    return replace(program, arrangement=replace(program.arrangement, fused=tuple(fused))), decisions


def _by_operator(topology: Topology, fused: Iterable[tuple[str, ...]]) -> dict[str, Unit]:
    return {name: unit for unit in topology.units(fused) for name in unit.names}


def _obstacle(names: tuple[str, ...], before: dict[str, Unit], after: dict[str, Unit]) -> str:
    bound = {member for name in names for member in before[name].names}
    merged = after[names[0]]
    if between := [name for name in merged.names if name not in bound]:
        return f"items leave them and come back through {', '.join(between)}, which is not fused"
    groups = sorted({o.annotations.group for o in merged.operators if o.annotations.group})
    if len(groups) > 1:
        return f"one vertex cannot be in both @Group({groups[0]}) and @Group({groups[1]})"
    return ""
