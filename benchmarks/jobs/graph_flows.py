"""The peers' PageRank, as a vertex program."""

from collections.abc import Mapping
from typing import Any, ClassVar

import harness
import numpy as np
from numpy.typing import NDArray

import pointstamp as ps
from pointstamp.graph import Graph, Program, Superstep


class IntegerPageRank(Program):
    """The recurrence of Pathway's library, with damping 5/6. Integers give equal checksums."""

    combiners: ClassVar = {"share": np.add}

    def initial(self, ids: NDArray[Any]) -> Mapping[str, NDArray[Any]]:
        return {"rank": np.full(len(ids), 6_000)}

    def compute(self, step: Superstep) -> None:
        if step.number > 0:
            step.values["rank"] = 1_000 + step.combined("share", 0)
        if step.number == harness.PAGERANK_STEPS:
            step.vote_to_halt()
        else:
            shares = 5 * step.values["rank"] // (6 * np.maximum(step.degrees, 1))
            step.send_along_edges("share", shares)


def integer_pagerank() -> ps.Dataflow:
    flow = ps.Dataflow()
    Graph.from_inputs(flow).run(IntegerPageRank()).output("ranks", columns=["node", "rank"])
    return flow
