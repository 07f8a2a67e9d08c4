"""The words in which the proofs speak of a dataflow's state."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import z3

from pointstamp_proofs.logic import Expression, Formula, Kind, Symbol, declare, new_sort, variables
from pointstamp_proofs.lower import operator_symbol, parameter, state_symbol
from pointstamp_spec import recovery, rules
from pointstamp_spec.language import images, operators
from pointstamp_spec.language.terms import Sort


class Symbols:
    """The Z3 function for each name in some modules of the specification."""

    def __init__(self, symbol_of: Callable[[Any], Symbol], *modules: ModuleType) -> None:
        self._symbol_of = symbol_of
        self._named = {name: value for module in modules for name, value in vars(module).items()}

    def __getattr__(self, name: str) -> Symbol:
        if name.startswith("_") or name not in self._named:
            raise AttributeError(name)
        return self._symbol_of(self._named[name])


op = Symbols(operator_symbol, operators, images)
"""The operators, as in ``op.plus(a, b)``."""

now = Symbols(state_symbol, rules, recovery)
"""The variables, as in ``now.view(p)``."""

MESSAGE, LANE, CLAIM = new_sort("Message"), new_sort("Lane"), new_sort("Claim")

WORKERS = declare(Kind.FIXED, "worker_count", (), Sort.NUMBER, "N", "The number of workers.")()

ACTOR = parameter(rules.p)
"""The worker that takes the step."""

p, q = variables("p q", Sort.WORKER)
i, j, k = variables("i j k", Sort.NUMBER)
x, y = variables("x y", Sort.POINTSTAMP)
(v,) = variables("v", Sort.STAGE)
(t,) = variables("t", Sort.TIME)
c, d = variables("c d", Sort.CHANNEL)
(m,) = variables("m", MESSAGE)
a, b = variables("a b", CLAIM)


def is_worker(*numbers: Expression) -> Formula:
    return z3.And([bound for number in numbers for bound in (number >= 0, number < WORKERS)])
