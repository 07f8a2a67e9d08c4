"""Distances from one source: breadth-first search, and Bellman and Ford's shortest paths."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.graph.arrays import Array
from pointstamp.graph.ids import is_id
from pointstamp.graph.program import Program
from pointstamp.graph.superstep import Superstep


@dataclass(frozen=True)
class Search(Program):
    """A vertex that is offered a shorter distance takes it, and makes offers in turn."""

    source: int | str

    combiners: ClassVar = {"offer": np.minimum}
    aggregators: ClassVar = {"has source": np.logical_or}

    def initial(self, ids: Array) -> Mapping[str, Array]:
        return {"distance": np.where(is_id(ids, self.source), 0, np.inf)}

    def compute(self, step: Superstep) -> None:
        distance = step.values["distance"]
        if step.number == 0:
            step.aggregate("has source", distance == 0)
            self.offer(step, distance == 0)
            return  # All stay awake, so that some vertex is there to miss the source.
        if step.number == 1 and not step.aggregated("has source"):
            raise ps.InputError(f"the source {self.source!r} is not in the graph")
        step.values["distance"] = np.minimum(distance, step.combined("offer", np.inf))
        self.offer(step, step.values["distance"] < distance)
        step.vote_to_halt()

    def offer(self, step: Superstep, is_nearer: Array) -> None:
        raise NotImplementedError


class BreadthFirst(Search):
    def offer(self, step: Superstep, is_nearer: Array) -> None:
        step.send_along_edges("offer", step.values["distance"] + 1, where=is_nearer)

    def result(self, ids: Array, values: Mapping[str, Array]) -> Mapping[str, Any]:
        return {"distance": _null_if_unreached(values["distance"]).cast(pa.int64())}


@dataclass(frozen=True)
class ShortestPaths(Search):
    weight: str

    def offer(self, step: Superstep, is_nearer: Array) -> None:
        if step.number == 0:
            self._check_weights(step)
        edges = step.edges(is_nearer)
        with np.errstate(over="ignore"):  # A sum that is too great is infinite, like a weight.
            offers = step.values["distance"][edges.sources] + edges.value(self.weight)
        step.send("offer", edges.targets, offers)

    def result(self, ids: Array, values: Mapping[str, Array]) -> Mapping[str, Any]:
        return {"distance": _null_if_unreached(values["distance"])}

    def _check_weights(self, step: Superstep) -> None:
        edges = step.edges()
        weights = edges.value(self.weight)
        is_good = weights >= 0 if weights.dtype.kind in "iuf" else np.zeros(len(weights), np.bool_)
        if not is_good.all():
            bad = is_good.argmin()
            raise ps.InputError(
                f"the edge from {step.ids[edges.sources[bad]]} to {edges.targets[bad]} has "
                f"{self.weight} {weights[bad]}, which is not a number from 0 up"
            )


def _null_if_unreached(distances: Array) -> pa.Array:
    return pa.array(distances, mask=np.isinf(distances))
