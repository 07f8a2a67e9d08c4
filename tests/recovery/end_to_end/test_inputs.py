"""Every kind of input goes on from where it was."""

import csv
import gzip
import json
import signal
import threading
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    command,
    finish,
    interrupt,
    lines_of,
    numbers_in,
    own_workers,
    reach,
    release,
    run,
    start,
    stop,
)
from tests.recovery.processes import newest

# Long records, so that a few thousand fill many blocks, and more than the job reads ahead.
COUNT, PADDING = 3_000, "x" * 2_000
ROWS = [{"number": number, "text": PADDING} for number in range(COUNT)]
QUOTED = 'a,"b"\r\n' + PADDING


def write_files():
    lines = [f"{number} {PADDING}\n" for number in range(COUNT)]
    Path("lines.txt").write_text("".join(lines).rstrip())
    Path("zipped.txt.gz").write_bytes(gzip.compress("".join(lines).encode(), 1))
    Path("objects.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    Path("plain.csv").write_text("number,text\n" + "".join(lines).replace(" ", ","))
    Path("typed.csv").write_bytes(Path("plain.csv").read_bytes())
    with Path("quoted.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("number", "text"), *((n, QUOTED) for n in range(COUNT))])
    pq.write_table(pa.Table.from_pylist(ROWS), "groups.parquet", row_group_size=170)
    for folder, ending, pack in ("parts", "txt", bytes), ("zipped-parts", "txt.gz", gzip.compress):
        Path(folder).mkdir()
        for part, first in enumerate(range(0, COUNT, 200)):
            data = pack("".join(lines[first : first + 200]).encode())
            Path(folder, f"part-{part:08d}.{ending}").write_bytes(data)
    return [path.name for path in sorted(Path().iterdir()) if path.name != flows.BRAKE]


class Numbering(ps.Vertex):
    """Gives each record's epoch and number, once it has checked the rest."""

    def on_recv(self, port, record, time):
        if isinstance(record, dict):
            record = record["number"], record["text"]
        number, text = record.split() if isinstance(record, str) else record
        assert text in (PADDING, QUOTED)
        self.send_by(0, f"{time.epoch} {flows.braked(int(number), 0.0002)}", time)


def numbering(names):
    flow = ps.Dataflow()
    for name in names:
        columns = {"number": int, "text": str} if name == "typed.csv" else None
        flow.input(name, columns=columns).apply(Numbering).output(name)
    return flow


def published(name):
    return sorted(tuple(map(int, line.split())) for line in lines_of(f"{name}.out.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("epoch_size", [None, 70])
def test_files_go_on_from_their_positions_on_any_number_of_workers(epoch_size):
    names = write_files()
    arguments = numbering(names), {n: n for n in names}, {n: f"{n}.out.txt" for n in names}

    def total():
        return sum(len(lines_of(f"{name}.out.txt")) for name in names)

    def has_all_begun():
        return all(lines_of(f"{name}.out.txt") for name in names)

    interrupt(has_all_begun, *arguments, workers=2, epoch_size=epoch_size)
    goal = total() + 2_000
    interrupt(lambda: total() > goal, *arguments, workers=3, epoch_size=epoch_size)
    result = run(*arguments, epoch_size=epoch_size)
    assert 0 < result.records_in < COUNT * len(names) - goal
    for name in names:
        assert published(name) == [(n // (epoch_size or COUNT), n) for n in range(COUNT)], name


class Bookmarked(ps.Source):
    replayable = True

    def read(self, context):
        for first in range(context.bookmark or 0, COUNT, 100):
            yield ps.Bookmark(first)
            yield from (ROWS[first : first + 30], ROWS[first + 30 : first + 100], ps.Advance())


class FromTheStart(ps.Source):
    replayable = True

    def read(self, context):
        for first in range(0, COUNT, 100):
            yield from (ps.Advance(first // 100), ROWS[first : first + 100])


class Dealt(ps.Source):
    parallel = replayable = True

    def read(self, context):
        for first in range(context.bookmark or 0, COUNT, 100):
            yield ps.Bookmark(first)
            numbers = range(first + context.reader, first + 100, context.readers)
            yield from ([(number, PADDING) for number in numbers], ps.Advance())


class Consuming(ps.Source):
    """Like a socket, it gives each record once."""

    replayable = False

    def __init__(self, items):
        self.items = items

    def read(self, context):
        for item in self.items:  # noqa: UP028 (closing this must not close the items)
            yield item


@pytest.mark.slow
def test_what_a_program_supplies_goes_on_too():
    def epochs():
        for first in range(0, COUNT, 100):
            yield [(number, f"{PADDING} "[:-1]) for number in range(first, first + 100)]

    once = (item for epoch in epochs() for item in (epoch, ps.Advance()))

    def inputs():
        return {
            "list": list(epochs()),
            "generator": epochs(),
            "table": pa.Table.from_pylist(ROWS),
            "bookmarked": Bookmarked(),
            "from-the-start": FromTheStart(),
            "dealt": Dealt(),
            "consuming": Consuming(once),
        }

    names = list(inputs())
    flow, outputs = numbering(names), {name: f"{name}.out.txt" for name in names}
    with start(flow, inputs(), outputs, workers=2, epoch_size=100) as job:
        reach(job, lambda: lines_of("dealt.out.txt"))
        own_workers()[0].kill()
        reach(job, lambda: newest().run == 2 and all(map(published, names)))
        stop(job)
    with pytest.raises(ps.CheckpointError, match="'dealt' cannot move from 2 to 3 workers"):
        run(flow, inputs(), outputs, workers=3, epoch_size=100)
    with pytest.raises(ps.CheckpointError, match=r"'list' has changed .* other records"):
        changed = {"list": [epoch[1:] for epoch in epochs()]}
        run(flow, inputs() | changed, outputs, workers=2, epoch_size=100)
    run(flow, inputs(), outputs, workers=2, epoch_size=100)
    for name in names:
        assert published(name) == [(number // 100, number) for number in range(COUNT)], name


def test_a_source_that_is_held_back_loses_nothing_when_the_job_fails():
    is_held_back = threading.Event()

    def items():
        for number in range(8):
            if number == 2:
                is_held_back.set()
            yield [(number, "x" * 800_000)]

    def stuck(record):
        while Path(flows.BRAKE).exists():
            assert not Path("fail").exists()
            flows.braked(record)
        return record[0]

    once = items()
    arguments = flows.copying(stuck), {"in": Consuming(once)}, {"out": "out.txt"}
    with pytest.raises(ps.JobError, match="AssertionError"), start(*arguments) as job:
        reach(job, is_held_back.is_set)
        reach(job, lambda: len(newest().supervisor) > 1)
        Path("fail").touch()
    run(*arguments)
    assert numbers_in("out.txt") == list(range(8))


def test_a_pipe_is_logged_with_the_half_of_a_line(spawn):
    job = f"{FLOWS}:copying --input in=- --output out=out.txt"
    process = spawn(f"{job} --checkpoint-every 1000", stdin=PIPE)
    process.until(lambda: Path("out.txt").exists())
    logged = len(newest().supervisor)
    process.popen.stdin.write("one\ntwo\nthr")
    process.popen.stdin.flush()
    process.until(lambda: len(newest().supervisor) > logged and b"thr" in stored())
    process.popen.kill()
    process.wait()
    assert lines_of("out.txt") == []
    process = spawn(job, stdin=PIPE)
    process.popen.stdin.write("ee\nfour")
    assert process.wait() == 0, process.stderr
    assert lines_of("out.txt") == ["one", "two", "three", "four"]


def stored():
    return b"".join(Path("checkpoints", name).read_bytes() for name in newest().supervisor)


def test_a_file_on_standard_input_goes_on_also_if_the_shell_has_kept_it_open(spawn):
    Path("in.txt").write_text("".join(f"{number} {PADDING}\n" for number in range(5_000)))
    job = f"{FLOWS}:copying --input in=- --output out=out.txt"
    with Path("in.txt").open() as file:
        process = spawn(job, stdin=file)
        process.until(lambda: lines_of("out.txt"))
        process.signal_all(signal.SIGKILL)
        process.wait()
        release()
        process = spawn(job, stdin=file)
        assert process.wait() == 0, process.stderr
    assert [int(line.split()[0]) for line in lines_of("out.txt")] == list(range(5_000))


@pytest.mark.parametrize("malformed", ["{},b,c", '{},"b"c"'])
def test_a_malformed_row_can_be_mended(malformed):
    rows = ["number,text", *(f"{number},{PADDING}" for number in range(1_500))]
    Path("flow.py").write_text(
        f"from {FLOWS} import *\nflow = copying(lambda row: braked(row['number'], 0.0003))\n"
    )
    Path("in.csv").write_text("\n".join([*rows, malformed.format(1_500), ""]))
    job = "flow.py --input in=in.csv --output out=out.txt"
    result = command(job)
    assert result.exit_code == 2
    assert "in.csv, line 1502" in result.stderr
    Path("in.csv").write_text("\n".join([*rows, "1500,b", ""]))
    finish(job)
    assert numbers_in("out.txt") == list(range(1_501))
