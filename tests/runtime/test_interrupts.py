"""Ctrl-C ends a wait even if the signal does not wake the main thread."""

import time

from flask import Flask

import pointstamp as ps
from pointstamp_checker.explorer.page.errands import Errands
from pointstamp_checker.web import Server
from tests.interrupting import assert_is_interrupted


def test_errands():
    errands = Errands()
    assert_is_interrupted(errands.run, errands.stop)


def test_a_server_in_the_foreground():
    server = Server(Flask(__name__))
    assert_is_interrupted(server.serve, server.stop)


def test_an_idle_job():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    with ps.start(flow) as job:
        assert_is_interrupted(job.wait, job.stop)


def test_a_probe_with_a_long_timeout():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    with ps.start(flow) as job:
        assert not job.probe("out").wait(0, timeout=0.3)
        assert_is_interrupted(lambda: job.probe("out").wait(0, timeout=100), job.stop)


def test_a_sender_that_waits_for_room(tmp_path):
    released = tmp_path / "released"

    def hold(record):
        while not released.exists():
            time.sleep(0.01)

    def flood():
        while not released.exists():
            job.input("in").send_batch([bytes(1 << 20)])

    flow = ps.Dataflow()
    flow.input("in").filter(hold).output("out")
    with ps.start(flow) as job:
        try:
            assert_is_interrupted(flood, released.touch)
        finally:
            released.touch()
