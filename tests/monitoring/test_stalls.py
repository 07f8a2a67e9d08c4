import math
import os
import signal
import threading
import time
from dataclasses import replace
from functools import partial

import pytest

import pointstamp as ps
from pointstamp.monitoring.sample import (
    Checkpoints,
    InputSample,
    OutputSample,
    PendingCheckpoint,
    Sample,
    SinkCall,
    Wait,
)
from pointstamp.monitoring.stalls import StallLog
from pointstamp.monitoring.waits import find_waits
from tests.monitoring.stuck import BlockedSink, Gate, eventually

STALL = 0.3


def pending(job):
    return job._monitor.sample.checkpoints.pending


def passing():
    flow = ps.Dataflow()
    flow.input("in").output("out")
    return flow


def test_an_idle_input_is_named_though_the_other_keeps_the_job_busy(logged, caplog):
    flow = ps.Dataflow()
    flow.input("quiet").concat(flow.input("busy")).count().output("out")
    with ps.start(flow, workers=2, stall_after=STALL) as job:
        quiet, busy = job.input("quiet"), job.input("busy")
        quiet.advance(3)
        busy.advance(4)

        def feed_until_logged(times):
            busy.send_epoch(["a", "b"])
            return sum("'quiet' has been idle at epoch 3" in m for m in caplog.messages) >= times

        eventually(partial(feed_until_logged, 2))
        message = logged("'quiet' has been idle at epoch 3")
        assert "'output(out)' is held at (3) by the open 'input(quiet)' at time (3)" in message
        assert "waiting for input 'quiet'" not in caplog.text
        quiet.close()
        logged("the job has gone on, after waiting for input 'quiet'")


def test_a_callback_that_does_not_return_is_shown_with_its_line(tmp_path, logged, caplog):
    flow = ps.Dataflow()
    flow.input("in").apply(partial(Gate, tmp_path / "key"), name="gate").output("out")
    options = {"checkpoint_dir": tmp_path / "saved", "checkpoint_every": 0.05}
    with ps.start(flow, workers=2, stall_after=STALL, **options) as job:
        job.input("in").advance(7)
        job.input("in").send_epoch(["go", "stop"])
        try:
            message = logged("worker 1 has been in on_batch of 'gate' at time (7)")
            held_up = logged("a checkpoint waits for it")
            eventually(lambda: pending(job).seconds > 3 * STALL and pending(job).workers == [1])
            while_stuck = caplog.text.partition(held_up)[2]
        finally:
            (tmp_path / "key").touch()
    assert "stuck.py:" in message
    assert "in on_recv" in message
    assert "worker 1 has been in on_batch" in held_up
    assert "a checkpoint has taken" not in held_up + while_stuck
    logged("the job has gone on, after waiting for worker 1")


def test_a_blocked_sink_is_named_with_the_pressure_that_it_causes(logged):
    flow, sink = passing(), BlockedSink()
    epochs = [[f"{number:01000}" for number in range(20)]] * 300
    with ps.start(flow, {"in": epochs}, {"out": sink}, budget=1000, stall_after=STALL):
        try:
            message = logged("which holds back the sources")
        finally:
            sink.released.set()
    assert "output 'out' is blocked: its sink has been in write" in message
    assert "stuck.py:" in message
    assert "idle" not in message
    logged("the job has gone on, after waiting for output 'out'")


def test_a_worker_that_cannot_answer_is_named(logged):
    flow = ps.Dataflow()
    flow.input("in").map(lambda _: os.getpid()).output("out")
    processes = []
    with ps.start(flow, stall_after=STALL) as job:
        job.subscribe("out", lambda epoch, records: processes.extend(records))
        job.input("in").send_epoch([0])
        job.probe("out").wait(0)
        os.kill(processes[0], signal.SIGSTOP)
        try:
            logged("worker 0 has not answered")
        finally:
            os.kill(processes[0], signal.SIGCONT)
        logged("the job has gone on, after waiting for worker 0")


