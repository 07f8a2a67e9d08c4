"""Small scenarios that other engines have got wrong."""

import signal
from itertools import accumulate
from pathlib import Path
from subprocess import PIPE

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import crashing, flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    OPTIONS,
    finish,
    holders,
    lines_of,
    numbers_in,
    pointstamp,
    reach,
    run,
    start,
    stop,
    write_numbers,
)
from tests.recovery.processes import newest, until


def test_a_crash_when_only_one_worker_has_saved_skips_nothing():
    class Lopsided(ps.Vertex):
        def on_recv(self, port, record, time):
            self.send_by(0, record, time)

        def checkpoint(self):
            if self.context.worker == 1 and flows.is_first_time("died"):
                until(lambda: list(Path("checkpoints").glob("*worker0-head")))
                assert not newest().workers
                flows.die()

    result = run(flows.applying(Lopsided), {"in": [range(100)]}, workers=2)
    assert result.restarts == 1
    assert sorted(result["out"][0]) == list(range(100))


@pytest.mark.slow
def test_a_running_sum_survives_a_crash_at_each_step_of_the_commit(python):
    Path("in.txt").write_text("".join(f"{number}\n" for number in range(1, 11)))
    job = f"{crashing.__name__}:summing --input in=in.txt --output sums=sums.txt --epoch-size 1"
    sums = list(accumulate(range(1, 11)))
    seen = []
    for step in crashing.STEPS:
        process = python(f"-m {crashing.__name__} {step} run {job} {OPTIONS}")
        assert process.wait() == -signal.SIGKILL, (step, process.stderr)
        assert len(numbers_in("sums.txt")) >= len(seen)
        seen = numbers_in("sums.txt")
        assert seen == sums[: len(seen)]
    finish(job)
    assert numbers_in("sums.txt") == sums
    assert sums[-1] == 55


def test_a_restart_continues_its_own_file_and_a_finished_job_adds_nothing(spawn):
    # A pipe, so that the test decides when c arrives.
    job = f"{FLOWS}:copying --input in=- --output out=out.txt"
    process = spawn(job, stdin=PIPE)
    process.popen.stdin.write("a\nb\n")
    process.popen.stdin.flush()
    process.until(lambda: lines_of("out.txt") == ["a", "b"])
    inode = Path("out.txt").stat().st_ino
    process.signal_all(signal.SIGKILL)
    process.wait()

    for text in "c\n", "":
        process = spawn(job, stdin=PIPE)
        process.popen.stdin.write(text)
        assert process.wait() == 0, process.stderr
        assert lines_of("out.txt") == ["a", "b", "c"]
    assert Path("out.txt").stat().st_ino == inode


def test_counts_and_their_timers_move_from_two_workers_to_three():
    flow = flows.applying(flows.RunningCount)
    with start(flow, workers=2) as job:
        job.input("in").send_batch(["a", "b", "c", "a"])
        reach(job, lambda: "subject" in holders())
        assert stop(job)["out"] == {}
    with start(flow, workers=3) as job:
        job.input("in").send_batch(["a", "b"])
    assert sorted(job.wait()["out"][0]) == [("a", 3), ("b", 2), ("c", 1)]


def test_a_disk_that_fills_under_a_checkpoint_leaves_the_last_one_whole():
    def filling(word):
        if word == "full" and flows.is_first_time("filled"):
            flows.fill_disk(10)
        return word

    flow = ps.Dataflow()
    flow.input("in").map(filling).exchange(str).apply(flows.RunningCount).output("out")
    failure = "cannot write to the checkpoint folder checkpoints: File too large"
    with pytest.raises(ps.JobError, match=failure), start(flow) as job:
        job.input("in").send_epoch(["a"])
        job.probe("out").wait(0)
        job.input("in").send_epoch(["a", "full"])
        job.wait()
    assert pointstamp("checkpoints checkpoints").exit_code == 0
    with start(flow) as job:
        assert job.input("in").records == 3
    assert {e: sorted(r) for e, r in job.wait()["out"].items()} == {1: [("a", 2), ("full", 1)]}


@pytest.mark.slow
def test_a_disk_that_fills_under_an_output_fails_clearly_and_loses_nothing(python):
    write_numbers("in.txt", 20_000)
    Path("small.py").write_text(
        f"import pointstamp as ps\nfrom {FLOWS} import *\n"
        "job = ps.start(copying(), {'in': 'in.txt'}, {'out': 'out.txt'},\n"
        "               checkpoint_dir='checkpoints', checkpoint_every=0.03)\n"
        "fill_disk(4_000)\n"
        "job.wait()\n"
    )
    process = python("small.py")
    assert process.wait() == 1
    assert "cannot write out.txt: File too large" in process.stderr
    assert Path("out.txt").stat().st_size == 4_000
    finish(f"{FLOWS}:copying --input in=in.txt --output out=out.txt")
    assert numbers_in("out.txt") == list(range(20_000))
