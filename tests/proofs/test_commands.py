import json
from importlib.metadata import entry_points

import pytest
import z3
from click.testing import CliRunner

from pointstamp_proofs import commands
from pointstamp_proofs.kernel import Obligation, Theorem

n = z3.Int("n")


def test_prove_prints_the_theorems_as_json():
    (entry,) = entry_points(group="pointstamp.commands", name="prove")
    result = CliRunner().invoke(entry.load(), ["--json"])
    assert result.exit_code == 0
    theorems = {theorem["name"]: theorem for theorem in json.loads(result.stdout)["theorems"]}
    assert {"progress-safety", "notification-safety"} <= theorems.keys()
    for theorem in theorems.values():
        assert theorem.keys() == {"name", "status", "obligations", "assumes"}
        assert theorem["status"] == "proved"
        assert theorem["obligations"] > 0
        assert any("partial order" in assumption for assumption in theorem["assumes"])


@pytest.mark.parametrize(
    ("hypotheses", "exit_code", "lines"),
    [
        ([n > 1], 0, ["proved   positive", "1 of 1 theorems proved"]),
        ([n < 1], 1, ["refuted  positive", "sign: Z3 found a counterexample", "0 of 1"]),
        ([n < n], 3, ["unknown  positive", "sign: its hypotheses may never hold", "0 of 1"]),
    ],
)
def test_the_report_and_exit_status_follow_the_results(monkeypatch, hypotheses, exit_code, lines):
    theorem = Theorem("positive", "It is positive.", [Obligation("sign", hypotheses, n > 0)])
    monkeypatch.setattr(commands, "theorems", lambda: [theorem])
    result = CliRunner().invoke(commands.prove)
    assert result.exit_code == exit_code
    for line in [*lines, "It is positive.", "Trusted:"]:
        assert line in result.stdout
