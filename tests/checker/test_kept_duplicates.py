import json

import pytest

import pointstamp as ps
from pointstamp_checker import check


class FirstSighting(ps.Vertex):
    def on_recv(self, port, number, time):
        self.context.keyed_state("new", time)[number] = None
        self.notify_at(time)

    def on_notify(self, time):
        seen = self.context.keyed_state("seen")
        for number in self.context.keyed_state("new", time).keys() - seen.keys():
            seen[number] = None
            self.send_by(0, number, time)
        self.context.discard_state(time)


def flow_with(operator):
    flow = ps.Dataflow()
    operator(flow.input("in", sample=[[1, 2], [3]]).exchange(lambda n: n)).output("out")
    flow.expect("out", lambda inputs: inputs["in"])
    return flow


idempotent = flow_with(lambda numbers: numbers.apply(FirstSighting))
naive = flow_with(lambda numbers: numbers.map(abs))
QUICKLY = {"seed": 0, "schedules": 10, "strategy": "random"}


def test_with_duplicates_kept_the_report_says_at_least_once():
    report = check(idempotent, keep_duplicates="in", **QUICKLY)
    assert report
    assert report.properties["exactly-once"] == "inapplicable"
    assert "delivery is at least once" in report.notes[0]
    assert check(idempotent, **QUICKLY).properties["exactly-once"] == "sampled"


def test_a_flow_that_cannot_bear_duplicates_is_caught_and_replayed(cli):
    assert check(naive, **QUICKLY)
    result = cli("check", f"{__name__}:naive", "--keep-duplicates", "in", "--json")
    assert result.exit_code == 1
    (violation,) = json.loads(result.stdout)["violations"]
    assert cli("replay", violation["file"]).exit_code == 1


def test_an_unknown_input_is_refused():
    with pytest.raises(ps.InputError, match="no input 'other'"):
        check(naive, keep_duplicates=["other"])
