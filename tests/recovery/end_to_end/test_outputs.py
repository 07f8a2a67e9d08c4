"""Every kind of output, through a killed worker and a killed supervisor."""

import csv
import gzip
import json
import signal
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    files_in,
    finish,
    lines_of,
    numbers_in,
    own_workers,
    reach,
    release,
    run,
    start,
    stop,
    write_numbers,
)
from tests.recovery.processes import newest

ENDINGS = ["txt", "csv", "tsv", "jsonl", "txt.gz", "csv.gz", "jsonl.gz", "parquet"]
PATHS = [f"file.{ending}" for ending in ENDINGS] + [f"parts.{ending}/" for ending in ENDINGS]
PATHS += [f"empty-{path}" for path in PATHS]

FAN_OUT = f"""
from {FLOWS} import *
flow = ps.Dataflow()
numbers = flow.input("in").map(braked).map(int)
for path in {PATHS}:
    kept = numbers.filter(lambda number: False) if "empty" in path else numbers
    if ".txt" in path:
        kept.output(path)
    else:
        kept.map(lambda number: (number, 'a,"b"')).output(path, columns=["number", "text"])
"""


def read(path):
    """The numbers in a file, by readers that are not ours."""
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return table["number"].to_pylist() if len(table) else []
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = data.decode().splitlines()
    if ".txt" in path.name:
        return list(map(int, lines))
    if ".jsonl" in path.name:
        rows = list(map(json.loads, lines))
        rows = [list(row.values()) if isinstance(row, dict) else row for row in rows]
    else:
        header, *rows = csv.reader(lines, delimiter="\t" if ".tsv" in path.name else ",")
        assert header == ["number", "text"]
    assert all(text == 'a,"b"' for _, text in rows)
    return [int(number) for number, _ in rows]


def visible(folder):
    return {path: data for path, data in files_in(folder).items() if path.name[0] != "."}


