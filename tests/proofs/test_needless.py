"""A guard whose removal leads to no bad run is one that no theorem needs."""

from pointstamp_checker.necessity import survey, without
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.theorems import theorems
from pointstamp_spec.rulebook import RULEBOOK


def test_every_theorem_is_proved_without_the_guards_that_have_no_bad_run():
    needless = [each for each in survey() if each.refutation is None]
    assert needless

    # Fewer guards only allow more runs, so it is enough to remove them all at once.
    rulebook = RULEBOOK
    for each in sorted(needless, key=lambda each: -each.index):
        rulebook = without(rulebook, each.rule, each.kind, each.index)
    for each in needless:
        rule = rulebook[each.rule]
        assert each.term not in (*rule.guards, *rule.contract)

    results = prove(theorems(rulebook))
    assert {each.theorem.name: each.failures for each in results if each.failures} == {}
    assert {each.status for each in results} == {Status.PROVED}
