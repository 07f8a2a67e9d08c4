"""A forked worker is as a fresh interpreter would be, whatever is done to its nursery."""

import os
import resource
import signal
import socket
import subprocess
import sys

import psutil
import pytest

import pointstamp as ps
from pointstamp.runtime import starting
from tests.recovery.processes import is_alive, until, workers_of

only_with_a_nursery = pytest.mark.skipif(not starting.CAN_FORK, reason="only Linux has a nursery")


def flow_of(function):
    flow = ps.Dataflow()
    flow.input("in").map(lambda _: function()).output("out")
    return flow


def on_workers(function, workers=1):
    return ps.run(flow_of(function), {"in": [range(workers)]}, workers=workers)["out"][0]


def test_workers_start_on_a_python_without_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert on_workers(lambda: 42, workers=2) == [42, 42]


def test_a_worker_has_the_surroundings_that_the_program_has_now(monkeypatch, tmp_path, capfd):
    on_workers(os.getpid)
    (tmp_path / "written_late.py").write_text("ANSWER = 42")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SET_LATE", "yes")
    monkeypatch.delenv("HOME", raising=False)

    def look():
        print("said")
        print("complained", file=sys.stderr)
        variables = os.environ.get("SET_LATE"), os.environ.get("HOME")
        return os.path.realpath("."), variables, __import__("written_late").ANSWER

    assert on_workers(look) == [(str(tmp_path.resolve()), ("yes", None), 42)]
    assert capfd.readouterr() == ("said\n", "complained\n")


def test_a_worker_has_settings_that_only_a_new_process_takes(monkeypatch):
    on_workers(os.getpid)
    monkeypatch.setenv("PYTHONINTMAXSTRDIGITS", "777")
    assert on_workers(sys.get_int_max_str_digits) == [777]
    limits, mask = resource.getrlimit(resource.RLIMIT_NOFILE), os.umask(0o027)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[0] - 1, limits[1]))
    try:
        found = on_workers(lambda: (os.umask(0), resource.getrlimit(resource.RLIMIT_NOFILE)[0]))
    finally:
        os.umask(mask)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert found == [(0o027, limits[0] - 1)]


def test_workers_draw_different_random_numbers():
    def draw():
        import random

        import numpy

        return random.random(), numpy.random.random()

    first, second = on_workers(draw, workers=2)
    assert first[0] != second[0] and first[1] != second[1]


def test_a_worker_exits_as_python_does(tmp_path):
    def leave_work():
        import atexit

        sys.unflushed = (tmp_path / "unflushed").open("w")
        sys.unflushed.write("kept")
        atexit.register((tmp_path / "ran").touch)

    job = ps.start(flow_of(leave_work), {"in": [[0]]})
    job.wait()
    assert (tmp_path / "ran").exists()
    assert (tmp_path / "unflushed").read_text() == "kept"


@only_with_a_nursery
def test_one_nursery_serves_many_jobs_and_keeps_nothing_of_them():
    (nursery,) = on_workers(os.getppid)
    assert nursery != os.getpid()
    before = psutil.Process(nursery).num_fds()
    assert on_workers(os.getppid, workers=3) == [nursery] * 3
    until(lambda: psutil.Process(nursery).num_fds() <= before)
    assert not psutil.Process(nursery).children()


@only_with_a_nursery
def test_a_nursery_that_was_killed_is_replaced():
    nursery = psutil.Process(*on_workers(os.getppid))
    nursery.kill()
    until(lambda: not is_alive(nursery))
    assert on_workers(os.getppid) != [nursery.pid]


@only_with_a_nursery
def test_workers_die_with_their_nursery_and_the_job_recovers(tmp_path):
    flow = ps.Dataflow()
    flow.input("in").output("out")
    with ps.start(flow, workers=2, checkpoint_dir=tmp_path, checkpoint_every=0.05) as job:
        job.input("in").send_epoch([1])
        job.probe("out").wait(0)
        workers = workers_of(psutil.Process())
        assert len(workers) == 2
        workers[0].parent().kill()
        until(lambda: not any(map(is_alive, workers)))
        job.input("in").send_epoch([2])
        result = job.close()
    assert (result["out"], result.restarts) == ({0: [1], 1: [2]}, 1)


@only_with_a_nursery
def test_workers_can_be_ended_while_they_and_their_nursery_are_stopped():
    job = ps.start(flow_of(int))
    (worker,) = workers_of(psutil.Process())
    for process in (worker.parent(), worker):
        process.send_signal(signal.SIGSTOP)
    job.stop()
    job.wait(60)
    assert not is_alive(worker)


def test_where_there_is_no_fork_workers_are_spawned(monkeypatch):
    monkeypatch.setattr(starting, "CAN_FORK", False)
    assert on_workers(os.getppid, workers=2) == [os.getpid()] * 2
    with pytest.raises(ps.JobError, match="worker 0 was killed by SIGKILL"):
        on_workers(lambda: os.kill(os.getpid(), signal.SIGKILL))


@only_with_a_nursery
def test_a_signal_without_a_name_is_given_by_its_number():
    number = signal.SIGRTMIN + 1
    with pytest.raises(ps.JobError, match=f"worker 0 was killed by signal {number}"):
        on_workers(lambda: os.kill(os.getpid(), number))


FORKING = """
import os, sys, pointstamp as ps
flow = ps.Dataflow()
flow.input("in").output("out")
job = ps.start(flow)
if os.fork():
    print("forked", flush=True)
sys.stdin.read()
os._exit(0)
"""


@only_with_a_nursery
def test_a_fork_of_the_program_does_not_keep_its_workers_alive():
    command = [sys.executable, "-W", "ignore", "-c", FORKING]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == b"forked\n"
        (worker,) = workers_of(psutil.Process(program.pid))
        program.kill()
        until(lambda: not is_alive(worker))


ECHOING = """
import multiprocess, os, pointstamp as ps
def echo(record):
    assert os.write(1, b"1") and os.write(2, b"2")
    assert multiprocess.current_process().daemon
flow = ps.Dataflow()
flow.input("in").inspect(echo).output("out")
if __name__ == "__main__":
    ps.run(flow, {"in": "in.txt"}, {"out": "out.txt"}, workers=2)
"""
AS_A_COMMAND = "-m pointstamp run echoing.py --input in=in.txt --output out=out.txt --workers 2"


@pytest.mark.parametrize("arguments", ["echoing.py", AS_A_COMMAND], ids=["program", "command"])
def test_a_job_runs_with_its_standard_streams_closed(arguments, tmp_path):
    (tmp_path / "echoing.py").write_text(ECHOING)
    (tmp_path / "in.txt").write_text("a\n")
    command = ["sh", "-c", f'exec "$0" {arguments} <&- >&- 2>&-', sys.executable]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "out.txt").read_text() == "a\n"


def test_a_program_may_block_signals_and_give_sockets_a_default_timeout(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "for a new nursery")
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    socket.setdefaulttimeout(600)
    try:
        assert on_workers(lambda: 42, workers=3) == [42] * 3
    finally:
        socket.setdefaulttimeout(None)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


DEAF = """
import signal, pointstamp as ps
signal.signal(signal.SIGTERM, signal.SIG_IGN)
flow = ps.Dataflow()
flow.input("in").output("out")
assert ps.run(flow, {"in": [[1]]})["out"] == {0: [1]}
"""


def test_a_program_that_ignores_sigterm_can_exit():
    subprocess.run([sys.executable, "-c", DEAF], check=True, timeout=60)
