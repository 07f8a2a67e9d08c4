"""The world in which the proofs live: some workers, and a partial order of pointstamps."""

from collections.abc import Callable
from inspect import signature
from typing import Any, TypeAlias

import z3

from pointstamp_spec.language.terms import Sort

# Z3 has no type annotations. These names say what an expression stands for.
Expression: TypeAlias = Any
Formula: TypeAlias = Any
Integer: TypeAlias = Any
Point: TypeAlias = Any


def z3_sort(sort: Sort) -> Any:
    """Workers are integers, so that sums can run over them. Other sorts have no structure."""
    if sort is Sort.TRUTH:
        return z3.BoolSort()
    if sort is Sort.WORKER:
        return z3.IntSort()
    return z3.DeclareSort(sort.name.title())


POINT = z3_sort(Sort.POINTSTAMP)

WORKERS = z3.Int("workers")
"""How many workers there are. Nothing bounds it."""

could_result_in = z3.Function("could_result_in", POINT, POINT, z3.BoolSort())


def precedes(cause: Point, effect: Point) -> Formula:
    return z3.And(could_result_in(cause, effect), cause != effect)


def is_worker(*indices: Integer) -> Formula:
    return z3.And([z3.And(index >= 0, index < WORKERS) for index in indices])


def new_point(name: str) -> Point:
    """A pointstamp about which nothing is known."""
    return z3.FreshConst(POINT, name)


def every_point(body: Callable[..., Formula]) -> Formula:
    points = [new_point(name) for name in signature(body).parameters]
    return z3.ForAll(points, body(*points))


def some_point(body: Callable[[Point], Formula]) -> Formula:
    point = new_point("some")
    return z3.Exists([point], body(point))


def every_worker(body: Callable[[Integer], Formula]) -> Formula:
    worker = z3.FreshInt("worker")
    return z3.ForAll([worker], z3.Implies(is_worker(worker), body(worker)))


AXIOMS = (
    WORKERS >= 1,
    every_point(lambda x: could_result_in(x, x)),
    every_point(
        lambda x, y: z3.Implies(z3.And(could_result_in(x, y), could_result_in(y, x)), x == y)
    ),
    every_point(
        lambda x, y, z: z3.Implies(
            z3.And(could_result_in(x, y), could_result_in(y, z)), could_result_in(x, z)
        )
    ),
)
"""What every obligation may assume."""
