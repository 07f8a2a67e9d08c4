"""Ctrl-C ends a wait even if the signal does not wake the main thread."""

import signal
import threading
import time

import pytest
from flask import Flask

import pointstamp as ps
from pointstamp_checker.explorer.page.errands import Errands
from pointstamp_checker.web import Server


def assert_is_interrupted(serve, stop):
    has_ended, gave_up = threading.Event(), threading.Event()

    def interrupt_this_thread():
        time.sleep(0.1)
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        if not has_ended.wait(20):
            gave_up.set()
            stop()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt_this_thread, daemon=True).start()
            serve()
    finally:
        has_ended.set()
        signal.signal(signal.SIGINT, before)
    assert not gave_up.is_set()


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
