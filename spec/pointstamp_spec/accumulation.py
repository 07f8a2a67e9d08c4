"""The rules by which announcements travel between nodes, as in Naiad.

They take the place of `flush` and `learn`. Within a node an announcement goes to every worker, as
before. Other nodes get only sums of whole announcements, in which most changes have cancelled. To
learn a sum is to learn its announcements one after another with no step between, so these rules
allow no view that `flush` and `learn` do not.
"""

from pointstamp_spec.language import operators as op
from pointstamp_spec.language import stores
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable, let
from pointstamp_spec.rules import p, q, r, view

WORKER, NUMBER, QUEUE = Sort.WORKER, Sort.NUMBER, Sort.ANNOUNCEMENTS

# The state

home = Variable("home", (WORKER,), NUMBER, "The number of a worker's node. No rule changes it.")
direct = Variable(
    "direct",
    (WORKER, WORKER),
    QUEUE,
    "What one worker has announced and another of its node has yet to learn, oldest first.",
)
inbound = Variable(
    "inbound",
    (WORKER,),
    QUEUE,
    "What a worker has announced and its node's accumulator has yet to add.",
)
pooled = Variable(
    "pooled",
    (NUMBER,),
    Sort.COUNTS,
    "The sum of what a node's accumulator has added since it last sent one.",
)
crossing = Variable(
    "crossing",
    (NUMBER, NUMBER),
    QUEUE,
    "The sums that are on their way from one node to another.",
)
passed = Variable(
    "passed",
    (NUMBER, WORKER),
    QUEUE,
    "The sums from a node that have reached a worker's own, and that it has yet to learn.",
)

VARIABLES = (home, view, direct, inbound, pooled, crossing, passed)

INITIALLY: tuple[Update, ...] = ()
"""Every queue and sum begins empty. The theorem holds for any homes and any first views."""

# The names that the rules bind

changes = Name(Sort.COUNTS, "changes", r"\Delta")
n = Name(NUMBER, "origin", "n")
m = Name(NUMBER, "destination", "m")

# The rules

ANNOUNCE = Rule(
    "announce",
    "A worker flushes its unsent changes, which here may be any. It applies them to its own view, "
    "and announces them to the other workers of its node and to the node's accumulator.",
    parameters=(p, changes),
    guards=(op.nonzero(changes),),
    updates=(
        view[p].becomes(op.plus(view[p], changes)),
        direct[p, r].becomes(
            op.append(direct[p, r], changes),
            for_each=r,
            where=stores.both(op.differ(r, p), stores.same_number(home[r], home[p])),
        ),
        inbound[p].becomes(op.append(inbound[p], changes)),
    ),
)

OVERHEAR = Rule(
    "overhear",
    "A worker adds the oldest announcement from another worker of its node to its view.",
    parameters=(p, q),
    guards=(op.nonempty(direct[q, p]),),
    updates=(
        view[p].becomes(op.plus(view[p], op.head(direct[q, p]))),
        direct[q, p].becomes(op.tail(direct[q, p])),
    ),
)

_own = let("n", home[q])

ACCUMULATE = Rule(
    "accumulate",
    "A node's accumulator adds a worker's oldest announcement to its sum. It adds the whole of it, "
    "so no sum says that work is gone without saying what it left behind.",
    parameters=(q,),
    guards=(op.nonempty(inbound[q]),),
    updates=(
        pooled[_own].becomes(op.plus(pooled[_own], op.head(inbound[q]))),
        inbound[q].becomes(op.tail(inbound[q])),
    ),
)

DISPATCH = Rule(
    "dispatch",
    "An accumulator sends its whole sum to every other node, and begins again from zero. It may do "
    "so at any moment.",
    parameters=(n,),
    guards=(),
    updates=(
        crossing[n, m].becomes(
            op.append(crossing[n, m], pooled[n]),
            for_each=m,
            where=op.negation(stores.same_number(m, n)),
        ),
        pooled[n].becomes(op.zero()),
    ),
)

FORWARD = Rule(
    "forward",
    "A node takes the oldest sum from another, and passes it on to each of its own workers.",
    parameters=(n, m),
    guards=(op.nonempty(crossing[n, m]),),
    updates=(
        passed[n, r].becomes(
            op.append(passed[n, r], op.head(crossing[n, m])),
            for_each=r,
            where=stores.same_number(home[r], m),
        ),
        crossing[n, m].becomes(op.tail(crossing[n, m])),
    ),
)

DIGEST = Rule(
    "digest",
    "A worker adds the oldest sum from another node to its view.",
    parameters=(p, n),
    guards=(op.nonempty(passed[n, p]),),
    updates=(
        view[p].becomes(op.plus(view[p], op.head(passed[n, p]))),
        passed[n, p].becomes(op.tail(passed[n, p])),
    ),
)

RULES = (ANNOUNCE, OVERHEAR, ACCUMULATE, DISPATCH, FORWARD, DIGEST)
