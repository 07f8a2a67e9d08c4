"""Every queue is a stretch of all that was ever put on it."""

import z3

from pointstamp_proofs.dataflow.laws import announcements, counts
from pointstamp_proofs.dataflow.laws.announcements import A, Q, queue_length
from pointstamp_proofs.dataflow.laws.law import equation
from pointstamp_proofs.dataflow.vocabulary import i, j, op
from pointstamp_proofs.logic import function
from pointstamp_spec.language.operators import ANNOUNCEMENTS, COUNTS, Counts
from pointstamp_spec.language.terms import Sort

Queue = tuple[Counts, ...]


@function([ANNOUNCEMENTS, Sort.NUMBER], COUNTS, r"\mathrm{entry}(#1, #2)")
def entry(queue: Queue, place: int) -> Counts:
    """The announcement at a place in a queue, counting from 0."""
    return queue[place]


@function([ANNOUNCEMENTS, Sort.NUMBER, Sort.NUMBER], ANNOUNCEMENTS, r"\mathrm{stretch}(#1, #2, #3)")
def stretch(queue: Queue, start: int, end: int) -> Queue:
    """The announcements from the first place up to, but without, the second."""
    return queue[start:end]


_part = stretch(Q, i, j)
_fits = z3.And(i >= 0, i <= j, j <= queue_length(Q))
_has_some = z3.And(_fits, i < j)

_BORROWED = "length-is-natural length-of-none length-of-append"
_BORROWED += " count-of-zero count-of-plus count-of-minus"

LAWS = (
    *(
        law
        for law in (*announcements.LAWS, *counts.LAWS)
        if law.lemma.statement.name in _BORROWED.split()
    ),
    equation(
        "entry-of-append",
        "Appending adds an entry at the end, and keeps the others.",
        entry(op.append(Q, A), i),
        z3.If(i == queue_length(Q), A, entry(Q, i)),
        given=z3.And(i >= 0, i <= queue_length(Q)),
    ),
    equation(
        "stretch-of-append",
        "Appending changes no earlier stretch.",
        stretch(op.append(Q, A), i, j),
        _part,
        given=_fits,
    ),
    equation(
        "empty-stretch",
        "A stretch that ends where it starts is the empty queue.",
        _part,
        op.no_announcements(),
        given=i == j,
    ),
    equation(
        "nonempty-stretch",
        "Any other holds an announcement.",
        op.nonempty(_part),
        i < j,
        given=_fits,
    ),
    equation(
        "head-of-stretch",
        "A stretch begins with the entry at its start.",
        op.head(_part),
        entry(Q, i),
        given=_has_some,
    ),
    equation(
        "tail-of-stretch",
        "Its tail starts one place later.",
        op.tail(_part),
        stretch(Q, i + 1, j),
        given=_has_some,
    ),
    equation(
        "append-to-stretch",
        "With the entry that follows it, a stretch ends one place later.",
        op.append(_part, A),
        stretch(Q, i, j + 1),
        given=z3.And(_fits, j < queue_length(Q), entry(Q, j) == A),
    ),
    equation(
        "append-to-last-stretch",
        "To append to a queue's last stretch is to append to the queue.",
        op.append(_part, A),
        stretch(op.append(Q, A), i, j + 1),
        given=z3.And(_fits, j == queue_length(Q)),
    ),
)
