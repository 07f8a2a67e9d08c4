"""What is sent at once is not lost to a kill, though the replay cuts other epochs."""

import json
import signal
import time
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.processes import Process, until
from tests.streams.helpers import Consumer

TOTAL = 20_000
WEAK = "stream://all/s?productions=weak"


class Topic(ps.Source):
    """Gives one number at a time, but a reader that resumes finds all the rest waiting."""

    replayable = parallel = True

    def read(self, context):
        if Path("begun").exists():
            yield list(range(context.bookmark or 0, TOTAL))
            return
        Path("begun").touch()
        for number in range(TOTAL):
            yield [number]
            yield ps.Bookmark(number + 1)
            time.sleep(0.01)


def produce(output, mode):
    flow = ps.Dataflow()
    flow.events("in", time=lambda number: number).output("out")
    options = {"checkpoint_dir": "c", "checkpoint_mode": mode, "checkpoint_every": 0.3}
    ps.run(flow, {"in": Topic()}, {"out": output}, at_least_once=output != WEAK, **options)


def written():
    text = Path("out.jsonl").read_text() if Path("out.jsonl").exists() else ""
    return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("output", "mode", "victim"), [(WEAK, "log", "job"), ("out.jsonl", "snapshot", "worker")]
)
def test_a_kill_loses_nothing(output, mode, victim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = ["-c", f"from {__name__} import produce; produce({output!r}, {mode!r})"]
    with Consumer(Path("all/s"), "c") as consumer:
        received = (lambda: consumer.poll().records) if output == WEAK else written
        job = Process(program)
        try:
            job.until(lambda: len(received()) > 70)
            if victim == "job":
                job.signal_all(signal.SIGKILL)
                job.wait()
                job = Process(program)
            else:
                job.workers()[0].kill()
            assert job.wait() == 0, job.stderr
        finally:
            job.signal_all(signal.SIGKILL)
        until(lambda: TOTAL - 1 in received())
        assert set(received()) == set(range(TOTAL))
