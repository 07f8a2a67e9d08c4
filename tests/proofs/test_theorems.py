"""All the theorems. The two proofs are neighbours, so that one process answers what they share."""

import json
from importlib.metadata import entry_points

import pytest
from click.testing import CliRunner

from pointstamp_checker.necessity import survey, without
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.theorems import theorems
from pointstamp_spec.rulebook import RULEBOOK


def test_every_theorem_is_proved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (entry,) = entry_points(group="pointstamp.commands", name="prove")
    result = CliRunner().invoke(entry.load(), ["--json"])
    theorems = {theorem["name"]: theorem for theorem in json.loads(result.stdout)["theorems"]}
    assert {name: each["failures"] for name, each in theorems.items() if each["failures"]} == {}
    assert result.exit_code == 0
    assert {theorem["status"] for theorem in theorems.values()} == {"proved"}
    assert all(theorem["obligations"] > 0 for theorem in theorems.values())
    assert {"no-stall", "consistent-cut", "fenced-run-adds-nothing"} <= theorems.keys()

    # That could-result-in is an order is proved from its definition, and not assumed.
    assumed = {axiom.partition(":")[0] for axiom in theorems["progress-safety"]["assumes"]}
    assert {"finite-support", "could-result-in-only-by-a-path"} <= assumed
    assert not assumed & {"reflexive", "transitive", "antisymmetric"}


@pytest.mark.slow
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
