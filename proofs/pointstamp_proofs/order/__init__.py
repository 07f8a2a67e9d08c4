"""The orders on times and on pointstamps."""

from pointstamp_proofs.kernel import Statement, Theorem, axiom
from pointstamp_proofs.logic import function, implies, variables
from pointstamp_proofs.lower import operator_symbol, precedes
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.time import Time

could_result_in = operator_symbol(op.could_result_in)


@function([Sort.TIME, Sort.TIME], Sort.TRUTH, r"#1 \leq #2")
def no_later(one: Time, other: Time) -> bool:
    """The first time is at or before the second."""
    return one <= other


@function([Sort.POINTSTAMP], Sort.TIME, r"\mathrm{time}(#1)")
def time_of(pointstamp: Pointstamp) -> Time:
    """The pointstamp's time."""
    return pointstamp.time


@function([Sort.POINTSTAMP, Sort.STAGE], Sort.TRUTH, r"\mathrm{input}(#1, #2)")
def is_input(pointstamp: Pointstamp, stage: str) -> bool:
    """The pointstamp is at an input port of the stage."""
    return pointstamp.location[:2] == (stage, "in")


@function([Sort.POINTSTAMP, Sort.STAGE], Sort.TRUTH, r"\mathrm{output}(#1, #2)")
def is_output(pointstamp: Pointstamp, stage: str) -> bool:
    """The pointstamp is at an output port of the stage."""
    return pointstamp.location[:2] == (stage, "out")


x, y, z = variables("x y z", Sort.POINTSTAMP)
t, u, w = variables("t u w", Sort.TIME)
(v,) = variables("v", Sort.STAGE)
_cri = could_result_in

REFLEXIVE = axiom(Statement("reflexive", "", _cri(x, x)))
TRANSITIVE = axiom(
    Statement(
        "transitive", "", implies(_cri(x, y), _cri(y, z), _cri(x, z)), [[_cri(x, y), _cri(y, z)]]
    )
)
ANTISYMMETRIC = axiom(
    Statement(
        "antisymmetric", "", implies(_cri(x, y), _cri(y, x), x == y), [[_cri(x, y), _cri(y, x)]]
    )
)
TIME_REFLEXIVE = axiom(Statement("time-reflexive", "", no_later(t, t)))
TIME_TRANSITIVE = axiom(
    Statement(
        "time-transitive",
        "",
        implies(no_later(t, u), no_later(u, w), no_later(t, w)),
        [[no_later(t, u), no_later(u, w)]],
    )
)
TIME_ANTISYMMETRIC = axiom(
    Statement(
        "time-antisymmetric",
        "",
        implies(no_later(t, u), no_later(u, t), t == u),
        [[no_later(t, u), no_later(u, t)]],
    )
)
THROUGH = axiom(
    Statement(
        "through",
        "",
        implies(is_input(x, v), is_output(y, v), no_later(time_of(x), time_of(y)), precedes(x, y)),
        [[is_input(x, v), is_output(y, v)]],
    )
)

WORLD = """
(declare-datatype Pointstamp ((the_point)))
(declare-datatype Time ((the_time)))
(declare-datatype Stage ((the_stage)))
(define-fun op.could_result_in ((x Pointstamp) (y Pointstamp)) Bool true)
(define-fun op.no_later ((t Time) (u Time)) Bool true)
(define-fun op.time_of ((x Pointstamp)) Time the_time)
(define-fun op.is_input ((x Pointstamp) (v Stage)) Bool false)
(define-fun op.is_output ((x Pointstamp) (v Stage)) Bool true)
"""


def theorems() -> list[Theorem]:
    return []
