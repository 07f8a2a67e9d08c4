"""Records get the numbers and the epochs that a plain sequential reading gives them."""

import gzip
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.numbering import numbered_epochs
from pointstamp.io.marks import Placed
from tests.intake.jobs import everything, judging, showing

SIZES = [700, 0, 1300, 250]
EPOCH = 400
PADDING = "x" * 500


def write_text(folder, ending):
    for index, size in enumerate(SIZES):
        data = "".join(f"{index}-{row}{PADDING}\n" for row in range(size)).encode()
        data = gzip.compress(data) if ending.endswith("gz") else data
        (folder / f"{index}{ending}").write_bytes(data)
    return lambda record: record.rstrip("x")


def write_parquet(folder, ending):
    for index, size in enumerate(SIZES):
        names = pa.array([f"{index}-{row}" for row in range(size)], pa.string())
        pq.write_table(pa.table({"name": names}), folder / f"{index}{ending}", row_group_size=300)
    return lambda record: record["name"]


@pytest.mark.parametrize(
    ("write", "ending", "workers"),
    [(write_text, ".txt", 3), (write_text, ".txt.gz", 2), (write_parquet, ".parquet", 3)],
)
def test_each_file_of_a_glob_is_a_partition(tmp_path, write, ending, workers):
    name_of = write(tmp_path, ending)
    inputs = {"in": str(tmp_path / f"*{ending}")}
    result = ps.run(showing(), inputs, workers=workers, epoch_size=EPOCH)
    items = [(epoch, *item) for epoch, items in result["out"].items() for item in items]

    records, ends = [], set()
    for index, size in enumerate(SIZES):
        for row in range(size):
            records.append((len(records) // EPOCH, index, len(records), f"{index}-{row}"))
        ends |= {(len(records) // EPOCH, "Ended", index, len(records))} if size else set()
    found = [(*item[:3], name_of(item[3])) for item in items if isinstance(item[1], int)]
    assert sorted(found) == records
    assert {item for item in items if item[1] == "Ended" and SIZES[item[2]]} == ends
    assert [item[0] for item in items if item[1] == "Partitions"] == [0]
    assert {item[0] for item in items if item[1] == "ReaderEnded"} == {len(records) // EPOCH}
    assert result.records_in == len(records)


def test_a_table_is_cut_into_epochs_of_a_hundred_thousand():
    flow = ps.Dataflow()
    flow.events("in", {"at": int}, time="at").watermarks().output("watermarks")
    result = ps.run(flow, {"in": pa.table({"at": range(250_000)})})
    assert result["watermarks"] == {0: [99_999], 1: [199_999]}


def test_listed_epochs_are_fed_as_the_checker_feeds_them():
    epochs = [[1, ps.Watermark(4), 2], [], [ps.FromPartition(7), 3, ps.Idle(0)]]
    intake = {"partitions": (0, 7), "has_alarms": True, "idle_after": 0.001}
    result = ps.run(showing(**intake), {"in": epochs}, workers=2)
    for epoch, batches in enumerate(numbered_epochs("in", Intake(**intake), epochs)):
        expected = [
            (type(item.mark).__name__, *item[1:3]) if isinstance(item, Placed) else item
            for batch in batches
            for item in batch
        ]
        assert Counter(result["out"].get(epoch, [])) == Counter(expected)
    assert max(result["out"]) == 2


def test_a_partition_from_the_records_keeps_the_order_of_the_file(tmp_path):
    (tmp_path / "in.txt").write_text("a1\nb1\na2\n")
    result = ps.run(showing(partition=lambda line: line[0]), {"in": tmp_path / "in.txt"})
    expected = [("a", 0, "a1"), ("b", 1, "b1"), ("a", 2, "a2"), ("ReaderEnded", "a", 3)]
    assert everything(result["out"]) == expected


class TwoShares(ps.Source):
    parallel = bounded = replayable = True

    def read(self, context):
        for time in [[100, 101, 99], [1, 2, 0], []][context.reader]:
            yield [time]
            yield ps.Advance()


def test_each_reader_of_a_source_that_names_no_partition_is_one():
    result = ps.run(judging(), {"in": TwoShares()}, workers=3)
    assert sorted(everything(result["late"])) == [0, 99]
    assert result["watermarks"][0] == [1]


def test_a_partition_from_the_records_is_refused_for_several_readers():
    with pytest.raises(ps.InputError, match="in no common order"):
        ps.run(judging(partition=abs), {"in": TwoShares()})


def test_a_handle_counts_no_marks_and_resumes_its_numbering(tmp_path):
    flow, folder = showing(), tmp_path / "checkpoints"
    job = ps.start(flow, checkpoint_dir=folder, workers=2)
    job.input("in").send_batch([ps.FromPartition(5), "a", ps.Watermark(1), "b"])
    job.stop()
    assert job.wait().records_in == 2
    with ps.start(flow, checkpoint_dir=folder) as job:
        assert job.input("in").records == 2
        job.input("in").send("c")
    records = [item for item in everything(job.wait()["out"]) if item[0] == 5]
    assert sorted(records) == [(5, 0, "a"), (5, 1, "b"), (5, 2, "c")]


def test_a_mark_on_an_ordinary_input_is_refused():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    with pytest.raises(ps.InputError, match=r"Watermark.*has no event time"):
        ps.run(flow, {"in": [[1, ps.Watermark(1)]]})
