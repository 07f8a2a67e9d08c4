"""That a rule does its work. One that never fired, or changed nothing, would keep any invariant."""

from collections.abc import Sequence
from typing import NamedTuple

import z3

from pointstamp_proofs.kernel import Fact, Goal, Statement, System, follows, on_each_step
from pointstamp_proofs.logic import Formula, implies


class Duty(NamedTuple):
    rule: str
    when: str
    condition: Formula
    """Of a state and the rule's parameters."""
    what: str
    result: Formula
    """Of a step."""


def done(system: System, duties: Sequence[Duty], using: Sequence[Fact]) -> list[Fact]:
    """Each rule is enabled whenever its condition holds, and each step of it has its result."""
    facts = []
    for rule, when, condition, what, result in duties:
        ranges, guards = _ranges_and_guards(system, rule)
        # A rule without guards needs no such part, until a changed rulebook gives it one.
        if guards:
            enabled = implies(*ranges, condition, z3.And(guards))
            prose = f"The rule `{rule}` is enabled {when}."
            facts.append(follows(Statement(f"{rule}-is-enabled", prose, enabled), *using))
        works = Statement(f"{rule}-does-its-work", what, result)
        facts.append(on_each_step(system, Goal(works, using), [rule]))
    return facts


def _ranges_and_guards(system: System, name: str) -> tuple[Sequence[Formula], Sequence[Formula]]:
    (rule,) = (each for each in system.rule_set.rules if each.name == name)
    assumed = system.steps[name].guards
    split = len(assumed) - len(rule.guards) - len(rule.contract)
    return assumed[:split], assumed[split:]
