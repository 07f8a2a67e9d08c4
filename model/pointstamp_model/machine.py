"""The interpreter of a rule set that runs no vertex code: its rules are all there is to it."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from pointstamp_model.compile import Bindings, Compiler, Evaluator
from pointstamp_model.state import State
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.plan import Plan
from pointstamp_spec.rulebook import RuleSet

Domains = Mapping[Sort, Collection[Hashable]]
"""The values that a parameter, or the name in a `for_each`, takes for each sort."""


class Firing(NamedTuple):
    """A rule's name, and a value for each of its parameters."""

    rule: str
    arguments: tuple[Hashable, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule}({', '.join(map(str, self.arguments))})"


class Machine:
    """The transition system of a rule set, over finite domains."""

    def __init__(self, rule_set: RuleSet, domains: Domains, plan: Plan | None = None) -> None:
        self.rule_set = rule_set
        self.domains = domains
        self.order = CouldResultIn(plan or Plan({}, {}))
        self._compiler = Compiler(self.order, len(domains.get(Sort.WORKER, ())), domains)
        self._rules = {rule.name: self._compiler.rule(rule) for rule in rule_set.rules}

    def initial(self) -> State:
        state = State({})
        for update in self.rule_set.initially:
            state = state.with_cells(dict(self._compiler.update(update)(state, {})))
        return state

    def enabled(self, state: State) -> list[Firing]:
        return [firing for firing, allows, bindings in self._offers if allows(state, bindings)]

    def allows(self, state: State, firing: Firing) -> bool:
        return bool(self._rules[firing.rule].allows(state, self.bindings(firing)))

    def step(self, state: State, firing: Firing) -> State:
        if not self.allows(state, firing):
            raise ValueError(f"not enabled: {firing}")
        changes = self._rules[firing.rule].changes(state, self.bindings(firing))
        return state.with_cells(dict(changes))

    def bindings(self, firing: Firing) -> dict[str, Hashable]:
        names = [parameter.name for parameter in self._rules[firing.rule].rule.parameters]
        return dict(zip(names, firing.arguments, strict=True))

    @cached_property
    def firings(self) -> list[Firing]:
        """Every firing, enabled or not."""
        return [
            Firing(rule.name, arguments)
            for rule in self.rule_set.rules
            for arguments in product(*(self.domains[name.sort] for name in rule.parameters))
        ]

    @cached_property
    def menu(self) -> Sequence[Firing]:
        """Those that `enabled` considers."""
        return self.firings

    @cached_property
    def _offers(self) -> list[tuple[Firing, Evaluator, Bindings]]:
        return [(each, self._rules[each.rule].allows, self.bindings(each)) for each in self.menu]
