import json
import subprocess
import sys
from collections import namedtuple
from functools import partial
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp_checker import check, replay
from tests.checker import flows
from tests.checker.flows import MinPerEpoch, flow_of, gathered

BANK = """
import pointstamp as ps

class Account(ps.Vertex):
    def __init__(self):
        self.balance = 0

    def on_recv(self, port, amount, time):
        self.balance += amount
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.balance, time)

flow = ps.Dataflow()
amounts = flow.input("amounts", sample=[[5, -3, 4]])
amounts.exchange(lambda amount: 0).apply(Account).output("balances")
flow.expect("balances", EXPECTED)

@flow.invariant(vertex=Account)
def never_overdrawn(account):
    return account.balance >= LIMIT
"""
QUICK = {"seed": 0, "schedules": 30, "strategy": "random"}
OPTIONS = ["--seed", 0, "--schedules", 30, "--strategy", "random", "--json"]


def write_bank(limit=-3, expected="{0: [6]}"):
    Path("bank.py").write_text(BANK.replace("LIMIT", str(limit)).replace("EXPECTED", expected))


def one_epoch_at_a_time(vertex):
    assert len(vertex.least) <= 1, "two epochs are open"


def test_an_invariant_of_the_file_is_found_shrunk_and_replayed_until_it_is_mended(cli):
    write_bank(limit=0)
    report = json.loads(cli("check", "bank.py", *OPTIONS).stdout)
    (violation,) = report["violations"]
    assert (violation["property"], report["properties"]["invariant"]) == ("invariant", "violated")
    assert violation["steps"] == 2
    replayed = cli("replay", violation["file"])
    assert replayed.exit_code == 1
    for text in (violation["explanation"], replayed.stdout):
        assert "'never_overdrawn' does not hold of 'Account' on worker 0" in text
        assert "bank.py, line 21" in text and "self.balance = -3" in text

    write_bank()
    assert cli("replay", violation["file"]).exit_code == 0
    report = json.loads(cli("check", "bank.py", *OPTIONS).stdout)
    assert report["verdict"] == "holds"
    assert report["properties"]["invariant"] == "sampled"

    Path("bank.py").write_text(Path("bank.py").read_text().partition("@flow")[0])
    gone = cli("replay", violation["file"])
    assert gone.exit_code == 2 and "'never_overdrawn' cannot be found" in gone.stderr


def test_a_replay_sees_a_corrected_expectation(cli):
    write_bank(expected="[[7]]")
    (violation,) = check("bank.py", **QUICK).violations
    assert "has [6] where [7] was expected" in violation.explanation
    assert not replay(violation.file)
    write_bank(expected="{0: [6]}")
    assert replay(violation.file)


def test_listed_records_are_only_for_the_samples_and_a_function_is_for_any_inputs():
    write_bank(expected="[[7]]")
    assert check("bank.py", inputs={"amounts": [[1, 2]]}, **QUICK)

    flow = flow_of(gathered(MinPerEpoch))
    flow.expect("out", lambda inputs: [[max(epoch)] for epoch in inputs["numbers"]])
    (violation,) = check(flow, **QUICK).violations
    (epoch,) = json.loads(Path(violation.file).read_text())["inputs"]["numbers"]
    assert len(epoch) == 2


def test_a_run_ignores_claims_and_does_not_import_the_checker():
    write_bank(limit=99, expected="[[0]]")
    script = """
import sys, bank, pointstamp as ps
if __name__ == "__main__":
    assert ps.run(bank.flow, {"amounts": [[1]]}, workers=1)["balances"] == {0: [1]}
    assert not {"z3", "pointstamp_checker"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("factory", [MinPerEpoch, partial(MinPerEpoch), lambda: MinPerEpoch()])
def test_an_invariant_given_from_python_may_assert(factory):
    flow = flow_of(gathered(factory))
    report = check(flow, invariants=[(MinPerEpoch, one_epoch_at_a_time)], **QUICK)
    (violation,) = report.violations
    assert violation.property == "invariant"
    assert "AssertionError: two epochs are open" in violation.explanation
    assert not replay(violation.file, flow)


def test_an_invariant_of_the_outputs_gets_real_records_and_every_prefix():
    least = namedtuple("least", "value")
    flow = flow_of(lambda numbers: gathered(MinPerEpoch)(numbers).map(least))

    def below(bound):
        return lambda outputs: all(r.value < bound for rs in outputs["out"].values() for r in rs)

    assert check(flow, invariants=[below(8)], **QUICK)
    (violation,) = check(flow, invariants=[below(7)], **QUICK).violations
    assert "least(value=" in violation.explanation
    with pytest.raises(ps.InputError, match="'lambda' cannot be found"):
        replay(violation.file, flow)
    assert not replay(violation.file, flow, invariants=[below(7)])
    assert not check(flow, invariants=[lambda outputs: 1 in outputs["out"]], **QUICK)


def test_output_that_a_crash_rolls_back_is_not_counted_twice():
    def one_each(outputs):
        return all(len(records) == 1 for records in outputs["out"].values())

    assert check(flows.least, crashes=2, invariants=[one_each], **QUICK)


def test_the_exhaustive_search_judges_invariants():
    def in_order(outputs):
        return 0 in outputs["out"]

    flow = flow_of(lambda numbers: numbers.exchange(lambda n: 0), sample=[[0], [1]])
    options = {"strategy": "exhaustive", "cores": 1}
    assert check(flow, invariants=[len], **options).properties["invariant"] == "exhausted"
    flow = flow_of(lambda numbers: numbers.filter(bool).exchange(lambda n: 0), [[0, 2], [1]])
    assert check(flow, invariants=[in_order], **options).properties["invariant"] == "violated"


def test_an_invariant_that_is_never_judged_is_inconclusive():
    flow = flow_of(lambda s: s.concat(s.filter(lambda n: False).apply(flows.FirstPerEpoch)))
    report = check(flow, invariants=[("FirstPerEpoch", id)], **QUICK)
    assert (report.verdict, report.properties["invariant"]) == ("inconclusive", "unreached")


@pytest.mark.parametrize(
    ("invariants", "message"),
    [
        ([("Min", id)], "is about 'Min', which is no vertex of the flow; it has: MinPerEpoch"),
        ([MinPerEpoch], "an invariant is a function"),
        ([(3, len)], "vertex must be"),
        (len, "must be a list"),
    ],
)
def test_a_bad_invariant_is_refused(invariants, message):
    with pytest.raises(ps.PointstampError, match=message):
        check(flows.least, invariants=invariants)
