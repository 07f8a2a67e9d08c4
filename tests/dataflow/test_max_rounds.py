import pytest

import pointstamp as ps
from tests.simulation import simulate


def count_down(numbers):
    return numbers.filter(lambda n: n > 0).map(lambda n: n - 1), numbers.filter(lambda n: n == 0)


def count_down_columns(numbers):
    n = ps.column("n")
    return numbers.filter(n > 0).derive(n=n - 1), numbers.filter(n == 0)


def flow_of(build):
    flow = ps.Dataflow()
    build(flow.input("in")).output("out")
    return flow


def rows(numbers, **options):
    return numbers.iterate(count_down, **options)


def columns(numbers, **options):
    table = numbers.map(lambda n: (n,)).to_columns({"n": int})
    return table.iterate(count_down_columns, **options).rows().map(lambda row: row[0])


@pytest.mark.parametrize("loop", [rows, columns])
def test_a_loop_goes_round_as_often_as_its_limit_and_no_more(loop):
    flow = flow_of(lambda numbers: loop(numbers, name="fuse", max_rounds=7))
    assert simulate(flow, {"in": [[7], [7]]})["out"] == {0: [0], 1: [0]}
    message = (
        r"loop 'fuse' \(test_max_rounds.py, line \d+\) .* after 7 rounds of epoch 1.*max_rounds"
    )
    with pytest.raises(ps.JobError, match=message):
        simulate(flow, {"in": [[7], [8]]})


@pytest.mark.parametrize(("culprit", "number"), [("inner", 6), ("outer", 5)])
def test_of_nested_loops_the_one_that_runs_away_is_named(culprit, number):
    def body(numbers):
        zeros = rows(numbers, name="inner", max_rounds=5)
        return zeros.map(lambda _: 5), zeros

    flow = flow_of(lambda numbers: numbers.iterate(body, name="outer", max_rounds=9))
    with pytest.raises(ps.JobError, match=f"the loop '{culprit}'"):
        simulate(flow, {"in": [[number]]})


class Restless(ps.Vertex):
    """Goes on by notifications alone."""

    def __init__(self, later):
        self.later = later

    def on_recv(self, port, record, time):
        self.notify_at(time)

    def on_notify(self, time):
        self.notify_at(self.later(time))


@pytest.mark.parametrize("later", [ps.Time.next_round, lambda t: t.next_round().end_of_loop()])
def test_a_loop_of_notifications_is_stopped_too(later):
    def body(numbers):
        return numbers.apply(lambda: Restless(later), outputs=2)

    with pytest.raises(ps.JobError, match="after 20 rounds"):
        simulate(flow_of(lambda numbers: numbers.iterate(body, max_rounds=20)), {"in": [[1]]})


def test_the_default_is_as_documented_and_a_limit_adds_no_step():
    limited, free = flow_of(rows).plan(), flow_of(lambda s: rows(s, max_rounds=None)).plan()
    assert {x.max_rounds for s in limited.stages.values() for x in s.round_limits} == {100_000}
    assert not any(stage.round_limits for stage in free.stages.values())
    assert list(limited.edges) == list(free.edges)


@pytest.mark.parametrize("limit", [0, -1, 2.5, "9", True])
def test_a_limit_must_be_a_positive_whole_number(limit):
    with pytest.raises(ps.FlowError, match="max_rounds must be"):
        flow_of(lambda numbers: rows(numbers, max_rounds=limit))


def test_a_stopped_job_resumes_under_a_higher_limit(tmp_path):
    (tmp_path / "in.jsonl").write_text("3000\n")

    def run(max_rounds):
        flow = flow_of(lambda numbers: rows(numbers, max_rounds=max_rounds))
        paths = {"in": tmp_path / "in.jsonl"}, {"out": tmp_path / "out.jsonl"}
        ps.run(flow, *paths, workers=1, checkpoint_dir=tmp_path / "saved", checkpoint_every=0.01)

    with pytest.raises(ps.JobError, match="after 2,000 rounds"):
        run(2000)
    run(None)
    assert (tmp_path / "out.jsonl").read_text() == "0\n"
