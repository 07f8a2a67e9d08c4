"""Every run writes the same bytes at the same offsets.

The *committed output* is the file up to the newest manifest's transaction, and then that
transaction. It only grows, so a transaction that was once a part of it always is.
"""

import z3

from pointstamp_proofs.fencing.history import Chain
from pointstamp_proofs.fencing.vocabulary import (
    EXTENTS_RUN_FORWARDS,
    byte_at,
    copying,
    cursor,
    end_of,
    file,
    has_base,
    i,
    is_trusted,
    newest,
    owes,
    q,
    start_of,
    transaction,
)
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants, later, on_each_step
from pointstamp_proofs.logic import implies

_last = transaction(newest)
_length = end_of(_last)
_committed = z3.If(i < start_of(_last), file(i), byte_at(_last, i))

CURSORS = Statement(
    "a-cursor-is-in-its-transaction",
    "A run's cursor is within its transaction, and at the start until it has put a manifest.",
    implies(
        has_base(q),
        z3.And(
            start_of(owes(q)) <= cursor(q),
            cursor(q) <= end_of(owes(q)),
            implies(copying(q), cursor(q) == start_of(owes(q))),
        ),
    ),
)
AGREES = Statement(
    "confirmed-transactions-are-committed",
    "The transaction of a run that has confirmed it, or could, is a part of the committed output. "
    "The file has that part up to the run's cursor.",
    implies(
        is_trusted(q),
        start_of(owes(q)) <= i,
        i < end_of(owes(q)),
        z3.And(
            i < _length,
            byte_at(owes(q), i) == _committed,
            implies(i < cursor(q), file(i) == _committed),
        ),
    ),
)
IN_PLACE = Statement(
    "written-bytes-are-committed",
    "A step that changes a byte of the file gives it the committed output's value at that offset.",
    implies(later(file(i)) != file(i), z3.And(i < _length, later(file(i)) == _committed)),
)
ONLY_GROWS = Statement(
    "committed-output-only-grows",
    "No step changes or removes a byte of the committed output.",
    implies(i < _length, z3.And(i < later(_length), later(_committed) == _committed)),
)
NO_GAPS = Statement(
    "committed-output-has-no-gaps",
    "The newest transaction gives way only to one that starts at its end, and only when the file "
    "has all its bytes.",
    implies(
        later(_last) != _last,
        z3.And(start_of(later(_last)) == _length, implies(i < _length, file(i) == _committed)),
    ),
)


def writes_only_committed_bytes(system: System, known: Chain) -> list[Fact]:
    facts = [EXTENTS_RUN_FORWARDS, *known]
    cursors, agrees = invariants(
        system,
        Goal(CURSORS, [EXTENTS_RUN_FORWARDS, known.phases]),
        Goal(AGREES, [CURSORS, *facts]),
    )
    facts += [cursors, agrees]
    steps = (IN_PLACE, ONLY_GROWS, NO_GAPS)
    return [agrees, *(on_each_step(system, Goal(statement, facts)) for statement in steps)]
