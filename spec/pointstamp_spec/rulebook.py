"""Every rule of the specification, by name."""

from collections.abc import Mapping
from typing import NamedTuple

from pointstamp_spec import (
    accumulation,
    brooklet,
    delivery,
    fencing,
    locking,
    partitions,
    propagation,
    recovery,
    rules,
    translation,
    watermarks,
)
from pointstamp_spec.actions import Action
from pointstamp_spec.language.terms import Rule, Update, Variable

Rulebook = Mapping[str, Rule]
"""The rule that goes by each name. A changed protocol is `RULEBOOK` with some rules replaced."""


class RuleSet(NamedTuple):
    """Rules that are read together, with the state that they share."""

    name: str
    variables: tuple[Variable, ...]
    initially: tuple[Update, ...]
    rules: tuple[Rule, ...]

    def under(self, rulebook: Rulebook) -> "RuleSet":
        """The same set, with each rule as the rulebook has it."""
        return self._replace(rules=tuple(rulebook[rule.name] for rule in self.rules))


DATAFLOW = RuleSet(
    "dataflow",
    (*rules.VARIABLES, *recovery.VARIABLES),
    (*rules.INITIALLY, *recovery.INITIALLY),
    (*rules.RULES.values(), *recovery.RULES.values()),
)
PROPAGATION = RuleSet(
    "propagation", propagation.VARIABLES, propagation.INITIALLY, propagation.RULES
)
ACCUMULATION = RuleSet(
    "accumulation", accumulation.VARIABLES, accumulation.INITIALLY, accumulation.RULES
)
FENCING = RuleSet("fencing", fencing.VARIABLES, fencing.INITIALLY, fencing.RULES)
DELIVERY = RuleSet("delivery", delivery.VARIABLES, delivery.INITIALLY, delivery.RULES)
WATERMARKS = RuleSet(
    "watermarks", watermarks.VARIABLES, watermarks.INITIALLY, (*partitions.RULES, *watermarks.RULES)
)
BROOKLET = RuleSet("brooklet", brooklet.VARIABLES, brooklet.INITIALLY, brooklet.RULES)
LOCKING = RuleSet("locking", locking.VARIABLES, locking.INITIALLY, locking.RULES)
TRANSLATION = RuleSet(
    "translation", translation.VARIABLES, translation.INITIALLY, translation.RULES
)

RULE_SETS = (
    *(DATAFLOW, PROPAGATION, ACCUMULATION, FENCING, DELIVERY, WATERMARKS),
    *(BROOKLET, LOCKING, TRANSLATION),
)

RULEBOOK: Rulebook = {rule.name: rule for rule_set in RULE_SETS for rule in rule_set.rules}


def by_action(rulebook: Rulebook, *, with_recovery: bool) -> dict[type[Action], Rule]:
    """The rule by which a dataflow takes each kind of action."""
    standard = rules.RULES | recovery.RULES if with_recovery else rules.RULES
    return {kind: rulebook[rule.name] for kind, rule in standard.items()}
