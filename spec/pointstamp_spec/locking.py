"""The rules by which Brooklet's operators run concurrently, with locks and bounded queues.

Each operator has one thread, which goes round: dequeue, lock, operate, unlock, enqueue. Items and
functions are opaque, so a queue is only its length, and a firing's result is only the queue that
each new item is for. `lock_classes` says which locks there are.
"""

from pointstamp_spec.language import images, locks, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let

NODE, QUEUE, QUEUES, LOCKS = Sort.NODE, Sort.QUEUE, Sort.QUEUES, Sort.LOCKS
NUMBER, TRUTH = Sort.NUMBER, Sort.TRUTH

o = Name(NODE, "operator", "o")
q = Name(QUEUE, "queue", "q")
k = Name(NUMBER, "lock", "k")
R = Name(QUEUES, "result", "R")

# The program, which no rule changes

consumer = Variable("consumer", (QUEUE,), NODE, "The operator that consumes a queue.")
outlets = Variable("outlets", (NODE,), QUEUES, "The queues that an operator produces.")
capacity = Variable("capacity", (QUEUE,), NUMBER, "How many items a queue may hold.")
feedback = Variable("feedback", (QUEUE,), TRUTH, "Whether a queue is exempt from its capacity.")
required = Variable("required", (NODE,), LOCKS, "The locks of an operator's shared variables.")

# Queues and locks

backlog = Variable("backlog", (QUEUE,), NUMBER, "How many items a queue holds.")
locked = Variable("locked", (NUMBER,), TRUTH, "Whether a lock is held.")
holder = Variable("holder", (NUMBER,), NODE, "The operator that took a lock last.")

# An operator

busy = Variable("busy", (NODE,), TRUTH, "Whether it has taken an item, and not yet unlocked.")
wanted = Variable("wanted", (NODE,), LOCKS, "The locks that it has still to take.")
fired = Variable("fired", (NODE,), TRUTH, "Whether it has called its function on that item.")
local = Variable("local", (NODE,), QUEUES, "Its local queue: where each buffered item is to go.")

SETTINGS = (consumer, outlets, capacity, feedback, required)
"""No rule changes these."""

VARIABLES = (*SETTINGS, backlog, locked, holder, busy, wanted, fired, local)

INITIALLY: tuple[Update, ...] = ()
"""The queues may hold any number of items. Every operator is idle, and every lock is free."""

HAS_BUFFERED_NOTHING = op.negation(locks.has_entry(local[o]))
IS_IDLE = op.negation(busy[o])

_taker = let("o", consumer[q])

DEQUEUE = Rule(
    "dequeue",
    "An idle operator whose local queue is empty takes an item from any of its input queues.",
    parameters=(q,),
    guards=(
        stores.lower_than(stores.nought(), backlog[q]),
        op.negation(busy[_taker]),
        op.negation(locks.has_entry(local[_taker])),
    ),
    updates=(
        backlog[q].becomes(stores.one_less(backlog[q])),
        busy[_taker].becomes(images.true()),
        wanted[_taker].becomes(required[_taker]),
    ),
)

LOCK = Rule(
    "lock",
    "An operator takes the first, in the standard order, of the locks that it still wants. It "
    "waits while another holds that one.",
    parameters=(o, k),
    guards=(locks.has_lock(k, wanted[o]), locks.comes_first(k, wanted[o]), op.negation(locked[k])),
    updates=(
        locked[k].becomes(images.true()),
        holder[k].becomes(o),
        wanted[o].becomes(locks.without_lock(wanted[o], k)),
    ),
)

OPERATE = Rule(
    "operate",
    "An operator that has all its locks calls its function, and buffers the results in its local "
    "queue. They may be any number of items for its output queues, in any order.",
    parameters=(o, R),
    guards=(
        busy[o],
        locks.has_no_lock(wanted[o]),
        op.negation(fired[o]),
        locks.all_among(R, outlets[o]),
    ),
    updates=(fired[o].becomes(images.true()), local[o].becomes(R)),
)

UNLOCK = Rule(
    "unlock",
    "An operator that has fired releases its locks. It does not wait for room in any queue.",
    parameters=(o,),
    guards=(fired[o],),
    updates=(
        locked[k].becomes(images.false(), for_each=k, where=locks.has_lock(k, required[o])),
        busy[o].becomes(images.false()),
        fired[o].becomes(images.false()),
    ),
)

ENQUEUE = Rule(
    "enqueue",
    "An operator that has released its locks moves the oldest item of its local queue to the "
    "output queue. It waits while that is full, unless it is a feedback queue.",
    parameters=(o, q),
    guards=(
        locks.has_entry(local[o]),
        locks.same_queue(locks.first_entry(local[o]), q),
        IS_IDLE,
        stores.one_of(feedback[q], stores.lower_than(backlog[q], capacity[q])),
    ),
    updates=(
        backlog[q].becomes(stores.one_more(backlog[q])),
        local[o].becomes(locks.later_entries(local[o])),
    ),
)

RULES = (DEQUEUE, LOCK, OPERATE, UNLOCK, ENQUEUE)
