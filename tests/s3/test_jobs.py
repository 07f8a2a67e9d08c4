"""Real jobs, with input, output and checkpoints on S3. A plain client judges what they publish."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from tests.recovery.processes import Process
from tests.s3 import proxy as faults
from tests.s3.jobs import flow
from tests.s3.server import ACCESS_KEY, SECRET_KEY

EPOCH_SIZE, RECORDS = 400, 12_000


class Jobs:
    def __init__(self, place, proxy):
        self.place, self.proxy, self.processes = place, proxy, []
        # Padded, so that there are blocks for two readers.
        place.put("in.txt", "".join(f"{number:>49}\n" for number in range(RECORDS)).encode())

    def start(self, *more, workers=1):
        url = self.place.url
        command = [
            *["-m", "pointstamp", "run", "tests.s3.jobs:flow", "--json", *more],
            *["--workers", str(workers), "--epoch-size", str(EPOCH_SIZE)],
            *["--input", f"in={url('in.txt')}"],
            *["--output", f"parts={url('parts/')}", "--output", f"whole={url('whole.jsonl')}"],
            *["--checkpoint-dir", url("job"), "--checkpoint-every", "0.1"],
        ]
        self.processes.append(Process(command))
        return self.processes[-1]

    def start_and_await_output(self, *more, **options):
        job = self.start(*more, **options)
        before = len(self.proxy.seen("PUT", "/.whole.jsonl"))
        job.until(lambda: len(self.proxy.seen("PUT", "/.whole.jsonl")) > before)
        return job

    def finish(self, job):
        Path("hurry").touch()
        assert job.wait() == 0, job.stderr
        self.check()
        return json.loads(job.stdout)

    def check(self):
        def numbers(name):
            return sorted(map(int, self.place.get(name).split()))

        assert numbers("whole.jsonl") == list(range(RECORDS))
        assert {name: numbers(f"parts/{name}") for name in self.place.names("parts/")} == {
            f"part-{start // EPOCH_SIZE:08d}.jsonl": list(range(start, start + EPOCH_SIZE))
            for start in range(0, RECORDS, EPOCH_SIZE)
        }
        assert [name for name in self.place.names() if name.startswith(".")] == []


@pytest.fixture
def jobs(place, proxy):
    started = Jobs(place, proxy)
    yield started
    for process in started.processes:
        process.signal_all(signal.SIGKILL)
        process.wait()


def command(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_without_checkpoints(jobs, place):
    Path("hurry").touch()
    outputs = {"parts": place.url("parts/"), "whole": place.url("whole.jsonl")}
    ps.run(flow, {"in": place.url("in.txt")}, outputs, workers=2, epoch_size=EPOCH_SIZE)
    jobs.check()


def test_a_kill_just_after_each_kind_of_write_loses_and_repeats_nothing(jobs, place, proxy):
    def kill(request, forward):
        forward(request)
        jobs.processes[-1].signal_all(signal.SIGKILL)

    points = [
        ("PUT", "/.whole.jsonl"),
        ("PUT", "parts/part-"),
        ("PUT", "manifest-"),
        ("PUT", "/whole.jsonl"),
        ("DELETE", "/.whole.jsonl"),
    ]
    for turn, point in enumerate(points):
        if point == ("PUT", "/whole.jsonl"):
            Path("hurry").touch()
        if "manifest-" in point:
            job = jobs.start_and_await_output(workers=1 + turn % 2)
            proxy.inject(kill, *point, times=1)
        else:
            proxy.inject(kill, *point, times=1)
            job = jobs.start(workers=1 + turn % 2)
        assert job.wait() == -signal.SIGKILL, job.stderr
    jobs.finish(jobs.start())

    listing = command("checkpoints", place.url("job"), "--json")["checkpoints"][-1]
    assert (listing["run"], listing["finished"], listing["faults"]) == (6, True, [])
    assert not command("keys", place.url("job"), "show", "--json")["running"]
    stored = b"".join(place.get(f"job/{name}") for name in place.names("job/"))
    assert ACCESS_KEY.encode() not in stored
    assert SECRET_KEY.encode() not in stored


def test_a_rival_takes_over_from_a_run_that_is_in_the_midst_of_publishing(jobs, proxy):
    is_held, may_go = threading.Event(), threading.Event()

    def hold(request, forward):
        older.signal_all(signal.SIGSTOP)
        is_held.set()
        may_go.wait(100)
        return forward(request)

    proxy.inject(hold, "PUT", "/.whole.jsonl", times=1)
    older = jobs.start()
    older.until(is_held.is_set)
    Path("hurry").touch()
    jobs.finish(jobs.start(workers=2))
    may_go.set()
    older.signal_all(signal.SIGCONT)
    assert older.wait() == 1
    assert "a newer run has taken over" in older.stderr
    jobs.check()


def test_an_outage_is_ridden_out_and_so_is_a_workers_death_during_it(jobs, place, proxy):
    job = jobs.start_and_await_output(workers=2)
    assert command("keys", place.url("job/"), "show", "--json")["running"]
    proxy.inject(faults.hang_up)
    job.until(lambda: proxy.faults_made > 3)
    os.kill(job.workers()[0].pid, signal.SIGKILL)
    time.sleep(1)
    proxy.heal()
    before = proxy.faults_made
    proxy.inject(faults.refuse(503, "SlowDown"), times=3)
    proxy.inject(faults.lose_the_answer, "PUT", times=4)
    assert jobs.finish(job)["restarts"] == 1
    assert proxy.faults_made >= before + 7


def test_a_long_outage_ends_the_job_and_ctrl_c_does_not_wait_for_one(jobs, proxy, monkeypatch):
    monkeypatch.setenv("POINTSTAMP_S3_PATIENCE", "inf")
    job = jobs.start_and_await_output()
    has_ended = threading.Event()
    proxy.inject(lambda request, forward: has_ended.wait(100) and None)
    job.until(lambda: proxy.faults_made)
    job.signal_all(signal.SIGINT)
    assert job.popen.wait(8) == 130  # A request gives a silent server 10 s.
    has_ended.set()
    proxy.heal()

    monkeypatch.setenv("POINTSTAMP_S3_PATIENCE", "1")
    job = jobs.start_and_await_output()
    proxy.inject(faults.refuse(503, "ServiceUnavailable"))
    assert job.wait() == 1
    assert "(503" in job.stderr
    assert "Gave up after 1 s" in job.stderr
    assert "Traceback" not in job.stderr
    proxy.heal()

    jobs.finish(jobs.start())
    jobs.place.put("in.txt", b"1\n")
    job = jobs.start()
    assert job.wait() == 2
    assert "in.txt has been replaced" in job.stderr
