"""Real processes, stopped and resumed."""

import os
import random
import signal
from collections import Counter
from operator import itemgetter
from pathlib import Path

import pytest

import pointstamp as ps
import pointstamp_checker
from tests.eventtime.helpers import everything


class CountTens(ps.Computation):
    def __init__(self, fuse=None):
        self.fuse = fuse

    def on_record(self, record):
        if self.fuse and record.timestamp % 500 == 499:
            blown = Path(self.fuse, str(record.timestamp))
            if not blown.exists():
                blown.touch()
                os.kill(os.getpid(), signal.SIGKILL)
        self.state = (self.state or 0) + 1
        self.set_timer("end", record.timestamp // 10 * 10 + 10)

    def on_timer(self, timer):
        self.produce((timer.key, timer.timestamp, self.state))
        self.state = None


def counting(computation=CountTens, **options):
    flow = ps.Dataflow()
    events = flow.events("in", {"key": str, "at": int}, time="at", late="late", **options)
    events.key_by("key").compute(computation).output("counts")
    return flow


def send_and_stop(flow, folder, workers, records):
    with ps.start(flow, workers=workers, checkpoint_dir=folder, checkpoint_every=0.05) as job:
        handle = job.input("in")
        epoch = handle.epoch
        handle.send_epoch(records)
        assert job.probe("counts").wait(epoch, timeout=60)
        job.stop()
        return job.wait()


def test_timers_and_the_watermark_survive_and_move_with_their_keys(tmp_path):
    keys = "abcdefgh"
    first = send_and_stop(counting(), tmp_path, 2, [(key, 1) for key in keys])
    assert first["counts"] == {}
    second = send_and_stop(counting(), tmp_path, 3, [("z", 12)])
    assert sorted(everything(second["counts"])) == [(key, 10, 1) for key in keys]
    third = send_and_stop(counting(), tmp_path, 1, [("a", 3)])
    assert (everything(third["late"]), third["counts"]) == ([("a", 3)], {})


def test_workers_that_are_killed_lose_and_repeat_nothing(tmp_path):
    rng = random.Random(7)
    rows = [(f"k{rng.randrange(20)}", at // 10 - rng.choice([0, 0, 2, 9])) for at in range(15_000)]
    (tmp_path / "in.csv").write_text("key,at\n" + "".join(f"{k},{at}\n" for k, at in rows))
    counts, late, greatest = Counter(), [], -99
    for key, at in rows:
        greatest = max(greatest, at)
        if at < greatest - 5:
            late.append((key, at))
        else:
            counts[key, at // 10 * 10 + 10] += 1

    result = ps.run(
        counting(CountTens(fuse=tmp_path), delay=5),
        {"in": tmp_path / "in.csv"},
        workers=2,
        epoch_size=300,
        checkpoint_dir=tmp_path / "saved",
        checkpoint_every=0.01,
    )
    assert result.restarts >= 2
    assert sorted(everything(result["counts"])) == sorted((*k, n) for k, n in counts.items())
    assert sorted(everything(result["late"])) == sorted(late)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [2, 3])
def test_the_checker_finds_no_schedule_or_crash_that_changes_a_result(workers):
    flow = ps.Dataflow()
    sample = [[("a", 1), ("b", 5), ("a", 12)], [("a", 3), ("b", 21)]]
    events = flow.events("in", time=itemgetter(1), late="late", sample=sample)
    events.key_by(itemgetter(0)).compute(CountTens).output("counts")
    expected = {
        "counts": {0: [("a", 10, 1), ("b", 10, 1)], 1: [("a", 20, 1), ("b", 30, 1)]},
        "late": {1: [("a", 3)]},
    }
    assert pointstamp_checker.check(
        flow, workers=workers, crashes=1, seed=1, expected=expected, schedules=20
    )
