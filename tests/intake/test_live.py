"""Live inputs: prompt epochs, idleness, and the wall clock."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pointstamp as ps
from pointstamp.runtime.shell import FEED_WINDOW_BYTES
from tests.intake.jobs import Queued, everything, judging, watched
from tests.recovery.processes import Process, newest, until

flow_with_idleness = ps.Dataflow()
flow_with_idleness.events(
    "in", {"at": int, "from": str}, time="at", partition="from", idle_after=3.0
).values().output("kept")


def test_an_open_source_releases_its_watermark_at_once_and_then_writes_nothing(tmp_path):
    def is_quiet():
        before = newest(tmp_path)
        time.sleep(0.5)
        return before and newest(tmp_path) == before

    source = Queued([1, 5, 12])
    options = {"workers": 2, "checkpoint_dir": tmp_path, "checkpoint_every": 0.05}
    with watched(judging(), {"in": source}, **options) as (_, seen):
        until(lambda: seen["watermarks"] == [12])
        until(is_quiet)
        assert source.asked == 2


def test_partitions_that_go_idle_release_the_greatest_watermark():
    source = Queued([ps.FromPartition("a"), 5, ps.FromPartition("b"), 4])
    flow = judging(idle_after=0.1, partitions=["a", "b", "silent"])
    with watched(flow, {"in": source}) as (_, seen):
        until(lambda: seen["watermarks"][-1:] == [5])
        source.put([4, 6])
        until(lambda: 6 in seen["kept"])
    assert seen["late"] == [4]


def test_a_resumed_handle_still_finds_its_partitions_idle(tmp_path):
    job = ps.start(judging(idle_after=600), checkpoint_dir=tmp_path)
    job.input("in").send_epoch([ps.FromPartition("a"), 5, ps.FromPartition("b"), 4])
    job.stop()
    job.wait()
    with watched(judging(idle_after=0.1), checkpoint_dir=tmp_path, checkpoint_every=0.05) as (
        _,
        seen,
    ):
        until(lambda: seen["watermarks"][-1:] == [5])


def test_a_partition_that_is_held_back_is_not_idle(tmp_path):
    gate = tmp_path / "gate"

    def slow_time(record):
        until(gate.exists)
        return record[0]

    flow = ps.Dataflow()
    flow.events("in", time=slow_time, idle_after=0.3).values().map(lambda r: r[0]).output("kept")
    bulk = [[(100 + n, bytes(FEED_WINDOW_BYTES))] for n in range(4)]
    source = Queued([ps.FromPartition("b"), (1, b""), ps.FromPartition("a")], *bulk)
    source.put([ps.FromPartition("b"), (2, b"")], None)
    with ps.start(flow, {"in": source}) as job:
        time.sleep(1)
        assert source.asked <= len(bulk) + 1
        gate.touch()
    assert everything(job.wait()["kept"]) == [1, 100, 101, 102, 103, 2]


def test_a_pause_of_the_process_makes_nothing_idle_or_late(tmp_path):
    command = ["-m", "pointstamp", "run", f"{__name__}:flow_with_idleness", "--input", "in=-"]
    command += ["--output", "kept=kept.jsonl", "--output", "in.late=late.jsonl"]
    job, kept = Process(command, tmp_path, subprocess.PIPE), tmp_path / "kept.jsonl"

    def send(text, kept_in_all):
        job.popen.stdin.write(text)
        job.popen.stdin.flush()
        job.until(lambda: kept.exists() and kept.read_text().count("\n") == kept_in_all)

    try:
        send("1 b\n100 a\n", 2)
        job.signal_all(signal.SIGSTOP)
        time.sleep(3.3)
        job.signal_all(signal.SIGCONT)
        send("101 a\n", 3)
        time.sleep(0.1)
        job.popen.stdin.write("2 b\n")
        assert job.wait() == 0, job.stderr
    finally:
        job.signal_all(signal.SIGKILL)
    assert (tmp_path / "late.jsonl").read_text() == ""


class Second(ps.Computation):
    def on_record(self, record):
        self.set_alarm("end", self.now + 1)

    def on_alarm(self, alarm):
        self.produce("closed")


def test_an_alarm_on_a_quiet_input_fires_and_is_committed_at_once(tmp_path):
    flow = ps.Dataflow()
    flow.events("in", time=abs).key_by(abs).compute(Second).values().output("out")
    with watched(flow, workers=2, checkpoint_dir=tmp_path, checkpoint_every=600) as (job, seen):
        sent = time.time()
        job.input("in").send(1)
        until(lambda: seen["out"] == ["closed"])
        assert time.time() - sent >= 1


def test_live_inputs_wait_neither_for_each_other_nor_for_a_file(tmp_path):
    flow = ps.Dataflow()
    first, *others = (flow.events(name, {"at": int}, time="at") for name in ("a", "b", "file"))
    merged = first.concat(*others)
    merged.watermarks().output("watermarks")
    for name in "parts", "table":
        merged.values().output(name, columns=["at"])
    (tmp_path / "in.txt").write_text("1\n2\n3\n4\n5\n6\n")
    inputs = {"a": Queued([10], [11], [12]), "file": tmp_path / "in.txt"}
    outputs = {"parts": f"{tmp_path}/parts/", "table": f"sqlite:///{tmp_path}/db?table=t"}
    options = {"epoch_size": 1, "workers": 2, "trace": tmp_path / "trace", "monitor": True}
    options |= {"checkpoint_dir": tmp_path / "checkpoints", "checkpoint_every": 0.05}
    with watched(flow, inputs, outputs, **options) as (job, seen):
        job.input("b").send(20)
        until(lambda: seen["watermarks"][-1:] == [12])
        inputs["a"].put(None)
        job.close()

    # Their epochs are numbered in microseconds, which everything downstream must bear.
    expected = [1, 2, 3, 4, 5, 6, 10, 11, 12, 20]
    copy = ps.Dataflow()
    copy.input("in", {"at": int}).output("out")
    parts = [at for (at,) in ps.run(copy, {"in": outputs["parts"]})["out"][0]]
    assert (parts[:6], sorted(parts)) == (expected[:6], expected)
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        assert sorted(at for (at,) in database.execute("select at from t")) == expected
    validate = [sys.executable, "-m", "pointstamp", "validate", tmp_path / "trace"]
    assert subprocess.run(validate, capture_output=True, check=False).returncode == 0


def test_followed_files_are_partitions_across_a_restart(tmp_path):
    flow = ps.Dataflow()
    events = flow.events("in", time=int, late="late")
    events.watermarks().output("watermarks")
    (tmp_path / "a.log").write_text("10\n20\n")
    (tmp_path / "b.log").write_text("1\n")
    inputs = {"in": ps.File(tmp_path / "*.log", follow=True)}
    options = {"checkpoint_dir": tmp_path / "checkpoints", "checkpoint_every": 0.05}
    with watched(flow, inputs, **options) as (_, seen):
        until(lambda: seen["watermarks"] == [1])
    for name, text in ("a.log", "15\n"), ("b.log", "15\n"):
        with (tmp_path / name).open("a") as file:
            file.write(text)
    with watched(flow, inputs, workers=2, **options) as (_, seen):
        until(lambda: seen["watermarks"][-1:] == [15])
    assert seen["late"] == ["15"]


class OneSpeaks(ps.Source):
    parallel = replayable = True

    def read(self, context):
        if context.reader == 0:
            yield [1, 5, 12]
        if context.reader < 2:
            time.sleep(600)


def test_a_quiet_reader_holds_no_epoch_open_and_falls_idle():
    with watched(judging(idle_after=0.2), {"in": OneSpeaks()}, workers=3) as (_, seen):
        until(lambda: seen["watermarks"] == [12])
