"""Stopping a job, and running it again while an older run is still there."""

import signal
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    command,
    files_in,
    finish,
    interrupt,
    lines_of,
    numbers_in,
    reach,
    release,
    start,
    stop,
    write_numbers,
)
from tests.recovery.processes import is_mid_run, newest

COPY = f"{FLOWS}:copying --input in=in.txt --output out=out.txt"


@pytest.mark.slow
def test_sigterm_commits_a_fresh_checkpoint_and_ctrl_c_does_not(spawn):
    write_numbers("in.txt", 30_000)
    Path("flow.py").write_text(
        f"from {FLOWS} import *\n"
        "def work(line):\n"
        "    with open('worked', 'a') as file:\n"
        "        print(line, file=file)\n"
        "    return braked(line)\n"
        "flow = copying(work)\n"
    )
    job = "flow.py --input in=in.txt --output out=out.txt --checkpoint-every 1000"

    def signalled(send):
        """The exit status, and how many lines were published."""
        Path("worked").unlink(missing_ok=True)
        process = spawn(job)
        process.until(lambda: len(lines_of("worked")) > 200)
        send(process)
        status = process.wait()
        assert process.stderr == ""
        return status, len(lines_of("out.txt"))

    assert signalled(lambda process: process.signal_all(signal.SIGINT)) == (130, 0)
    status, first = signalled(lambda process: process.popen.terminate())
    assert status == 143 and first > 0
    status, second = signalled(lambda process: process.signal_all(signal.SIGTERM))
    assert status == 143 and second > first
    assert is_mid_run(newest())
    assert finish(COPY)["records_out"] == 30_000 - second
    assert numbers_in("out.txt") == list(range(30_000))


def test_stop_saves_what_was_sent_and_the_handle_says_where_to_go_on():
    flow = flows.applying(flows.RunningSum)
    with start(flow, checkpoint_every=1000) as job:
        job.input("in").send_epoch([1, 2])
        job.input("in").send_batch([3, 4])
        first = stop(job)
        with pytest.raises(ps.JobError, match="the job has ended"):
            job.input("in").send(100)
    with start(flow) as job:
        handle = job.input("in")
        assert (handle.epoch, handle.records) == (1, 4)
        handle.send(5)
    assert [*first["out"].items(), *job.wait()["out"].items()] == [(0, [3]), (1, [15])]


def test_a_zombie_that_wakes_after_the_job_has_finished_changes_nothing(spawn):
    write_numbers("in.txt", 30_000)
    zombie = spawn(f"{COPY} --workers 2")
    zombie.until(lambda: lines_of("out.txt"))
    zombie.signal_all(signal.SIGSTOP)
    finish(COPY)
    survivor, written = newest(), Path("out.txt").read_bytes()

    zombie.signal_all(signal.SIGCONT)
    assert zombie.wait() == 1
    assert "a newer run has taken over the checkpoints" in zombie.stderr
    assert newest() == survivor
    assert Path("out.txt").read_bytes() == written
    assert sorted(numbers_in("out.txt")) == list(range(30_000))
    assert finish(COPY)["records_out"] == 0


def test_a_command_with_another_output_is_refused_before_it_would_fence_a_live_run():
    write_numbers("in.txt", 30_000)
    arguments = flows.copying(), {"in": "in.txt"}
    interrupt(lambda: lines_of("out.txt"), *arguments, {"out": "out.txt"})
    before = files_in("checkpoints")
    for elsewhere in {"out": "other.txt"}, {"out": "parts.txt/"}, {"out": "-"}, {}:
        with pytest.raises(ps.CheckpointError, match=r"not as this job left it|somewhere else"):
            start(*arguments, elsewhere)
    assert files_in("checkpoints") == before


def test_a_newer_run_takes_over_from_a_live_one_but_a_mistaken_one_does_not():
    write_numbers("in.txt", 30_000)
    arguments = flows.copying(), {"in": "in.txt"}, {"out": "parts.txt/"}
    with (
        pytest.raises(ps.JobError, match="a newer run has taken over"),
        start(*arguments) as older,
    ):
        reach(older, lambda: is_mid_run(newest()))
        assert command(f"{COPY} --epoch-size 5").exit_code == 2
        assert newest().run == 1
        with start(*arguments):
            release()
    assert files_in("parts.txt") == {
        Path("parts.txt/part-00000000.txt"): Path("in.txt").read_bytes()
    }
