"""Small worlds, in which Z3 can find the examples that it would seek in vain among all worlds.

They serve only to show that formulas *can* hold. No proof assumes them.
"""

from itertools import product

import z3

from pointstamp_proofs.logic import WORKERS, Formula, every_point, new_point
from pointstamp_proofs.lower import any_state
from pointstamp_spec.rules import announced


def small_world(workers: int, pointstamps: int, queued: int) -> Formula:
    """There are this many workers and pointstamps, and no queue is longer than `queued`."""
    points = [new_point("small") for _ in range(pointstamps)]
    indices = [z3.IntVal(worker) for worker in range(workers)]
    queues = [any_state(announced, *pair) for pair in product(indices, repeat=2)]
    return z3.And(
        workers == WORKERS,
        z3.Distinct(points),
        every_point(lambda x: z3.Or([x == point for point in points])),
        *(z3.And(queue.first == 0, queue.end <= queued) for queue in queues),
    )


SMALL_WORLDS = (
    small_world(workers=2, pointstamps=2, queued=1),
    small_world(workers=2, pointstamps=1, queued=2),
    small_world(workers=1, pointstamps=3, queued=0),
    small_world(workers=2, pointstamps=3, queued=1),
)
