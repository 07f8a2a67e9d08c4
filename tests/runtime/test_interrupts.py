"""Ctrl-C ends a wait even if the signal does not wake the main thread, and leaves no lock amiss."""

import signal
import threading
import time

import pytest
from flask import Flask

import pointstamp as ps
from pointstamp.runtime.launch import terminating
from pointstamp.support.waiting import SignalSafeCondition, SignalSafeEvent
from pointstamp_checker.explorer.page.errands import Errands
from pointstamp_checker.web import Server
from tests.interrupting import (
    assert_is_interrupted,
    ends_in_another_thread,
    interrupt_at_each_point,
)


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


def test_a_job_goes_on_wherever_a_wait_for_it_is_interrupted():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    job = ps.start(flow)
    probe, epochs = job.probe("out"), 0
    for _ in interrupt_at_each_point(lambda: probe.wait(1_000_000, timeout=0.01)):
        assert ends_in_another_thread(lambda: job.input("in").send_epoch(["record"]))
        assert probe.wait(epochs, timeout=20)
        epochs += 1
    assert epochs > 10
    assert job.close()["out"] == {epoch: ["record"] for epoch in range(epochs)}


def test_an_event_stays_usable_wherever_a_wait_for_it_is_interrupted():
    event = SignalSafeEvent()
    for _ in interrupt_at_each_point(lambda: event.wait(0.01)):
        assert ends_in_another_thread(lambda: event.wait(0))
    assert not event.wait(0)
    assert ends_in_another_thread(event.set)
    assert event.wait()


def test_a_waiter_that_is_interrupted_as_it_wakes_leaves_the_lock_with_its_holder():
    changed, order = SignalSafeCondition(), []

    def notify_and_interrupt():
        with changed:
            changed.notify_all()
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.1)
            order.append("the holder is done")

    holder = threading.Thread(target=notify_and_interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), changed:
            holder.start()
            changed.wait_for(lambda: False, 20)
        order.append("the waiter is done")
    finally:
        holder.join()
        signal.signal(signal.SIGINT, before)
    assert order == ["the holder is done", "the waiter is done"]


def test_an_interrupt_stays_one_wherever_it_meets_a_wait_of_the_standard_library():
    def wait():
        with terminating():
            threading.Event().wait(0.001)

    before, points = signal.signal(signal.SIGTERM, signal.SIG_DFL), 0
    try:
        for _ in interrupt_at_each_point(wait):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            points += 1
    finally:
        signal.signal(signal.SIGTERM, before)
    assert points > 10
