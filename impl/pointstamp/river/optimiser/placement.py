"""Placement: operators with the same ``@Group`` run on one worker."""

from dataclasses import replace

from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.program import Program
from pointstamp.river.topology import Topology, Unit


def place(program: Program) -> tuple[Program, list[Decision]]:
    groups: dict[str, list[str]] = {}
    refusals = []
    for unit in Topology(program).units(program.arrangement.fused):
        asking = {o.name: o.annotations.group for o in unit.operators if o.annotations.group}
        labels = sorted(set(asking.values()))
        if not labels:
            continue
        if obstacle := _obstacle(unit, labels, program):
            refusals.append(Decision("placement", tuple(asking), False, obstacle))
        else:
            groups.setdefault(labels[0], []).extend(asking)
    applied = [
        Decision("placement", tuple(names), True, f"@Group({label}) puts them on one worker")
        for label, names in groups.items()
    ]
    arrangement = replace(program.arrangement, placed=tuple(map(tuple, groups.values())))
    return replace(program, arrangement=arrangement), applied + refusals


def _obstacle(unit: Unit, labels: list[str], program: Program) -> str:
    if len(labels) > 1:
        return f"they must be one vertex, but are in @Group({labels[0]}) and @Group({labels[1]})"
    if unit.names[0] in program.arrangement.replicated:
        return "fission has put a copy on each worker"
    return ""
