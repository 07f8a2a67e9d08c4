"""The rules of locking as a system."""

import z3

from pointstamp_proofs.kernel import System
from pointstamp_proofs.logic import Expression, function, variables
from pointstamp_proofs.lower import ARITHMETIC, operator_symbol, state_symbol
from pointstamp_spec import locking
from pointstamp_spec.language import locks
from pointstamp_spec.language.locks import Locks, Queues
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import LOCKING, Rulebook

consumer = state_symbol(locking.consumer)
outlets = state_symbol(locking.outlets)
capacity = state_symbol(locking.capacity)
feedback = state_symbol(locking.feedback)
required = state_symbol(locking.required)
backlog = state_symbol(locking.backlog)
locked = state_symbol(locking.locked)
holder = state_symbol(locking.holder)
busy = state_symbol(locking.busy)
wanted = state_symbol(locking.wanted)
fired = state_symbol(locking.fired)
local = state_symbol(locking.local)

has_lock = operator_symbol(locks.has_lock)
has_no_lock = operator_symbol(locks.has_no_lock)
comes_first = operator_symbol(locks.comes_first)
without_lock = operator_symbol(locks.without_lock)
has_entry = operator_symbol(locks.has_entry)
first_entry = operator_symbol(locks.first_entry)
later_entries = operator_symbol(locks.later_entries)
all_among = operator_symbol(locks.all_among)

a, b = variables("a b", Sort.NODE)
i, j = variables("i j", Sort.NUMBER)
(p,) = variables("p", Sort.QUEUE)


@function([], Sort.LOCKS, r"\emptyset")
def no_locks() -> Locks:
    """No locks."""
    return frozenset()


@function([Sort.LOCKS], Sort.NUMBER, r"\min(#1)")
def first_lock(among: Locks) -> int:
    """The first lock of a set in the standard order, if it has any."""
    return min(among, default=0)


@function([], Sort.QUEUES, r"\langle\rangle")
def no_entries() -> Queues:
    """The empty list."""
    return ()


@function([Sort.QUEUE, Sort.QUEUES], Sort.TRUTH, r"#1 \in #2")
def is_entry(queue: str, queues: Queues) -> bool:
    """The queue is in the list."""
    return queue in queues


WORLD = """
(declare-datatype Node ((producing) (consuming)))
(declare-datatype Queue ((the_queue)))

(define-sort Queues () Bool)
(define-fun op.no_entries () Queues false)
(define-fun op.has_entry ((A Queues)) Bool A)
(define-fun op.is_entry ((p Queue) (A Queues)) Bool A)
(define-fun op.later_entries ((A Queues)) Queues false)
(define-fun op.all_among ((A Queues) (B Queues)) Bool (=> A B))

(define-sort Locks () Bool)
(define-fun op.no_locks () Locks false)
(define-fun op.has_lock ((i Int) (L Locks)) Bool (and L (= i 0)))
(define-fun op.has_no_lock ((L Locks)) Bool (not L))
(define-fun op.first_lock ((L Locks)) Int 0)
(define-fun op.comes_first ((i Int) (L Locks)) Bool (or (not L) (<= i 0)))
(define-fun op.without_lock ((L Locks) (i Int)) Locks (and L (distinct i 0)))

(define-sort Heights () Bool)
(define-fun op.height ((H Heights) (a Node)) Int (ite (= a producing) 1 0))
"""
"""Two operators, one queue and one lock. A list has that queue once, or is empty."""


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {
        Sort.TRUTH: z3.BoolVal(False),
        Sort.LOCKS: no_locks(),
        Sort.QUEUES: no_entries(),
        # The program begins at any value, as do the queues' lengths.
        **dict.fromkeys(locking.SETTINGS),
    }
    readings = {**ARITHMETIC, locks.same_queue: lambda one, other: one == other}
    return System(LOCKING.under(rulebook), begins, readings=readings)
