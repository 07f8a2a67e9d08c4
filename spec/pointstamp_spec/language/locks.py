"""The operators that the rules of locking add: on sets of locks, and on lists of queues."""

from pointstamp_spec.language.operators import operator
from pointstamp_spec.language.terms import Sort

TRUTH, NUMBER, LOCKS = Sort.TRUTH, Sort.NUMBER, Sort.LOCKS
QUEUE, QUEUES = Sort.QUEUE, Sort.QUEUES

Locks = frozenset[int]
"""A lock is a number, and the standard order is that of the numbers."""

Queues = tuple[str, ...]

# Locks


@operator([NUMBER, LOCKS], TRUTH, r"#1 \in #2")
def has_lock(lock: int, locks: Locks) -> bool:
    """The lock is one of the set."""
    return lock in locks


@operator([LOCKS], TRUTH, r"#1 = \emptyset")
def has_no_lock(locks: Locks) -> bool:
    """The set is empty."""
    return not locks


@operator([NUMBER, LOCKS], TRUTH, r"#1 \leq \min(#2)")
def comes_first(lock: int, locks: Locks) -> bool:
    """No lock of the set is before this one in the standard order."""
    return all(lock <= other for other in locks)


@operator([LOCKS, NUMBER], LOCKS, r"#1 \setminus \{#2\}")
def without_lock(locks: Locks, lock: int) -> Locks:
    """The set without the lock."""
    return locks - {lock}


# Queues, and lists of them


@operator([QUEUE, QUEUE], TRUTH, "#1 = #2")
def same_queue(one: str, other: str) -> bool:
    """They are the same queue."""
    return one == other


@operator([QUEUES], TRUTH, r"#1 \neq \langle\rangle")
def has_entry(queues: Queues) -> bool:
    """The list is not empty."""
    return bool(queues)


@operator([QUEUES], QUEUE, r"\mathrm{head}(#1)")
def first_entry(queues: Queues) -> str:
    """The first queue of the list."""
    return queues[0]


@operator([QUEUES], QUEUES, r"\mathrm{tail}(#1)")
def later_entries(queues: Queues) -> Queues:
    """All but the first."""
    return queues[1:]


@operator([QUEUES, QUEUES], TRUTH, r"#1 \subseteq #2")
def all_among(queues: Queues, others: Queues) -> bool:
    """Each queue on the left is also on the right."""
    return set(queues) <= set(others)
