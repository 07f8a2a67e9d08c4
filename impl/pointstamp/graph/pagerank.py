"""PageRank, for a fixed number of rounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import pointstamp as ps
from pointstamp.graph.arrays import Array
from pointstamp.graph.program import Program
from pointstamp.graph.superstep import Superstep

# Ranks are added as whole numbers of this, which have the same sum in any order. They total 1.
_UNIT = 2.0**-62


@dataclass(frozen=True)
class PageRank(Program):
    """Ranks start at 1/n. The rank of a vertex without edges is shared out among all."""

    rounds: int
    damping: float

    combiners: ClassVar = {"share": np.add}
    aggregators: ClassVar = {"vertices": np.add, "dangling": np.add}

    def __post_init__(self) -> None:
        if not isinstance(self.rounds, int) or self.rounds < 0:
            raise ps.FlowError(f"rounds must be a whole number from 0, not {self.rounds!r}")
        if not 0 <= self.damping <= 1:
            raise ps.FlowError(f"damping must be from 0 to 1, not {self.damping!r}")

    def initial(self, ids: Array) -> Mapping[str, Array]:
        return {"rank": np.zeros(len(ids))}

    def compute(self, step: Superstep) -> None:
        step.aggregate("vertices", len(step.ids))
        if step.number == 0:
            return  # It only counts the vertices.
        vertices, rank = step.aggregated("vertices"), step.values["rank"]
        if step.number == 1:
            rank[:] = 1 / vertices
        else:
            inflow = step.combined("share", 0) + step.aggregated("dangling", 0) / vertices
            rank[:] = (1 - self.damping) / vertices + self.damping * _UNIT * inflow
        if step.number > self.rounds:
            step.vote_to_halt()
        else:
            step.send_along_edges("share", _in_units(rank / np.maximum(step.degrees, 1)))
            step.aggregate("dangling", _in_units(rank[step.degrees == 0]))


def _in_units(ranks: Array) -> Array:
    units: Array = np.rint(ranks / _UNIT).astype(np.int64)
    return units
