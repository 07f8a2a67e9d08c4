"""Placement: operators with the same ``@Group`` run on one worker.

If the front end has estimated the costs, they decide which worker each of the others is on.
A vertex is named after its place, so these decisions are part of the checkpoint format.
"""

from dataclasses import replace
from math import fsum

from pointstamp.river.optimiser.balancing import Workload, balance
from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.program import Estimates, Program
from pointstamp.river.queues import KEY_GROUPS
from pointstamp.river.topology import Topology, Unit

_MOST_BALANCED = 200
"""The search is quadratic. More vertices than this are spread evenly, which suits so many."""


def place(program: Program) -> tuple[Program, list[Decision]]:
    groups: dict[str, list[str]] = {}
    refusals = []
    units = Topology(program).units(program.arrangement.fused)
    for unit in units:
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
    if program.estimates and len(units) <= _MOST_BALANCED:
        homes = _homes(replace(program, arrangement=arrangement), program.estimates)
        arrangement = replace(arrangement, homes=tuple(homes.items()))
        applied += _explained(homes, program.estimates)
    return replace(program, arrangement=arrangement), applied + refusals


def _homes(program: Program, estimates: Estimates) -> dict[str, int]:
    """A task is a vertex or a group, and is called after one of its operators. None feeds them."""
    arrangement, topology = program.arrangement, Topology(program)
    leaders = {name: group[0] for group in arrangement.placed for name in group}
    tasks: dict[str, str] = {}
    work: dict[str | None, float] = {None: estimates.feeding}
    for unit in topology.units(arrangement.fused):
        if unit.names[0] not in arrangement.replicated:
            cost = fsum(estimates.work[name] for name in unit.names)
        elif unit.is_stateless:
            continue
        else:  # The copies are everywhere. What has a home splits and joins their items.
            cost = fsum(estimates.sending[queue] for queue in unit.inputs + unit.outputs)
        task = next((leaders[name] for name in unit.names if name in leaders), unit.names[0])
        tasks |= dict.fromkeys(unit.names, task)
        work[task] = work.get(task, 0) + cost

    queues: list[tuple[str | None, str | None, float]] = []
    for queue, consumer in topology.consumers.items():
        producer = topology.producers.get(queue)
        if consumer.name in tasks and (producer is None or producer.name in tasks):
            source = tasks[producer.name] if producer else None
            queues.append((source, tasks[consumer.name], estimates.sending[queue]))

    fixed: dict[str | None, int] = {None: estimates.feeder_group}
    if len(arrangement.placed) > 1:  # To state several groups is to ask that they be spread.
        for number, group in enumerate(arrangement.placed):
            fixed[group[0]] = -(-number * KEY_GROUPS // len(arrangement.placed))
    homes = balance(Workload(work, queues, fixed))
    return {name: homes[task] for name, task in tasks.items()}


def _explained(homes: dict[str, int], estimates: Estimates) -> list[Decision]:
    decisions = []
    total = sum(estimates.work.values())
    for group in sorted(set(homes.values())):
        names = tuple(name for name, home in homes.items() if home == group)
        share = sum(estimates.work[name] for name in names) / total
        reason = f"key group {group} gets them, as an estimated {share:.0%} of the work"
        decisions.append(Decision("placement", names, True, reason))
    return decisions


def _obstacle(unit: Unit, labels: list[str], program: Program) -> str:
    if len(labels) > 1:
        return f"they must be one vertex, but are in @Group({labels[0]}) and @Group({labels[1]})"
    if unit.names[0] in program.arrangement.replicated:
        return "fission has put a copy on each worker"
    return ""
