"""The rules of fencing as a system, and all that Z3 is told of their operators."""

import z3

from pointstamp_proofs.kernel import Ghost, Statement, Step, System, axiom
from pointstamp_proofs.logic import Expression, Formula, function, implies, variables
from pointstamp_proofs.lower import (
    ARITHMETIC,
    Readings,
    declare_state,
    operator_symbol,
    parameter,
    state_symbol,
)
from pointstamp_spec import fencing
from pointstamp_spec.language import stores
from pointstamp_spec.language.stores import Extent, ObjectName, Objects
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import FENCING, Rulebook

# The state

claimed = state_symbol(fencing.claimed)
stored = state_symbol(fencing.stored)
author = state_symbol(fencing.author)
refers = state_symbol(fencing.refers)
transaction = state_symbol(fencing.transaction)
objects = state_symbol(fencing.objects)()
file = state_symbol(fencing.file)
newest = state_symbol(fencing.newest)()
floor = state_symbol(fencing.floor)
starting = state_symbol(fencing.starting)
copying = state_symbol(fencing.copying)
unsure = state_symbol(fencing.unsure)
sure = state_symbol(fencing.sure)
base = state_symbol(fencing.base)
needs = state_symbol(fencing.needs)
owes = state_symbol(fencing.owes)
cursor = state_symbol(fencing.cursor)
serial = state_symbol(fencing.serial)
uploaded = state_symbol(fencing.uploaded)

_LATEST = declare_state("latest", (), Sort.RUN, "The highest run that has put its claim.")
latest = _LATEST()

actor = parameter(fencing.r)
"""The run that takes a step."""

p, q = variables("p q", Sort.RUN)
k, i, s = variables("k i s", Sort.NUMBER)
x, y = variables("x y", Sort.OBJECT)
A, B, C = variables("A B C", Sort.OBJECTS)
(t,) = variables("t", Sort.EXTENT)


def has_put(run: Expression) -> Formula:
    return z3.Or(unsure(run), sure(run))


def has_base(run: Expression) -> Formula:
    return z3.Or(copying(run), unsure(run), sure(run))


def is_trusted(run: Expression) -> Formula:
    """The run has confirmed its last manifest, or still could."""
    return z3.Or(sure(run), z3.And(unsure(run), run == latest))


# The operators

listed_in = operator_symbol(stores.listed_in)
start_of = operator_symbol(stores.start_of)
end_of = operator_symbol(stores.end_of)
byte_at = operator_symbol(stores.byte_at)


@function([Sort.OBJECT], Sort.RUN, r"\mathrm{run}(#1)")
def run_in_name(name: ObjectName) -> int:
    """The run whose number an object's name bears."""
    return name.run


@function([Sort.OBJECT], Sort.NUMBER, r"\mathrm{serial}(#1)")
def serial_in_name(name: ObjectName) -> int:
    """The serial that an object's name bears."""
    return name.serial


@function([], Sort.OBJECTS, r"\emptyset")
def no_objects() -> Objects:
    """No objects."""
    return frozenset()


@function([], Sort.EXTENT, r"\varepsilon")
def no_extent() -> Extent:
    """No bytes, at the start of the file."""
    return Extent()


def is_later(name: Expression, run: Expression, number: Expression) -> Formula:
    """The object was put by a newer run, or by this one with a higher serial."""
    its_run = run_in_name(name)
    return z3.Or(its_run > run, z3.And(its_run == run, serial_in_name(name) > number))


_READINGS: Readings = {
    **ARITHMETIC,
    stores.no_run: lambda: z3.IntVal(0),
    stores.next_run: lambda run: run + 1,
    stores.previous_run: lambda run: run - 1,
    stores.no_newer_than: lambda one, other: one <= other,
}

_added = operator_symbol(stores.with_object)(A, y)
_removed = operator_symbol(stores.without_object)(A, y)
_is_named_for = operator_symbol(stores.named_for)(x, p)
_is_named_by_then = operator_symbol(stores.named_by_then)(x, p, s)
_is_drawn = operator_symbol(stores.drawn_from)(A, B, C, s)

_OBJECT_LAWS = (
    Statement(
        "no-object-is-in-the-empty-set",
        "The empty set has no objects.",
        z3.Not(listed_in(x, no_objects())),
    ),
    Statement(
        "adding-an-object",
        "To add an object to a set adds that one alone.",
        listed_in(x, _added) == z3.Or(listed_in(x, A), x == y),
    ),
    Statement(
        "removing-an-object",
        "To remove an object from a set removes that one alone.",
        listed_in(x, _removed) == z3.And(listed_in(x, A), x != y),
    ),
    Statement(
        "named-for-a-run",
        "An object is named for the run whose number its name bears.",
        _is_named_for == (run_in_name(x) == p),
    ),
    Statement(
        "names-sort-by-run-then-serial",
        "Names are compared by run, and then by serial.",
        _is_named_by_then == z3.Not(is_later(x, p, s)),
    ),
    Statement(
        "drawn-from-two-sets",
        "Each object of a set that is drawn from two others is in the first of them, or is in the "
        "second with a high enough serial.",
        implies(
            _is_drawn,
            listed_in(x, A),
            z3.Or(listed_in(x, B), z3.And(listed_in(x, C), serial_in_name(x) > s)),
        ),
    ),
)
OBJECT_LAWS = [axiom(law) for law in _OBJECT_LAWS]

EXTENTS_RUN_FORWARDS = axiom(
    Statement(
        "extents-run-forwards",
        "An extent ends no earlier than it starts.",
        start_of(t) <= end_of(t),
    )
)

WORLD = """
(declare-datatype Object ((the_object)))
(define-sort Objects () Bool)
(define-fun op.run_in_name ((x Object)) Int 1)
(define-fun op.serial_in_name ((x Object)) Int 1)
(define-fun op.no_objects () Objects false)
(define-fun op.listed_in ((x Object) (A Objects)) Bool A)
(define-fun op.with_object ((A Objects) (x Object)) Objects true)
(define-fun op.without_object ((A Objects) (x Object)) Objects false)
(define-fun op.named_for ((x Object) (p Int)) Bool (= p 1))
(define-fun op.named_by_then ((x Object) (p Int) (s Int)) Bool (or (> p 1) (and (= p 1) (>= s 1))))
(define-fun op.drawn_from ((A Objects) (B Objects) (C Objects) (s Int)) Bool
  (=> A (or B (and C (< s 1)))))
(define-sort Extent () Bool)
(define-fun op.no_extent () Extent false)
(define-fun op.start_of ((t Extent)) Int 0)
(define-fun op.end_of ((t Extent)) Int (ite t 1 0))
(define-fun op.byte_at ((t Extent) (i Int)) Int (ite (and t (= i 0)) 1 0))
"""
"""One object, and one byte of output. Runs and manifests stay unbounded."""


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {
        Sort.TRUTH: z3.BoolVal(False),
        Sort.NUMBER: z3.IntVal(0),
        Sort.RUN: z3.IntVal(0),
        Sort.OBJECTS: no_objects(),
        Sort.EXTENT: no_extent(),
    }
    ghost = Ghost(_LATEST, lambda: 0, _next_latest)
    return System(FENCING.under(rulebook), begins, [ghost], _READINGS)


def _next_latest(step: Step) -> Expression | None:
    if claimed not in step.assignments:
        return None
    return z3.If(step.after(claimed(latest + 1)), latest + 1, latest)