def test_a_vertex_that_is_slow_to_build_is_shown(tmp_path, logged):
    def slow_to_build():
        while not (tmp_path / "key").exists():
            time.sleep(0.01)
        return ps.Vertex()

    flow = ps.Dataflow()
    flow.input("in").apply(slow_to_build).output("out")
    running = threading.Thread(target=partial(ps.run, flow, {"in": []}, stall_after=STALL))
    running.start()
    try:
        assert "the job has been starting" in logged("in slow_to_build")
    finally:
        (tmp_path / "key").touch()
        running.join()


def test_a_long_epoch_of_short_steps_is_no_stall(caplog):
    def slowly(number):
        time.sleep(0.01)
        return number

    flow = ps.Dataflow()
    flow.input("in").map(slowly).count().output("out")
    with ps.start(flow, stall_after=1) as job:
        caplog.clear()
        for number in range(200):  # The epoch stays open, so no frontier moves.
            job.input("in").send_batch([number])
            time.sleep(0.01)
    assert not [message for message in caplog.messages if "start" not in message]


@pytest.mark.parametrize(
    ("call_seconds", "kinds"), [(9, ["output"]), (2, ["output", "checkpoint"]), (0, ["checkpoint"])]
)
def test_a_checkpoint_is_a_cause_unless_a_stuck_call_explains_it(call_seconds, kinds):
    outputs = {"out": OutputSample("output(out)", 0, 0, SinkCall("commit", call_seconds, []))}
    checkpoints = Checkpoints(0, None, PendingCheckpoint("publishing", [], 10))
    sample = Sample("running", outputs=outputs, checkpoints=checkpoints)
    assert [wait.kind for wait in find_waits(sample, passing().plan(), 1)] == kinds


def test_a_checkpoint_is_blamed_only_for_the_time_since_a_call_let_it_go(caplog):
    plan = passing().plan()
    log, moments = StallLog(plan, 30), []
    for now in range(100):
        call = SinkCall("commit", now, []) if now <= 50 else None
        outputs = {"out": OutputSample("output(out)", 0, 0, call)}
        checkpoints = Checkpoints(0, None, PendingCheckpoint("publishing", [], now))
        sample = Sample("running", outputs=outputs, checkpoints=checkpoints)
        caplog.clear()
        log.hear(replace(sample, waits=find_waits(sample, plan, 30)), now)
        moments += [now] * caplog.text.count("a checkpoint has taken")
    assert moments == [80]


def log_of_idleness(caplog, idle_seconds_by_moment, suspended_until=-math.inf):
    """The moments at which something is logged."""
    log, moments = StallLog(passing().plan(), 30), []
    log.note_suspension(suspended_until)
    for now, seconds in idle_seconds_by_moment:
        inputs = {"in": InputSample("in", 0, [0], seconds)}
        caplog.clear()
        log.hear(
            Sample("running", inputs=inputs, waits=[Wait("input", "input 'in'", seconds, "")]), now
        )
        moments += [now] * len(caplog.messages)
    return moments


def test_a_lasting_stall_is_logged_ever_more_rarely(caplog):
    assert log_of_idleness(caplog, [(now, now) for now in range(2000)]) == [30, 120, 480, 1920]


def test_an_input_that_is_often_quiet_is_logged_once(caplog):
    assert log_of_idleness(caplog, [(now, now % 60) for now in range(600)]) == [30, 60]


def test_time_for_which_the_job_was_suspended_is_no_stall(caplog):
    moments = [(now, now) for now in range(500, 540)]
    assert log_of_idleness(caplog, moments, suspended_until=500) == [530]


@pytest.mark.parametrize(
    "options", [{"stall_after": 0}, {"stall_after": math.nan}, {"monitor": 80}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ps.InputError, match=f"{next(iter(options))} must be"):
        ps.start(passing(), **options)
