"""A `select` that the operator before it performs.

A join or a reduction is nearly always followed by one. As a vertex of its own, it would cost a
small update a message, and a frontier for every worker to move. So an operator has a second
output, which the first `select` of its result may claim.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pointstamp as ps
from pointstamp.incremental.linear import Step

WHOLE, SELECTED = 0, 1
"""An operator's output ports."""


@dataclass
class Selection:
    step: Step | None = None
    """It is set while the flow is being built, if at all."""


class SpareOutput(NamedTuple):
    selection: Selection
    stream: ps.Stream[Any]

    def claim(self, step: Step) -> bool:
        if self.selection.step:
            return False
        self.selection.step = step
        return True
