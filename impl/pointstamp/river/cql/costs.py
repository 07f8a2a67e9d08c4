"""What a plan is likely to cost, before any row has been seen.

Work is in microseconds for each change that an operator takes, as measured on the bundled programs.
How many changes it gives for each is a guess, of the kind that a database makes without statistics.

These numbers are part of the checkpoint format, and must not change. Placement follows from them,
and a checkpoint names each vertex by its place, so a job whose plan they altered could not resume.
Better ones need a new optimisation, which a job asks for. `tests/surface/test_river.py` pins them.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pointstamp.river.expressions.translator import Node


class Cost(NamedTuple):
    work: float
    gives: float = 1


FREE = Cost(0)
WINDOW = Cost(0.3, gives=2)
AGGREGATE = Cost(2)
AGGREGATE_OF_SLIDES = Cost(1, gives=1 / 8)
"""Its changes come together, at the instants when the window slides, and a group changes once."""
SUMMARISE = Cost(1, gives=1 / 4)
JOIN = Cost(1.5)
LOOKUP = Cost(1.2)
SET = Cost(0.5, gives=1 / 2)
UNION_ALL = Cost(0.1)
CHANGES_ONLY = Cost(0.5, gives=1 / 2)
RSTREAM = Cost(1, gives=4)

FEEDING = 0.75
"""Half of putting an input's row in order. In a long epoch, no query runs beside the other half."""
OUTPUT = 1.0
SENDING = 0.4
"""What a change that crosses between workers costs each of them."""


def of_selection(conditions: Iterable[Node]) -> Cost:
    return Cost(0.5, gives=math.prod(map(_share_kept, conditions)))


def _share_kept(condition: Node) -> float:
    """An equality may pick a stream's commonest kind of record, so it counts as any test."""
    excludes_one_value = condition.data == "binary" and condition.children[1] in ("!=", "<>")
    return 0.9 if excludes_one_value else 0.5
