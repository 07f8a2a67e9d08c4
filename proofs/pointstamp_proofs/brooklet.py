"""The theorem of Brooklet's rule, for any program: no firing disturbs another's item."""

import z3

from pointstamp_proofs.duties import Duty, done
from pointstamp_proofs.kernel import Goal, Statement, System, Theorem, axiom, later, on_each_step
from pointstamp_proofs.logic import implies, variables
from pointstamp_proofs.lower import operator_symbol, parameter, state_symbol
from pointstamp_spec import brooklet
from pointstamp_spec.language import firings
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import BROOKLET, Rulebook

reader, items = state_symbol(brooklet.reader), state_symbol(brooklet.items)
store = state_symbol(brooklet.store)()

has_item, first_item = operator_symbol(firings.has_item), operator_symbol(firings.first_item)
later_items, and_then = map(operator_symbol, (firings.later_items, firings.and_then))
is_operator, call = operator_symbol(firings.is_operator), operator_symbol(firings.call)
sent_to, stored = operator_symbol(firings.sent_to), operator_symbol(firings.stored)

q = parameter(brooklet.q)
(p,) = variables("p", Sort.QUEUE)
A, B = variables("A B", Sort.ITEMS)

WORLD = """
(declare-datatype Item ((the_item)))
(define-sort Items () Bool)
(define-fun op.has_item ((A Items)) Bool A)
(define-fun op.and_then ((A Items) (B Items)) Items (or A B))
"""
"""One item, of which a queue has some or none."""

APPENDING = axiom(
    Statement(
        "appending-keeps-the-head",
        "A queue that has an item has the same oldest one when more are appended.",
        implies(
            has_item(A),
            z3.And(has_item(and_then(A, B)), first_item(and_then(A, B)) == first_item(A)),
        ),
        triggers=[[and_then(A, B)]],
    )
)

KEEPS_ITS_TURN = Statement(
    "other-queues-keep-their-heads",
    "A firing leaves each other queue that has an item with the same consumer and oldest item.",
    implies(
        p != q,
        has_item(items(p)),
        z3.And(
            later(has_item(items(p))),
            later(first_item(items(p))) == first_item(items(p)),
            later(reader(p)) == reader(p),
        ),
    ),
)

_result = call(reader(q), first_item(items(q)), q, store)

FIRING = Duty(
    "invoke",
    "for each queue that has an item, and that an operator consumes",
    z3.And(is_operator(reader(q)), has_item(items(q))),
    "That item is gone, and all that one call of the function gave is in the queues and the store.",
    z3.And(
        later(items(p))
        == and_then(z3.If(p == q, later_items(items(p)), items(p)), sent_to(_result, p)),
        later(store) == stored(store, _result),
    ),
)


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = System(BROOKLET.under(rulebook), begins={})
    return [
        Theorem(
            "a-waiting-item-keeps-its-turn",
            "In any Brooklet program, an item at the head of an operator's queue can be fired on, "
            "and stays there until it is, whatever else fires first.",
            [on_each_step(system, Goal(KEEPS_ITS_TURN, [APPENDING])), *done(system, [FIRING], [])],
            WORLD,
        )
    ]
