"""The rules of delivery as a system. They use only arithmetic, so there are no axioms."""

import z3

from pointstamp_proofs.kernel import System
from pointstamp_proofs.logic import Expression, variables
from pointstamp_proofs.lower import ARITHMETIC, state_symbol
from pointstamp_spec import delivery
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import DELIVERY, Rulebook

weak = state_symbol(delivery.weak)()
lenient = state_symbol(delivery.lenient)()
issued = state_symbol(delivery.issued)()
ident = state_symbol(delivery.ident)
outbox = state_symbol(delivery.outbox)
sealed = state_symbol(delivery.sealed)()
kept = state_symbol(delivery.kept)
vouched = state_symbol(delivery.vouched)
wire = state_symbol(delivery.wire)
acks = state_symbol(delivery.acks)
promised = state_symbol(delivery.promised)()
effects = state_symbol(delivery.effects)
table = state_symbol(delivery.table)
horizon = state_symbol(delivery.horizon)()
maybe = state_symbol(delivery.maybe)
safe_effects = state_symbol(delivery.safe_effects)
safe_table = state_symbol(delivery.safe_table)
safe_horizon = state_symbol(delivery.safe_horizon)()

x, y = variables("x y", Sort.RECORD)
(i,) = variables("i", Sort.NUMBER)

WORLD = "(declare-datatype Record ((the_record)))"
"""One record. Its ids stay unbounded."""


def system_of(rulebook: Rulebook) -> System:
    begins: dict[Variable | Sort, Expression] = {
        Sort.TRUTH: z3.BoolVal(False),
        Sort.NUMBER: z3.IntVal(0),
        # The settings begin at any value.
        delivery.weak: None,
        delivery.lenient: None,
    }
    return System(DELIVERY.under(rulebook), begins, readings=ARITHMETIC)
