import json

import pytest
import z3
from click.testing import CliRunner

from pointstamp.cli.main import main
from pointstamp_checker.proving import outcomes
from pointstamp_proofs import dataflow, order
from pointstamp_proofs.kernel import Theorem

PREAMBLE = """
from dataclasses import replace

from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rules import *
"""
HASTY = "NOTIFY = replace(NOTIFY, guards=NOTIFY.guards[:-1])"
POLITE = "LEARN = replace(LEARN, guards=(*LEARN.guards, op.negation(op.nonzero(unsent[p]))))"
OPAQUE = """
@op.operator([Sort.COUNTS], Sort.COUNTS, "#1")
def itself(counts):
    return counts

FLUSH = replace(FLUSH, updates=(*FLUSH.updates[:-1], unsent[p].becomes(itself(op.zero()))))
"""


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def prove_notification_safety(tmp_path, monkeypatch):
    """`prove --rules`, on one theorem for the sake of time."""

    def only_that(rulebook):
        return [each for each in dataflow.theorems(rulebook) if each.name == "notification-safety"]

    def prove(change, *flags):
        (tmp_path / "changed.py").write_text(PREAMBLE + change)
        return CliRunner().invoke(main, ["prove", "--rules", "changed.py", *flags])

    monkeypatch.setattr(outcomes, "theorems", only_that)
    monkeypatch.setattr("pointstamp_checker.refutation.HARM_STEPS", 1)
    return prove


def test_a_harmful_change_is_refuted_by_a_schedule_that_replays(prove_notification_safety):
    result = prove_notification_safety(HASTY, "--json")
    (theorem,) = json.loads(result.stdout)["theorems"]
    assert (result.exit_code, theorem["status"]) == (1, "refuted")
    assert "is notified" in theorem["schedule"][-1]

    replayed = CliRunner().invoke(main, ["replay", theorem["file"]])
    assert replayed.exit_code == 1
    assert "notification-safety is violated" in replayed.stdout


def test_a_harmless_change_is_proved(prove_notification_safety):
    result = prove_notification_safety(POLITE, "--axioms")
    assert result.exit_code == 0
    assert "proved   notification-safety" in result.stdout
    assert "- finite-support: Counts are zero" in result.stdout


@pytest.mark.slow
def test_a_change_that_the_proof_cannot_follow_is_unknown(prove_notification_safety, monkeypatch):
    monkeypatch.setattr("pointstamp_checker.refutation.STEPS", {"dataflow": 2_000})
    result = prove_notification_safety(OPAQUE)
    assert result.exit_code == 3
    assert "unknown  notification-safety" in result.stdout
    assert ": flush" in result.stdout


def test_a_harm_is_reported_though_every_theorem_is_proved(prove_notification_safety, monkeypatch):
    monkeypatch.setattr(outcomes, "theorems", lambda rulebook: order.theorems()[:1])
    headless = "LEARN = replace(LEARN, guards=())"
    result = prove_notification_safety(headless)
    assert result.exit_code == 1
    assert "1 of 1 theorems proved" in result.stdout
    assert "violated steps-are-defined" in result.stdout

    (harm,) = json.loads(prove_notification_safety(headless, "--json").stdout)["harms"]
    assert (harm["name"], len(harm["schedule"])) == ("steps-are-defined", 1)
    assert "head has no value" in harm["message"]
    replayed = CliRunner().invoke(main, ["replay", harm["file"]])
    assert replayed.exit_code == 1
    assert "head has no value" in replayed.stdout


def test_a_bad_rules_file_is_bad_input(prove_notification_safety):
    result = prove_notification_safety("NOTIFY = replace(NOTIFY, name='notfy')")
    assert result.exit_code == 2
    assert "notfy" in result.stderr


def test_a_theorem_with_no_proof_is_listed_as_open(monkeypatch):
    unproved = Theorem("fairness", "All is fair.", [], instead="Two workers were exhausted.")
    monkeypatch.setattr(outcomes, "theorems", lambda rulebook: [unproved])
    result = CliRunner().invoke(main, ["prove"])
    assert result.exit_code == 3
    assert "open     fairness" in result.stdout
    assert "Two workers were exhausted." in result.stdout


def test_obligations_export_to_a_folder_that_holds_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(outcomes, "theorems", lambda rulebook: order.theorems()[:1])
    assert CliRunner().invoke(main, ["prove", "--export", "smt/new"]).exit_code == 0
    files = sorted((tmp_path / "smt/new").iterdir())
    assert len(files) == len(order.theorems()[0].obligations)
    for file in files:
        solver = z3.Solver(ctx=z3.Context())
        solver.from_file(str(file))
        assert solver.check() == z3.unsat

    again = CliRunner().invoke(main, ["prove", "--export", "smt/new"])
    assert (again.exit_code, again.stderr) == (
        2,
        "pointstamp: cannot export to smt/new: it is not empty\n",
    )
