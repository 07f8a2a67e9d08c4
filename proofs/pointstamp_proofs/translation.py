"""A range window and then `istream` give what CQL defines, for any input and order of firing.

CQL's meaning is the ghost `relation`, which knows nothing of the operators. A tuple that comes at
an instant is counted into the relation of that instant, and of each of the next `span`.
"""

import z3

from pointstamp_proofs.duties import Duty, done
from pointstamp_proofs.kernel import (
    Ghost,
    Goal,
    Statement,
    Step,
    System,
    Theorem,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import TRUE, Expression, Formula, implies, variables
from pointstamp_proofs.lower import ARITHMETIC, declare_state, parameter, state_symbol
from pointstamp_spec import translation
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import TRANSLATION, Rulebook

span = state_symbol(translation.span)()
clock = state_symbol(translation.clock)()
stream = state_symbol(translation.stream)
slid = state_symbol(translation.slid)()
panes = state_symbol(translation.panes)
changes = state_symbol(translation.changes)
streamed = state_symbol(translation.streamed)()
inserted = state_symbol(translation.inserted)

relation = declare_state(
    "relation",
    (Sort.NUMBER, Sort.RECORD),
    Sort.NUMBER,
    "CQL's relation at an instant: how many copies of a tuple came from `span` before it up to it.",
)

u = parameter(translation.u)
(t,) = variables("t", Sort.NUMBER)
(x,) = variables("x", Sort.RECORD)

WORLD = """
(declare-datatype Record ((the_tuple)))
(define-fun state.span () Int 1)
(define-fun state.clock () Int 3)
(define-fun state.slid () Int 2)
(define-fun state.streamed () Int 1)
(define-fun state.stream ((t Int) (x Record)) Int (ite (= t 0) 1 0))
(define-fun state.relation ((t Int) (x Record)) Int (ite (<= 0 t 1) 1 0))
"""
"""One tuple has come, at instant 0, and each operator has an item to pop."""


def _with_the_arrival(instant: Expression, record: Expression) -> Expression:
    is_in_range = z3.And(record == u, instant - span <= clock, clock <= instant)
    return relation(instant, record) + z3.If(is_in_range, 1, 0)


def _relation_after(step: Step, instant: Expression, record: Expression) -> Expression | None:
    return _with_the_arrival(instant, record) if step.name == translation.ARRIVE.name else None


def _for_a_range(*formulas: Formula) -> Formula:
    return implies(span >= 0, *formulas)


_growth = relation(t, x) - relation(t - 1, x)

CURSORS = Statement(
    "the-cursors-follow-the-clock",
    "No operator is ahead of the one that feeds it.",
    z3.And(streamed >= 0, streamed <= slid, slid <= clock),
)
BEGINNING = Statement(
    "nothing-comes-before-the-first-instant",
    "The stream has no tuple before instant 0.",
    implies(t < 0, stream(t, x) == 0),
)
GROWTH = Statement(
    "the-relation-changes-at-its-ends",
    "From one instant to the next, the relation gains what comes, and loses what gets too old.",
    _for_a_range(_growth == stream(t, x) - stream(t - span - 1, x)),
)
PANES = Statement(
    "the-window-keeps-only-its-range",
    "The window's variable holds the tuples of the last instant that it popped and of the `span` "
    "before, and no others.",
    _for_a_range(panes(t, x) == z3.If(z3.And(slid - span - 1 <= t, t < slid), stream(t, x), 0)),
)
CHANGES = Statement(
    "the-queue-holds-differences",
    "Each item between the operators is the relation at its instant, less that at the one before.",
    _for_a_range(streamed <= t, t < slid, changes(t, x) == _growth),
)
OUTPUT = Statement(
    "the-output-so-far",
    "Each instant that `istream` has popped has its answer, and no other has any output.",
    _for_a_range(inserted(t, x) == z3.If(z3.And(t >= 0, t < streamed, _growth > 0), _growth, 0)),
)
ANSWER = Statement(
    "the-output-is-the-bag-difference",
    "At each instant that `istream` has popped, a tuple is output as often as its copies in the "
    "relation exceed those of the instant before.",
    _for_a_range(t >= 0, t < streamed, inserted(t, x) == z3.If(_growth > 0, _growth, 0)),
)
ARRIVAL = Statement(
    "an-arrival-counts-for-its-range",
    "A tuple is counted into the relation of each instant whose range includes the current one.",
    later(relation(t, x)) == _with_the_arrival(t, x),
)
SETTLED = Statement(
    "a-past-relation-never-changes",
    "No step changes the relation at an instant that has ended.",
    implies(t < clock, later(relation(t, x)) == relation(t, x)),
)

DUTIES = (
    Duty(
        "arrive",
        "always",
        TRUE,
        "The input has one more copy.",
        later(stream(clock, u)) == stream(clock, u) + 1,
    ),
    Duty("tick", "always", TRUE, "The instant has ended.", later(clock) == clock + 1),
    Duty(
        "slide",
        "while the window is behind the input",
        slid < clock,
        "The window has popped one more instant.",
        later(slid) == slid + 1,
    ),
    Duty(
        "istream",
        "while it is behind the window",
        streamed < slid,
        "It has popped one more instant.",
        later(streamed) == streamed + 1,
    ),
)


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {Sort.NUMBER: z3.IntVal(0), translation.span: None}
    meaning = Ghost(relation, lambda *_: z3.IntVal(0), _relation_after)
    return System(TRANSLATION.under(rulebook), begins, [meaning], ARITHMETIC)


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = system_of(rulebook)
    *_, kept, _, output = invariants(
        system,
        Goal(CURSORS),
        Goal(BEGINNING, [CURSORS]),
        Goal(GROWTH),
        Goal(PANES, [CURSORS, BEGINNING]),
        Goal(CHANGES, [CURSORS, GROWTH, PANES]),
        Goal(OUTPUT, [CURSORS, CHANGES]),
    )
    return [
        Theorem(
            "range-then-istream-means-what-cql-says",
            "For any range and any input, and in whatever order the two operators fire, the output "
            "at each instant is the bag difference of the window's relation at that instant and at "
            "the one before. The operators can fire until every instant that has ended is "
            "answered, and the window keeps no tuple longer than its range.",
            [
                follows(ANSWER, output),
                on_each_step(system, Goal(ARRIVAL), [translation.ARRIVE.name]),
                on_each_step(system, Goal(SETTLED)),
                kept,
                *done(system, DUTIES, []),
            ],
            WORLD,
        )
    ]