def test_every_file_is_written_exactly_once(spawn):
    write_numbers("in.txt", 10_000)
    Path("flow.py").write_text(FAN_OUT)
    Path("out").mkdir()
    job = "flow.py --input in=in.txt --epoch-size 700 "
    job += " ".join(f"--output {path}=out/{path}" for path in PATHS)
    process = spawn(job)
    process.until(lambda: len(lines_of("out/file.txt")) > 200)
    process.workers()[0].kill()
    process.until(lambda: newest().run == 2 and len(lines_of("out/file.txt")) > 800)
    process.until(Path("out/parts.parquet/part-00000000.parquet").exists)
    process.popen.kill()
    process.wait()
    seen = visible("out")
    assert Path("out/file.parquet") not in seen

    finish(f"{job} --workers 2")
    written = files_in("out")
    assert written == visible("out"), "no hidden file is left"
    assert all(written[path].startswith(data) for path, data in seen.items())
    epochs = [list(range(start, min(start + 700, 10_000))) for start in range(0, 10_000, 700)]
    for name in PATHS:
        path = Path("out", name)
        if path.is_dir():
            found = [sorted(read(part)) for part in sorted(path.iterdir())]
            assert found == ([[]] if "empty" in name else epochs), name
        else:
            found = sorted(read(path), key=lambda number: number // 700)
            assert found == read(path), f"{name} has its epochs in order"
            assert sorted(found) == ([] if "empty" in name else list(range(10_000))), name

    assert finish(job)["records_out"] == 0
    assert files_in("out") == written


def test_standard_output_has_each_record_once_through_a_restart_and_a_stop(spawn):
    write_numbers("in.txt", 10_000)
    job = f"{FLOWS}:tallying --input in=in.txt --output out=- --output digits=digits.txt"
    first = spawn(f"{job} --epoch-size 100")
    first.until(lambda: lines_of("digits.txt"))
    first.workers()[0].kill()
    first.until(lambda: newest().run == 2 and newest().serial)
    first.popen.terminate()
    assert first.wait() == 143
    release()
    second = spawn(f"{job} --epoch-size 100")
    assert second.wait() == 0
    assert first.stdout and second.stdout
    assert first.stdout + second.stdout == Path("in.txt").read_text()


class Plain(ps.Sink):
    def __init__(self):
        self.records, self.completed = [], []

    def write(self, epoch, records):
        self.records += records

    def complete(self, epoch):
        self.completed.append(epoch)


class Numbered(ps.TransactionalSink):
    """Publishes to a dictionary. With `fails`, a commit of some records raises."""

    def __init__(self, published, fails=lambda: False):
        self.published, self.fails = published, fails

    def open(self, context):
        self.number, self.records = context.saved[0] if context.saved else 0, []

    def write(self, epoch, records):
        self.records += records

    def prepare(self, is_last):
        records, self.records = self.records, []
        self.number += 1
        return self.number, records

    def commit(self, transaction):
        number, records = transaction
        if records and self.fails():
            raise ConnectionError("the service is down")
        assert self.published.setdefault(number, records) == records


def test_sinks_and_subscribers_have_each_record_once():
    flow = ps.Dataflow()
    numbers = flow.input("in").map(flows.braked)
    for name in "two-phase", "plain", "subscribed":
        numbers.output(name)
    inputs = {"in": [list(range(start, start + 250)) for start in range(0, 10_000, 250)]}
    plain, published, heard = Plain(), {}, []

    sinks = {"plain": plain, "two-phase": Numbered(published, Path("down").exists)}
    with pytest.raises(ps.JobError, match="service is down"), start(flow, inputs, sinks) as job:
        job.subscribe("subscribed", lambda *epoch: heard.append(epoch))
        reach(job, lambda: heard)
        own_workers()[0].kill()
        reach(job, lambda: newest().run == 2 and newest().serial)
        Path("down").touch()
    release()
    with start(flow, inputs, {"plain": plain, "two-phase": Numbered(published)}) as job:
        job.subscribe("subscribed", lambda *epoch: heard.append(epoch))

    assert heard == list(enumerate(inputs["in"]))
    assert (plain.records, plain.completed) == (list(range(10_000)), list(range(40)))
    assert [number for each in published.values() for number in each] == list(range(10_000))


def test_at_least_once_publishes_before_any_checkpoint_and_loses_nothing(spawn):
    write_numbers("in.txt", 20_000)
    job = f"{FLOWS}:copying --input in=in.txt --output out=out.txt --at-least-once"
    process = spawn(f"{job} --checkpoint-every 1000")
    process.until(lambda: lines_of("out.txt"))
    process.signal_all(signal.SIGKILL)
    process.wait()
    assert not newest().workers
    repeated = numbers_in("out.txt")
    with Path("out.txt").open("a") as file:
        file.write("12")  # A record that the crash has torn.

    process = spawn(job)
    process.until(lambda: newest().workers and len(lines_of("out.txt")) > len(repeated) + 300)
    process.signal_all(signal.SIGKILL)
    process.wait()
    finish(job)
    assert numbers_in("out.txt")[: len(repeated)] == repeated
    counts = Counter(numbers_in("out.txt")[len(repeated) :])
    assert sorted(counts) == list(range(20_000))
    assert counts[0] == counts[12] == 1


def test_at_least_once_keeps_one_header_and_cuts_off_a_torn_quoted_row():
    arguments = flows.copying(), {}, {"out": "out.csv"}
    with start(*arguments, at_least_once=True) as job:
        job.input("in").send_epoch([{"text": "one"}])
        job.probe("out").wait(0)
        stop(job)
    with Path("out.csv").open("a") as file:
        file.write('"torn\n')
    with start(*arguments, at_least_once=True) as job:
        job.input("in").send({"text": "two\nlines"})
    assert Path("out.csv").read_text() == 'text\none\n"two\nlines"\n'


def test_at_least_once_loses_no_part_of_an_open_epoch():
    flow = ps.Dataflow()
    numbers = flow.input("in")
    numbers.output("collected")
    numbers.output("plain")
    plain = Plain()
    with start(flow, {}, {"plain": plain}, at_least_once=True) as job:
        job.input("in").send_batch([1, 2])
        reach(job, lambda: plain.records)
        assert stop(job)["collected"] == {}
    with start(flow, {}, {"plain": plain}, at_least_once=True) as job:
        job.input("in").advance()
        job.input("in").send(3)
    assert job.wait()["collected"] == {0: [1, 2], 1: [3]}
    assert (plain.records, plain.completed) == ([1, 2, 3], [0, 1])


def test_parts_that_their_reader_has_taken_do_not_come_back():
    arguments = flows.copying(), {"in": [["a"], ["b"]]}, {"out": "parts.txt/"}
    run(*arguments)
    for part in Path("parts.txt").iterdir():
        part.unlink()
    run(*arguments)
    assert files_in("parts.txt") == {}
