"""A rule that shirks its work keeps every invariant. Some theorem must still need that work."""

from dataclasses import replace

import pytest

from pointstamp_proofs import dataflow
from pointstamp_proofs.kernel import KernelError, smtlib
from pointstamp_proofs.kernel.verdicts import is_unsatisfiable
from pointstamp_proofs.theorems import theorems
from pointstamp_spec import fencing, propagation, recovery, rules
from pointstamp_spec.language import operators as op
from pointstamp_spec.rulebook import RULEBOOK


def not_updating(rule, variable):
    kept = [update for update in rule.updates if update.target.variable is not variable]
    return replace(rule, updates=tuple(kept))


NEVER_STARTS = op.unfinished(rules.script[rules.p], rules.v)
REWRITES = fencing.author[fencing.n].becomes(fencing.r)
CASES = {
    "a-publication-pays-what-is-owed": replace(recovery.PUBLISH, updates=()),
    "a-recovery-brings-one-worker-up": replace(recovery.RECOVER, updates=()),
    "a-feed-takes-one-feeding": not_updating(rules.FEED, rules.script),
    "callbacks-are-remembered": not_updating(rules.RECEIVE, rules.memory),
    "a-learn-shortens-a-queue": replace(rules.LEARN, updates=()),
    "an-open-claim-can-be-used": replace(rules.START, guards=(*rules.START.guards, NEVER_STARTS)),
    "apply-adds-to-the-view": replace(propagation.APPLY, updates=()),
    "a-stored-manifest-never-changes": replace(fencing.PRUNE, updates=(REWRITES,)),
}


@pytest.mark.slow
@pytest.mark.parametrize("lemma", CASES)
def test_a_rule_that_shirks_breaks_a_proof(lemma):
    rule = CASES[lemma]
    (theorem,) = (
        theorem
        for theorem in theorems({**RULEBOOK, rule.name: rule})
        if lemma in (each.statement.name for each in theorem.lemmas)
    )
    (needed,) = (each for each in theorem.lemmas if each.statement.name == lemma)
    queries = [smtlib.counterexample(obligation) for obligation in needed.obligations]
    assert not all(is_unsatisfiable(query, effort=200_000) for query in queries)


def test_a_crash_that_asks_who_crashed_is_refused():
    asks = replace(recovery.CRASH, guards=(op.among(rules.p, recovery.workers[()]),))
    with pytest.raises(KernelError, match="supervisor"):
        dataflow.theorems({**RULEBOOK, "crash": asks})
