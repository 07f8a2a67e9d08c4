"""All that Z3 is told of sets of locks, and of lists of queues."""

import z3

from pointstamp_proofs.kernel import Statement, axiom
from pointstamp_proofs.locking.vocabulary import (
    all_among,
    comes_first,
    first_entry,
    first_lock,
    has_entry,
    has_lock,
    has_no_lock,
    i,
    is_entry,
    j,
    later_entries,
    no_entries,
    no_locks,
    without_lock,
)
from pointstamp_proofs.logic import implies, variables
from pointstamp_spec.language.terms import Sort

(L,) = variables("L", Sort.LOCKS)
A, B = variables("A B", Sort.QUEUES)

LAWS = tuple(
    map(
        axiom,
        [
            Statement("no-locks-is-empty", "The empty set is empty.", has_no_lock(no_locks())),
            Statement(
                "a-set-with-a-lock-is-not-empty",
                "A set that has a lock is not empty.",
                implies(has_lock(i, L), z3.Not(has_no_lock(L))),
                triggers=[[has_lock(i, L)]],
            ),
            Statement(
                "a-set-of-locks-has-a-first",
                "A set that is not empty has a lock that comes first.",
                implies(
                    z3.Not(has_no_lock(L)),
                    z3.And(has_lock(first_lock(L), L), comes_first(first_lock(L), L)),
                ),
                triggers=[[has_no_lock(L)]],
            ),
            Statement(
                "the-first-lock-is-the-least",
                "A lock that comes first is no later than any of the set.",
                implies(comes_first(i, L), has_lock(j, L), i <= j),
                triggers=[[comes_first(i, L), has_lock(j, L)]],
            ),
            Statement(
                "removing-a-lock-keeps-the-others",
                "A set without a lock has just its other locks.",
                has_lock(j, without_lock(L, i)) == z3.And(has_lock(j, L), j != i),
                triggers=[[has_lock(j, without_lock(L, i))], [without_lock(L, i), has_lock(j, L)]],
            ),
            Statement(
                "no-entries-is-empty",
                "The empty list has no entry.",
                z3.Not(has_entry(no_entries())),
            ),
            Statement(
                "no-entries-are-among-any",
                "The empty list is among any queues.",
                all_among(no_entries(), B),
            ),
            Statement(
                "a-list-is-its-head-and-its-tail",
                "If a list is among some queues, so are its first entry and its later ones.",
                implies(
                    all_among(A, B),
                    has_entry(A),
                    z3.And(is_entry(first_entry(A), B), all_among(later_entries(A), B)),
                ),
                triggers=[[all_among(A, B), has_entry(A)]],
            ),
        ],
    )
)
