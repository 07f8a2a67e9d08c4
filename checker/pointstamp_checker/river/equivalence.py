"""Comparing the runs of an optimised program with those of the plain one."""

from collections.abc import Sequence

from pointstamp.river.program import Program
from pointstamp.river.topology import Topology
from pointstamp_checker.river.recording import Recording, are_alike
from pointstamp_checker.snapshots import difference, show


def change_by_optimiser(
    program: Program, plain: Sequence[Recording], optimised: Sequence[Recording]
) -> str | None:
    """An output that may rightly depend on the order of firing is not compared."""
    compared = {output.name for output in program.outputs if not output.order_dependent}
    ordered = _ordered_outputs(program)
    for run in optimised:
        if run.failure:
            return f"The plain program ends well, but the optimised one does not: {run.failure}"
        for place in sorted({*run.outputs, *plain[0].outputs}):
            ours = run.outputs.get(place, [])
            first, *others = (each.outputs.get(place, []) for each in plain)
            # If plain runs differ, it is determinism that is broken.
            if place[0] not in compared or any(any(difference(first, each)) for each in others):
                continue
            has_order = place[0] in ordered and all(are_alike(first, each) for each in others)
            if any(difference(ours, first)) or (has_order and not are_alike(ours, first)):
                return (
                    f"In epoch {place[1]}, the output {place[0]!r} has {show(ours)} when the "
                    f"program is optimised, and {show(first)} when it is not."
                )
    return None


def _ordered_outputs(program: Program) -> set[str]:
    """Those in which the optimiser must keep not only the records, but their order."""
    topology = Topology(program)
    loose = {*topology.scattered, *program.arrangement.unordered}
    for operator in program.operators:
        is_packed = any(queue in program.packings for queue in operator.inputs)
        is_divided = operator.name in program.arrangement.replicated and operator.writes
        merges = len(operator.inputs) > 1 and not operator.writes
        if operator.annotations.commutative or merges:
            loose.update(operator.outputs)
        if is_divided and (is_packed or operator.hears_ends):
            loose.update(operator.outputs)
    loose = topology.downstream(loose)
    return {output.name for output in program.outputs if output.queue not in loose}
