"""The partitions of a glob and of a folder of parts."""

from datetime import UTC, datetime, timedelta
from random import Random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from tests.intake.jobs import everything, late_among
from tests.io.drive import saved

START = datetime(2024, 1, 1, tzinfo=UTC)


def write_parts(folder, ending, files):
    folder.mkdir()
    for number, times in enumerate(files):
        table, path = pa.table({"at": times}), folder / f"part-{number:08d}{ending}"
        if ending == ".parquet":
            pq.write_table(table, path)
        else:
            with pa.output_stream(path) as stream:
                pyarrow.csv.write_csv(table, stream, pa.csv.WriteOptions(quoting_header="none"))


def judged(source, kind=int, delay=0, **options):
    flow = ps.Dataflow()
    events = flow.events("in", {"at": kind}, time="at", delay=delay, late="late")
    events.key_by(lambda row: 0).window(ps.Tumbling(10 if kind is int else "10s")).count().output(
        "counts"
    )
    result = ps.run(flow, {"in": source}, **options)
    return result["counts"], sorted(at for (at,) in everything(result["late"]))


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".parquet"])
def test_parts_are_one_partition_and_so_is_a_glob_on_request(tmp_path, ending):
    random = Random(0)
    times = [number + random.randrange(30) for number in range(120)]
    files = [times[:40], times[40:80], times[80:]]
    write_parts(tmp_path / "log", ending, files)
    pattern, options = tmp_path / "log" / "*", {"workers": 2, "epoch_size": 7}
    as_one = sorted(late_among(times))
    apart = sorted(at for file in files for at in late_among(file))
    assert as_one != apart
    assert judged(tmp_path / "log", **options)[1] == as_one
    assert judged(ps.File(pattern, one_partition=True))[1] == as_one
    assert judged(pattern, **options)[1] == apart


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".parquet"])
def test_windows_close_before_a_later_file_is_begun(tmp_path, ending):
    # The last file goes back by just the delay, into a window that must still be open.
    files = [list(range(50)), list(range(50, 100)), [72, 69, 68]]
    dated = [[START + timedelta(seconds=at) for at in times] for times in files]
    write_parts(tmp_path / "log", ending, dated)
    counts, late = judged(tmp_path / "log" / "*", datetime, "3s", epoch_size=10)
    assert late == [dated[2][2]]
    assert [count for *_, count in everything(counts)] == [10] * 6 + [11, 11, 10, 10]
    assert sum(len(rows) for epoch, rows in counts.items() if epoch < 10) == 6


def test_a_dead_letter_is_no_first_record(tmp_path):
    saved(tmp_path, "1.csv", "at,n\n10,1\n20,1\n30,1\n")
    saved(tmp_path, "2.csv", "at,n\n99,bad\n5,1\n")
    flow = ps.Dataflow()
    flow.events("in", {"at": int, "n": int}, time="at").values().output("kept")
    outputs = {"in.dead-letters": tmp_path / "bad.jsonl"}
    result = ps.run(flow, {"in": tmp_path / "*.csv"}, outputs, epoch_size=1)
    assert sorted(everything(result["kept"])) == [(5, 1), (10, 1), (20, 1), (30, 1)]


def test_the_partitions_cannot_change_on_resuming(tmp_path):
    write_parts(tmp_path / "log", ".csv", [[1], [2]])
    pattern = tmp_path / "log" / "*"
    judged(pattern, checkpoint_dir=tmp_path / "kept")
    with pytest.raises(ps.CheckpointError, match="one partition"):
        judged(ps.File(pattern, one_partition=True), checkpoint_dir=tmp_path / "kept")
