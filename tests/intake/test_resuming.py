"""Real kills, and other numbers of workers. A sequential reading says what must come out."""

import json
import signal
import time
from contextlib import nullcontext
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.io.paths import source_for
from tests.intake.jobs import judging, late_among, watched
from tests.recovery.processes import Process, until

ROWS, FILES, EPOCH = 4_000, 3, 500


def slow_time(row):
    time.sleep(0.0001)
    return row[0]


flow = ps.Dataflow()
events = flow.events("in", {"at": int}, time=slow_time, late="late")
events.values().output("kept")
events.watermarks().output("watermarks")


def write(path, times):
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"at": times}), path, row_group_size=700)
    else:
        # Wide rows make several blocks. A quote gives the file a single reader.
        note = '"x"' if path.suffix == ".tsv" else "x"
        separator = "\t" if path.suffix == ".tsv" else ","
        rows = [f"{at}{separator}{note}{separator}{'y' * 600}\n" for at in times]
        path.write_text(f"at{separator}note{separator}more\n" + "".join(rows))


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.mark.slow
@pytest.mark.parametrize("ending", [".csv", ".tsv", ".parquet"])
def test_kills_and_other_worker_counts_change_nothing(tmp_path, ending):
    random = Random(ending)
    files = [[row + random.randrange(4) for row in range(ROWS)] for _ in range(FILES)]
    for index, times in enumerate(files):
        write(tmp_path / f"{index}{ending}", times)
    command = ["-m", "pointstamp", "run", f"{__name__}:flow", "--input", f"in=*{ending}"]
    command += [f"--output={name}={name}.jsonl" for name in ("kept", "late", "watermarks")]
    command += ["--checkpoint-dir=checkpoints", "--checkpoint-every=0.05", f"--epoch-size={EPOCH}"]
    kept = tmp_path / "kept.jsonl"
    for workers, enough in (2, 2_000), (3, 25_000):
        job = Process([*command, f"--workers={workers}"], tmp_path)
        try:
            job.until(lambda enough=enough: kept.exists() and kept.stat().st_size > enough)
        finally:
            job.signal_all(signal.SIGKILL)
        job.wait()
    job = Process([*command, "--workers=1"], tmp_path)
    assert job.wait() == 0, job.stderr

    late = sorted([at] for times in files for at in late_among(times))
    assert sorted(lines_of(tmp_path / "late.jsonl")) == late
    assert sorted(lines_of(kept) + late) == sorted([at] for times in files for at in times)
    # The watermark waits for the last file, and the input ends in the epoch after that has.
    watermarks = [max(files[-1][:stop]) for stop in range(EPOCH, ROWS + 1, EPOCH)]
    assert lines_of(tmp_path / "watermarks.jsonl") == watermarks


class Dealt(ps.Source):
    """Its readers share the times below `stop`. It names no partitions."""

    parallel = replayable = True

    def __init__(self, stop):
        self.stop = stop

    def read(self, context):
        times = range((context.bookmark or 0) + context.reader, self.stop, context.readers)
        yield ps.Bookmark(context.bookmark)
        yield list(times)
        yield ps.Bookmark(self.stop)
        time.sleep(600)

    def resume(self, positions, readers):
        [stop] = {position.bookmark for position in positions}
        return [ps.Position(stop)] * readers


def test_the_watermark_does_not_wait_for_readers_that_are_gone(tmp_path):
    options = {"checkpoint_dir": tmp_path, "checkpoint_every": 0.05}
    with watched(judging(), {"in": Dealt(9)}, workers=3, **options) as (_, seen):
        until(lambda: seen["watermarks"] == [6])
        time.sleep(0.2)  # The ticks take the job past the last epoch that had a record.
    with watched(judging(), {"in": Dealt(21)}, workers=1, **options) as (_, seen):
        until(lambda: seen["watermarks"][-1:] == [20])
    assert (sorted(at for at in seen["kept"] if at >= 9), seen["late"]) == (list(range(9, 21)), [])


def test_marks_that_are_read_again_keep_their_partitions(tmp_path):
    def epochs(is_whole):
        yield [ps.FromPartition(1), 5, ps.Watermark(50), ps.FromPartition(2), ps.Watermark(3)]
        if not is_whole:
            time.sleep(600)
        yield [4, ps.FromPartition(1), 49]

    options = {"checkpoint_dir": tmp_path, "checkpoint_every": 0.05}
    with watched(judging(), {"in": epochs(False)}, workers=2, **options) as (_, seen):
        until(lambda: seen["watermarks"] == [3])
    result = ps.run(judging(), {"in": epochs(True)}, **options)
    assert (result["late"], result["kept"][1], result.records_in) == ({1: [49]}, [4], 2)


@pytest.mark.parametrize(
    ("before", "after", "is_refused"),
    [
        ({}, {"separator": ";"}, True),
        ({"separator": "comma"}, {"separator": ";"}, True),
        ({"dates": "day-first"}, {"dates": "month-first"}, True),
        ({"missing": ["NA"]}, {"missing": ["-999"]}, True),
        ({}, {"separator": "comma", "decimal": "point"}, False),
    ],
)
def test_an_option_that_changes_the_records_is_refused(tmp_path, before, after, is_refused):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n")
    earlier, later = (source_for(ps.File(tmp_path / "in.csv", **each)) for each in (before, after))
    evidence = earlier._evidence([ps.Position()], True, None)
    refusal = pytest.raises(ps.CheckpointError, match="was read with the")
    with refusal if is_refused else nullcontext():
        later._verify(evidence)
