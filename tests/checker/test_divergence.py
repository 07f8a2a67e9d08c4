import pytest

import pointstamp as ps
from pointstamp_checker import check
from tests.checker.flows import flow_of, gathered


class MixesEpochs(ps.Vertex):
    def __init__(self):
        self.total = 0

    def on_recv(self, port, record, time):
        self.total += record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.total, time)
        self.total = 0


def among_maps(numbers):
    totals = gathered(MixesEpochs)(numbers.map(lambda n: -n).map(abs))
    return totals.map(str).map(lambda text: text + "!")


mixed = flow_of(among_maps, sample=[[9], [7]])


@pytest.mark.parametrize("seed", range(4))
def test_both_runs_are_shown_at_the_vertex_to_blame(cli, seed):
    (violation,) = check(mixed, seed=seed, schedules=60).violations
    for text in (violation.explanation, cli("replay", violation.file).stdout):
        table = text.split("first differ at MixesEpochs")[1]
        rows = [line.split(" | ") for line in table.splitlines() if " | " in line]
        runs = ["\n".join(column) for column in zip(*rows, strict=True)]
        marked = next(row for row in rows if row[0].strip().startswith(">"))
        assert marked[0].strip("> ") != marked[1]
        assert all(left.strip() == right for left, right in rows[1 : rows.index(marked)])
        wrong, right = sorted(runs, key=lambda run: "sends [9] at (0)" in run)
        assert wrong.index("gets [7] at (1)") < wrong.index("sends [16] at (0)")
        assert right.index("sends [9] at (0)") < right.index("gets [7] at (1)")
        assert "...;" not in text
