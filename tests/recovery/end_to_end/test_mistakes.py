"""Mistakes that would otherwise lose or mix up data in silence."""

import shutil
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import command, finish, run, start, stop


def unchanged(record):
    return record


def after_one_epoch(flow, records, outputs=None, **options):
    with start(flow, None, outputs, **options) as job:
        job.input("in").send_epoch(records)
        job.probe("out").wait(0)
        stop(job)


@pytest.mark.parametrize("path", ["out.txt", "out.parquet", "parts/"])
def test_a_job_does_not_write_where_another_has_since_it_started(path):
    flow = flows.copying(unchanged)
    with pytest.raises(ps.JobError, match="something else has written"):  # noqa: SIM117
        with start(flow, None, {"out": path}) as slow:
            run(flow, {"in": [[111, 222]]}, {"out": path}, checkpoint_dir="other")
            theirs = next(Path(path).glob("part-*"), Path(path))
            published = theirs.read_bytes()
            slow.input("in").send(7)
    assert theirs.read_bytes() == published


def test_a_folder_of_parts_may_move_but_not_be_swapped():
    flow = flows.copying(unchanged)
    after_one_epoch(flow, [1], {"out": "parts/"})
    with pytest.raises(ps.CheckpointError, match="another folder"):
        start(flow, None, {"out": "empty/"})
    shutil.copytree("parts", "foreign")
    Path("foreign/part-00000000.jsonl").write_text("9\n")
    with pytest.raises(ps.CheckpointError, match="not the file that it wrote"):
        start(flow, None, {"out": "foreign/"})
    Path("parts").rename("moved")
    with start(flow, None, {"out": "moved/"}) as job:
        job.input("in").send(2)
    assert [part.read_text() for part in sorted(Path("moved").iterdir())] == ["1\n", "2\n"]


def test_a_finished_job_knows_its_own_parquet_file():
    flow, inputs = flows.copying(unchanged), {"in": [[1]]}
    run(flow, inputs, {"out": "out.parquet"})
    run(flow, inputs, {"out": "out.parquet"})
    Path("junk.parquet").write_text("junk")
    with pytest.raises(ps.CheckpointError, match="not the file that it wrote"):
        run(flow, inputs, {"out": "junk.parquet"})


def test_a_finished_job_says_so_and_refuses_a_flow_with_other_operators(caplog):
    Path("in.txt").write_text("a b\n")
    assert command("wordcount --input lines=in.txt --output counts=nowhere/c.csv").exit_code == 2
    job = "--input lines=in.txt --output counts=c.csv --epoch-size 2"
    finish(f"wordcount {job}")
    assert not caplog.text
    finish(f"wordcount {job}")
    assert "has already finished" in caplog.text
    refused = command(f"wordcount-rows {job}")
    assert (refused.exit_code, "may be another job's" in refused.stderr) == (2, True)


def test_a_job_whose_folder_was_given_to_another_leaves_it_alone():
    flow = flows.copying(unchanged)
    with (
        pytest.raises(ps.JobError, match="removed or replaced"),
        start(flow, checkpoint_every=1000) as first,  # It must not write while there is no folder.
    ):
        shutil.rmtree("checkpoints")
        assert run(flow, {"in": [[5]]})["out"] == {0: [5]}
        first.input("in").send(1)
    assert run(flow, {"in": [[5]]})["out"] == {}


def test_a_new_unnamed_operator_cannot_take_the_state_of_another():
    def flow(*names):
        flow = ps.Dataflow()
        numbers = flow.input("in")
        for output, name in names:
            numbers.apply(flows.RunningSum, name=name).output(output)
        return flow

    after_one_epoch(flow(("out", None)), [3])
    with pytest.raises(ps.CheckpointError, match="name='RunningSum'"):
        start(flow(("new", None), ("out", None)))
    with start(flow(("new", "other"), ("out", None))) as job:
        job.input("in").send(10)
    assert dict(job.wait()) == {"new": {1: [10]}, "out": {1: [13]}}


@pytest.mark.parametrize("workers", [1, 2])
def test_state_under_a_key_that_no_record_was_exchanged_by_does_not_move(workers):
    class Total(ps.Vertex):
        def on_recv(self, port, number, time):
            totals = self.context.keyed_state("totals")
            totals["total"] = totals.get("total", 0) + number

    flow = ps.Dataflow()
    flow.input("in").exchange(lambda number: 0).apply(Total).output("out")
    after_one_epoch(flow, [1, 2], workers=workers)
    with pytest.raises(ps.CheckpointError, match=r"'Total' cannot move .* keys of its state"):
        start(flow, workers=4)


def test_constant_attributes_and_tables_in_attributes_do_move():
    class Configured(ps.Vertex):
        def __init__(self):
            self.key, self.ignored = "key", {f"word {number}" for number in range(50)}

        def on_start(self, time):
            self.counts = self.context.keyed_state("counts")

        def on_recv(self, port, word, time):
            self.counts[word] = self.counts.get(word, 0) + 1
            self.send_by(0, (word, self.counts[word]), time)

    flow, words = flows.applying(Configured), list("abcdefgh")
    after_one_epoch(flow, words, workers=2)
    with start(flow, workers=3) as job:
        job.input("in").send_batch(words)
    assert sorted(job.wait()["out"][1]) == [(word, 2) for word in words]
