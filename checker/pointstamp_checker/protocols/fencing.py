"""Small instances of the rules of fencing. Each is rich in one respect, and bare in the others."""

from collections.abc import Sequence
from itertools import combinations

from pointstamp_checker.protocols.fencing_breaches import breach
from pointstamp_checker.protocols.instance import Instance
from pointstamp_model.machine import Machine
from pointstamp_model.state import State
from pointstamp_spec import fencing
from pointstamp_spec.language.stores import Extent, ObjectName
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import FENCING, Rulebook


def instance(
    name: str,
    runs: int,
    manifests: int,
    objects: Sequence[ObjectName] = (),
    extents: Sequence[Extent] = (),
) -> Instance:
    """A checkpoint takes one of the `extents`, so with none a run can only amend."""
    sizes = range(len(objects) + 1)
    domains = {
        Sort.RUN: range(1, runs + 1),
        Sort.NUMBER: range(manifests + 1),
        Sort.OBJECT: objects,
        Sort.OBJECTS: [frozenset(some) for size in sizes for some in combinations(objects, size)],
        Sort.EXTENT: extents,
    }

    def machine(rulebook: Rulebook) -> Machine:
        return Machine(FENCING.under(rulebook), domains)

    def in_bounds(state: State) -> bool:
        # Under the rules as they stand, the first bound implies the second.
        serials = [state.read(fencing.serial, run) for run in range(1, runs + 1)]
        return bool(max(state.read(fencing.newest), *serials) <= manifests)

    bounds = (
        f"{runs} runs, {manifests} manifests, {len(objects)} objects "
        f"and {len(extents)} transactions to choose from"
    )
    return Instance(name, bounds, machine, breach, in_bounds)


INSTANCES = (
    instance("fencing-three-runs", runs=3, manifests=2),
    instance("fencing-manifests", runs=2, manifests=4),
    instance(
        "fencing-objects",
        runs=2,
        manifests=2,
        objects=[ObjectName(1, 1), ObjectName(2, 1)],
        extents=[Extent()],
    ),
    instance(
        "fencing-output",
        runs=2,
        manifests=3,
        extents=[Extent(0, b"a"), Extent(0, b"b"), Extent(1, b"c")],
    ),
)
