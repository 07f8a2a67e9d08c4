"""A replay may put any record in any epoch, and at least once still loses none."""

import os
import signal
import time
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp.io.sink import SinkContext
from pointstamp.recovery.frames import pack
from pointstamp.recovery.outbox import PromptOutbox
from pointstamp.recovery.store import FolderStore
from pointstamp.recovery.vault import Vault
from pointstamp.runtime.codec import encode_batch


class Calls(ps.Sink):
    def __init__(self):
        self.calls = []

    def write(self, epoch, records):
        self.calls.append((epoch, records))

    def complete(self, epoch):
        self.calls.append((epoch, "complete"))


@pytest.mark.parametrize("is_new_process", [False, True])
def test_a_sink_that_is_ahead_of_the_snapshot_gets_all_that_is_replayed(is_new_process, tmp_path):
    vault, sink = Vault(FolderStore(str(tmp_path)), "job"), Calls()

    def save(frames):
        vault.put_new("held", pack(frames))
        return "held"

    first = PromptOutbox("out", sink, 1)
    first.open(SinkContext("out"))
    first.emit(0, 5, 1, encode_batch(["before the cut"], ""))
    first.complete(0, 5)
    first.prepare(2, False, vault, save)

    second = PromptOutbox("out", sink, 1) if is_new_process else first
    second.restore(first.part, vault)
    assert second.frontier == (2 if is_new_process else 5)
    second.emit(0, 3, 1, encode_batch(["new"], ""))
    second.complete(0, None)
    for outbox in (first, second):
        outbox.end(succeeded=False)
    assert sink.calls == [(5, ["before the cut"]), (3, ["new"]), (3, "complete"), (5, "complete")]


class Growing(ps.Source):
    """Fetches one number at a time, and after the crash finds them all waiting."""

    replayable = parallel = True

    def read(self, context):
        if Path("died").exists():
            yield list(range(context.bookmark or 0, 20))
            return
        for number in range(5):
            yield [number]
            yield ps.Bookmark(number + 1)
        while not Path("seen").exists():
            time.sleep(0.01)
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("is_weak", [False, True])
def test_a_source_that_cuts_other_epochs_after_a_crash_loses_nothing(
    is_weak, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    flow = ps.Dataflow()
    flow.events("in", time=lambda number: number).output("out")
    outputs = {"out": "stream://streams/numbers?productions=weak"} if is_weak else {}
    options = {"checkpoint_dir": "c", "checkpoint_every": 600, "at_least_once": not is_weak}
    with ps.start(flow, {"in": Growing()}, outputs, **options) as job:
        assert job.probe("out").wait(3, timeout=60)
        Path("seen").touch()
        result = job.wait(60)
    assert result.restarts == 1
    if is_weak:
        copying = ps.Dataflow()
        copying.input("in").output("out")
        result = ps.run(copying, {"in": "stream://streams/numbers?bounded=true&name=c"})
    assert {number for epoch in result["out"].values() for number in epoch} == set(range(20))
