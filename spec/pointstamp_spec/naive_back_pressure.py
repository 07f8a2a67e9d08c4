"""The naive back-pressure, which can deadlock: an operator waits for room while it holds its locks.

`pointstamp check --rules naive-back-pressure` puts these rules in place of those of `locking`.
"""

from dataclasses import replace

from pointstamp_spec import locking

ENQUEUE = replace(
    locking.ENQUEUE,
    prose="An operator moves an item to its output queue as a part of firing, once there is room.",
    guards=tuple(guard for guard in locking.ENQUEUE.guards if guard is not locking.IS_IDLE),
)

UNLOCK = replace(
    locking.UNLOCK,
    prose="An operator releases its locks only when all its results are in its output queues.",
    guards=(*locking.UNLOCK.guards, locking.HAS_BUFFERED_NOTHING),
)

RULES = (ENQUEUE, UNLOCK)
