"""Each monitor on histories that are written by hand."""

import pytest

from pointstamp_checker.history import (
    Completed,
    Finished,
    Notified,
    Published,
    Received,
    Requested,
    Sent,
)
from pointstamp_checker.monitors.exactly_once import ExactlyOnce
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.monitors.notification_safety import NotificationSafety
from pointstamp_checker.monitors.termination import Termination
from pointstamp_spec.time import Time
from tests.checker.flows import flow_of

BROADCAST = flow_of(lambda numbers: numbers.broadcast()).plan()
SENT = Sent(0, "input(numbers)", 0, Time(0), (7,))
ENDING = [Completed(0, "out", None), Finished(0)]


def fault_in(monitor, history):
    try:
        monitor.step(None, history)
        monitor.finish()
    except BreachError as breach:
        return breach.fault
    return None


@pytest.mark.parametrize(
    ("worker", "stage", "time", "fault"),
    [
        (0, "v", Time(1, (2,)), "late record"),
        (0, "v", Time(0, (0,)), "late record"),
        (0, "v", Time(0, (3,)), None),
        (0, "v", Time(2, (0,)), None),
        (1, "v", Time(1, (2,)), None),
        (0, "w", Time(1, (2,)), None),
    ],
)
def test_a_record_is_late_by_the_partial_order_at_one_vertex(worker, stage, time, fault):
    history = [Notified(0, "v", Time(1, (2,))), Notified(0, "v", Time(3, (-1,)))]
    assert (
        fault_in(NotificationSafety(), [*history, Received(worker, stage, 0, time, (1,))]) == fault
    )


def published(worker, epoch=0):
    return Published(worker, "out", epoch, (7,))


@pytest.mark.parametrize(
    ("history", "fault"),
    [
        ([SENT, published(0), published(1)], None),
        ([SENT, published(0)], "lost record"),
        ([SENT, published(0), published(1), published(1)], "surplus record"),
        ([SENT, published(0), published(0)], "surplus record"),
        ([SENT, published(0, epoch=1)], "surplus record"),
        ([SENT, Completed(0, "out", 1), published(0)], "published after completion"),
        ([SENT, published(0), Completed(0, "out", None), published(1)], None),
    ],
)
def test_a_broadcast_record_is_owed_once_to_each_worker(history, fault):
    assert fault_in(ExactlyOnce(BROADCAST, 2), history) == fault


@pytest.mark.parametrize(
    ("history", "fault"),
    [
        ([Requested(0, "v", Time(0), None), Notified(0, "v", Time(0)), *ENDING], None),
        ([Requested(0, "v", Time(0), None), *ENDING], "stuck"),
        (ENDING[:1], "stuck"),
        (ENDING[1:], "stuck"),
        ([Notified(0, "v", Time(0)), *ENDING], "unrequested notification"),
        ([*ENDING, published(0)], "done too soon"),
    ],
)
def test_a_run_ends_with_everything_delivered_and_done(history, fault):
    assert fault_in(Termination(BROADCAST, 1), history) == fault
