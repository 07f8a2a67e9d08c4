"""Workers that die or hang are replaced, a bounded number of times."""

import time
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    lines_of,
    numbers_in,
    own_workers,
    reach,
    release,
    run,
    start,
    write_numbers,
)
from tests.recovery.processes import is_alive, newest, until


def test_a_worker_is_killed_and_then_its_replacement_as_it_starts(caplog):
    write_numbers("in.txt", 20_000)
    with start(flows.tallying(), {"in": "in.txt"}, {"out": "out.txt"}, workers=2) as job:
        reach(job, lambda: lines_of("out.txt"))
        first = own_workers()
        first[1].kill()
        until(lambda: set(own_workers()) - set(first)).pop().kill()
        release()
    result = job.wait()
    assert result.restarts == 2
    assert (result.records_in, result.records_by_output["out"]) == (20_000, 20_000)
    assert numbers_in("out.txt") == list(range(20_000))
    assert sorted(result["digits"][0]) == [(digit, 2_000) for digit in range(10)]
    assert not any(map(is_alive, first))
    assert "was killed by SIGKILL; restarting" in caplog.messages[0]


def test_a_suspended_worker_is_replaced():
    with start(flows.applying(flows.RunningSum), hang_timeout=1) as job:
        job.input("in").send_epoch([1, 2])
        job.probe("out").wait(0)
        (worker,) = own_workers()
        worker.suspend()
        job.input("in").send_epoch([3])
    assert job.wait()["out"] == {0: [3], 1: [6]}
    assert job.wait().restarts >= 1
    assert not is_alive(worker)


def test_a_callback_that_hangs_is_run_again():
    class Hanging(flows.RunningSum):
        def __init__(self):
            super().__init__()
            if flows.is_first_time("hung being made"):
                time.sleep(600)

        def on_start(self, moment):
            if flows.is_first_time("hung starting"):
                time.sleep(600)

        def on_notify(self, moment):
            if moment.epoch == 1 and flows.is_first_time("hung later"):
                time.sleep(600)
            super().on_notify(moment)

    result = run(flows.applying(Hanging), {"in": [[1, 2], [3]]}, hang_timeout=0.2)
    assert result["out"] == {0: [3], 1: [6]}
    assert result.restarts >= 3


def test_restarts_are_bounded_unless_the_job_gets_further():
    def fatal(word):
        if word == "always" and Path(flows.BRAKE).exists():
            flows.die()
        if word.startswith("once") and flows.is_first_time(word):
            flows.die()
        return word

    flow = flows.copying(fatal)
    failure = "worker 0 was killed by SIGKILL, after 1 restart that got no further"
    with (
        pytest.raises(ps.JobError, match=failure),
        start(flow, {}, {"out": "out.txt"}, max_restarts=1) as job,
    ):
        for epoch, word in enumerate(["once", "once more", "always"]):
            job.input("in").send_epoch([word])
            job.probe("out").wait(epoch)
    assert newest().run == 4
    assert lines_of("out.txt") == ["once", "once more"]
    release()
    start(flow, {}, {"out": "out.txt"}).close()
    assert lines_of("out.txt") == ["once", "once more", "always"]


def test_an_operator_that_raises_is_not_tried_again():
    with pytest.raises(ps.JobError, match="ZeroDivisionError"):
        run(flows.copying(lambda number: 1 / number), {"in": [[1, 0]]})
    assert newest().run == 1
