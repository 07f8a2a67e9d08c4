"""Every exported obligation, confirmed by cvc5, and every theorem under other seeds of Z3's."""

import os

import pytest

from pointstamp_proofs.export import export
from pointstamp_proofs.kernel import Status, prove
from pointstamp_proofs.theorems import theorems

pytestmark = [
    pytest.mark.skipif(not os.environ.get("POINTSTAMP_TEST_CVC5"), reason="run `tox -e cvc5`"),
    pytest.mark.timeout(600),
]


def cvc5_answer(text):
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("enum-inst", "true")
    solver.setOption("rlimit-per", "2000000")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "obligation")
    said = ""
    while not (command := parser.nextCommand()).isNull():
        said += command.invoke(solver, parser.getSymbolManager())
    return said.strip()


def test_cvc5_confirms_every_obligation(tmp_path):
    standard = theorems()
    export(standard, tmp_path)
    exported = sorted(tmp_path.iterdir())
    assert len(exported) == len({each for theorem in standard for each in theorem.obligations})
    assert [path.name for path in exported if cvc5_answer(path.read_text()) != "unsat"] == []

    # Without its goal, an obligation is only hypotheses, and those are no contradiction.
    (path,) = (each for each in exported if "notify-waits-until-done" in each.name)
    *hypotheses, _goal, check = path.read_text().splitlines()
    assert cvc5_answer("\n".join([*hypotheses, check])).split()[0] in ("sat", "unknown")


@pytest.mark.parametrize("seed", [101, 202, 303])
def test_the_theorems_hold_under_another_seed(seed):
    assert [each.failures for each in prove(theorems(), seed) if each.status != Status.PROVED] == []
