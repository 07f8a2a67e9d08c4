"""The runs of a dataflow, with checkpoints and crashes, for any number of workers."""

from collections.abc import Mapping

import z3

from pointstamp_proofs.dataflow.history import history_ghosts
from pointstamp_proofs.dataflow.laws.workers import EVERYONE
from pointstamp_proofs.dataflow.sums import SUMS, opening_below
from pointstamp_proofs.dataflow.vocabulary import ACTOR, WORKERS, is_worker, op
from pointstamp_proofs.kernel import KernelError, System
from pointstamp_proofs.logic import Expression, Formula, symbols_in, z3_sort
from pointstamp_proofs.lower import lower
from pointstamp_spec import recovery, rules
from pointstamp_spec.language.terms import Name, Rule, Sort, Variable
from pointstamp_spec.rulebook import DATAFLOW, Rulebook

BEGINS: Mapping[Variable | Sort, Expression] = {
    recovery.workers: EVERYONE,
    rules.view: opening_below(WORKERS),
    Sort.COUNTS: op.zero(),
    Sort.ANNOUNCEMENTS: op.no_announcements(),
    Sort.MESSAGES: op.no_messages(),
    Sort.WORKERS: op.no_workers(),
    Sort.IMAGE: op.no_image(),
    Sort.TRUTH: z3.BoolVal(False),
}
"""Scripts and memories are the program's, so they may begin as anything."""


def dataflow_system(rulebook: Rulebook) -> System:
    rule_set = DATAFLOW.under(rulebook)
    plain = System(rule_set, BEGINS, ranges=ranges).steps
    crash = (*plain["crash"].guards, *plain["crash"].assignments.values())
    if any(symbols_in(ACTOR) <= symbols_in(term) for term in crash):
        raise KernelError("crash may not use its worker, which can be the supervisor")
    return System(rule_set, BEGINS, [*SUMS, *history_ghosts(plain)], ranges=ranges)


def ranges(rule: Rule, name: Name, value: Expression) -> list[Formula]:
    """An action names workers that exist. So no step reads a cell of any other integer."""
    return [is_worker(value)] if name.sort is Sort.WORKER and rule.name != "crash" else []


def rule_of(system: System, name: str) -> Rule:
    return next(rule for rule in system.rule_set.rules if rule.name == name)


def allows(rule: Rule, *values: Expression) -> Formula:
    """The rule's guards hold for these values of its parameters."""
    pairs = list(zip(rule.parameters, values, strict=True))
    within = [each for name, value in pairs for each in ranges(rule, name, value)]
    bound = {name.name: value for name, value in pairs}
    return z3.And(*within, *(lower(guard, bound, {}) for guard in rule.guards))


def enabled(rule: Rule) -> Formula:
    values = [z3.Const(f"{name.symbol}!rule", z3_sort(name.sort)) for name in rule.parameters]
    return z3.Exists(values, allows(rule, *values))
