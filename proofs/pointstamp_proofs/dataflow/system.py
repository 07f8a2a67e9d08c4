"""The runs of a dataflow, with checkpoints and crashes, for any number of workers."""

from collections.abc import Mapping

import z3

from pointstamp_proofs.dataflow.history import history_ghosts
from pointstamp_proofs.dataflow.laws.workers import EVERYONE
from pointstamp_proofs.dataflow.sums import SUMS, opening_below
from pointstamp_proofs.dataflow.vocabulary import WORKERS, is_worker, op
from pointstamp_proofs.kernel import System
from pointstamp_proofs.logic import Expression, Formula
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
    return System(rule_set, BEGINS, [*SUMS, *history_ghosts(plain)], ranges=ranges)


def ranges(rule: Rule, name: Name, value: Expression) -> list[Formula]:
    """An action names workers that exist. What crashes may also be the supervisor."""
    return [is_worker(value)] if name.sort is Sort.WORKER and rule.name != "crash" else []
