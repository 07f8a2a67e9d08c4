"""A queue of announcements is known by its length, and by the sums of its newest entries."""

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import k, op, x
from pointstamp_proofs.logic import function, implies, variables
from pointstamp_proofs.lower import count
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Sort


@function([Sort.ANNOUNCEMENTS], Sort.NUMBER, "|#1|")
def queue_length(queue: tuple[Counts, ...]) -> int:
    """The number of announcements in a queue."""
    return len(queue)


@function([Sort.ANNOUNCEMENTS, Sort.NUMBER], Sort.COUNTS, r"\mathrm{newest}(#1, #2)")
def newest(queue: tuple[Counts, ...], number: int) -> Counts:
    """The sum of that many announcements from the end of a queue."""
    return sum(queue[::-1][: max(number, 0)], Bag())


(Q,) = variables("Q", Sort.ANNOUNCEMENTS)
(A,) = variables("A", Sort.COUNTS)

LAWS = (
    law("length-is-natural", "No length is negative.", queue_length(Q) >= 0, [queue_length(Q)]),
    equation(
        "nonempty-has-length",
        "A queue is empty if its length is 0.",
        op.nonempty(Q),
        queue_length(Q) > 0,
    ),
    law(
        "length-of-none",
        "The empty queue has length 0.",
        queue_length(op.no_announcements()) == 0,
        [op.no_announcements()],
    ),
    equation(
        "length-of-append",
        "Appending adds one to the length.",
        queue_length(op.append(Q, A)),
        queue_length(Q) + 1,
    ),
    equation(
        "length-of-tail",
        "The tail is one shorter.",
        queue_length(op.tail(Q)),
        queue_length(Q) - 1,
        given=op.nonempty(Q),
    ),
    equation("newest-none", "An empty sum is zero.", newest(Q, k), op.zero(), given=k == 0),
    equation(
        "newest-of-append",
        "What was appended is the newest entry.",
        newest(op.append(Q, A), k),
        op.plus(newest(Q, k - 1), A),
        given=z3.And(k >= 1, k <= queue_length(Q) + 1),
    ),
    equation(
        "newest-of-tail",
        "The tail has the same newest entries.",
        newest(op.tail(Q), k),
        newest(Q, k),
        given=z3.And(k >= 0, k < queue_length(Q)),
    ),
    law(
        "head-is-the-oldest",
        "The head is what the sum of the whole queue has beyond the sum of the rest.",
        implies(
            op.nonempty(Q),
            count(op.head(Q), x)
            == count(newest(Q, queue_length(Q)), x) - count(newest(Q, queue_length(Q) - 1), x),
        ),
        [count(op.head(Q), x)],
        [op.tail(Q), count(newest(Q, queue_length(Q)), x)],
    ),
)
