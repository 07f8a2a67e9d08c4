"""What users write."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pointstamp.graph.arrays import Array

if TYPE_CHECKING:
    from pointstamp.graph.superstep import Superstep


class Program:
    """What every vertex of a graph does, written for many vertices at a time.

    Its attributes are parameters, and must not change. All state is in the vertices' values.
    """

    combiners: ClassVar[Mapping[str, np.ufunc]] = {}
    """For a channel, what folds the messages to one vertex into one, such as ``np.minimum``."""

    aggregators: ClassVar[Mapping[str, np.ufunc]] = {}
    """For a name, what folds the contributions of all vertices into one, such as ``np.add``."""

    def initial(self, ids: Array) -> Mapping[str, Array]:
        """The first values of these vertices: arrays by name, with a row for each."""
        return {}

    def compute(self, step: "Superstep") -> None:
        """One superstep, for some of the vertices that are awake or have messages."""
        raise NotImplementedError(f"{type(self).__name__} must define compute")

    def result(self, ids: Array, values: Mapping[str, Array]) -> Mapping[str, Any]:
        """The columns that follow ``node`` in the result, as NumPy or Arrow arrays."""
        return values
