"""Times, inside any number of loops, and why they are partially ordered."""

from z3 import And, Or

from pointstamp_proofs.kernel import Statement, axiom, follows
from pointstamp_proofs.logic import Expression, Formula, function, implies, variables
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.time import Time

TIME, NUMBER = Sort.TIME, Sort.NUMBER


@function([TIME], NUMBER, r"\mathrm{epoch}(#1)")
def time_epoch(time: Time) -> int:
    """The time's epoch, which may be any integer."""
    return time.epoch


@function([TIME], NUMBER, r"\mathrm{depth}(#1)")
def time_depth(time: Time) -> int:
    """How many counters the time has."""
    return len(time.counters)


@function([TIME, NUMBER], NUMBER, "{#1}_{#2}")
def time_counter(time: Time, position: int) -> int:
    """One of the time's counters. The outermost loop's is at position 0."""
    return time.counters[position]


@function([TIME, TIME], NUMBER, r"\mathrm{shared}(#1, #2)")
def shared_counters(one: Time, other: Time) -> int:
    """How many counters the times have in common before the first difference."""
    alike = [mine == theirs for mine, theirs in zip(one.counters, other.counters, strict=False)]
    return [*alike, False].index(False)


@function([TIME, TIME], Sort.TRUTH, r"#1 \leq #2")
def no_later(one: Time, other: Time) -> bool:
    """The first time is at or before the second."""
    return one <= other


def below(position: Expression, limit: Expression) -> Formula:
    """The position is in ``range(limit)``."""
    return And(position >= 0, position < limit)


t, u, w = variables("t u w", TIME)
(i,) = variables("i", NUMBER)
_shared = shared_counters(t, u)

# Definitions

SHARED_AGREE = axiom(
    Statement(
        "shared-counters-agree",
        "Two times agree on the counters that they share.",
        implies(below(i, _shared), time_counter(t, i) == time_counter(u, i)),
        [[_shared, time_counter(t, i)], [_shared, time_counter(u, i)]],
    )
)
SHARED_END = axiom(
    Statement(
        "shared-counters-end",
        "The shared counters end where either time runs out, or else where the two differ.",
        And(
            _shared >= 0,
            _shared <= time_depth(t),
            _shared <= time_depth(u),
            implies(
                _shared < time_depth(t),
                _shared < time_depth(u),
                time_counter(t, _shared) != time_counter(u, _shared),
            ),
        ),
        [[_shared]],
    )
)
SAME_TIME = axiom(
    Statement(
        "time-is-epoch-and-counters",
        "Times with the same epoch and the same counters are equal.",
        implies(
            time_epoch(t) == time_epoch(u),
            _shared == time_depth(t),
            _shared == time_depth(u),
            t == u,
        ),
        [[_shared]],
    )
)
NO_LATER = axiom(
    Statement(
        "no-later-defined",
        "One time is no later than another if the epochs are in order, and its counters either "
        "run out or are less at the first difference. That is how Python compares tuples.",
        no_later(t, u)
        == And(
            time_epoch(t) <= time_epoch(u),
            Or(
                _shared == time_depth(t),
                And(_shared < time_depth(u), time_counter(t, _shared) < time_counter(u, _shared)),
            ),
        ),
        [[no_later(t, u)]],
    )
)

COMPARISON = (SHARED_AGREE, SHARED_END, NO_LATER)
"""All that it takes to compare two times by their counters."""

# The order

TIME_REFLEXIVE = follows(
    Statement("time-reflexive", "A time is no later than itself.", no_later(t, t)), *COMPARISON
)
TIME_TRANSITIVE = follows(
    Statement(
        "time-transitive",
        "A time that is no later than a second, which is no later than a third, is no later than "
        "the third.",
        implies(no_later(t, u), no_later(u, w), no_later(t, w)),
        [[no_later(t, u), no_later(u, w)]],
    ),
    *COMPARISON,
)
TIME_ANTISYMMETRIC = follows(
    Statement(
        "time-antisymmetric",
        "Two times, each no later than the other, are equal.",
        implies(no_later(t, u), no_later(u, t), t == u),
        [[no_later(t, u), no_later(u, t)]],
    ),
    *COMPARISON,
    SAME_TIME,
)
