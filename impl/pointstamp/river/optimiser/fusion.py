"""Fusion: operators with the same ``@Fuse`` run as one vertex, and pass items by a call."""

from dataclasses import replace

from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.program import Program
from pointstamp.river.topology import Topology


def fuse(program: Program) -> tuple[Program, list[Decision]]:
    topology = Topology(program)
    requests: dict[str, list[str]] = {}
    for operator in program.operators:
        if operator.annotations.fuse is not None:
            requests.setdefault(operator.annotations.fuse, []).append(operator.name)
    fused: list[tuple[str, ...]] = []
    decisions = []
    for label, members in requests.items():
        if len(members) > 1:
            names = tuple(members)
            obstacle = _obstacle(topology, fused, names)
            fused += [] if obstacle else [names]
            reason = obstacle or f"@Fuse({label}) makes them one vertex"
            decisions.append(Decision("fusion", names, not obstacle, reason))
    return replace(program, arrangement=replace(program.arrangement, fused=tuple(fused))), decisions


def _obstacle(topology: Topology, fused: list[tuple[str, ...]], names: tuple[str, ...]) -> str:
    wanted = set(names)
    bound = {n for unit in topology.units(fused) if wanted & set(unit.names) for n in unit.names}
    merged = next(unit for unit in topology.units([*fused, names]) if names[0] in unit.names)
    if between := [name for name in merged.names if name not in bound]:
        return f"items leave them and come back through {', '.join(between)}, which is not fused"
    groups = sorted({o.annotations.group for o in merged.operators if o.annotations.group})
    if len(groups) > 1:
        return f"one vertex cannot be in both @Group({groups[0]}) and @Group({groups[1]})"
    return ""
