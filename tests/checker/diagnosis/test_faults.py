import datetime
import random
import threading
import time

import pytest

from pointstamp_checker import check, replay
from tests.checker.diagnosis.faulty import FAULTS
from tests.checker.diagnosis.sound import SOUND

NOISE = ["also differ if", "Does its checkpoint()", "was a record changed", "BreachError"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_line_and_recurs(name):
    flow, options, phrases = FAULTS[name]
    (violation,) = check(flow, seed=0, schedules=200, strategy="random", **options).violations
    replayed = replay(violation.file, flow, callback_seconds=options.get("callback_seconds"))
    assert replayed.is_violated
    for text in (violation.explanation, replayed.text):
        assert all(phrase in text for phrase in phrases), text
        assert any(
            "faulty" in line and ".py, line" in line and "# blame" in line
            for line in text.splitlines()
        )
        assert not any(noise in text for noise in NOISE)
        assert "squares" not in text  # That cache is lost in a crash too, and does no harm.


@pytest.mark.parametrize("name", SOUND)
def test_a_correct_flow_is_not_accused(name):
    report = check(SOUND[name], crashes=1, seed=0, schedules=4, strategy="random")
    assert not report.violations, report


def test_the_real_sources_are_put_back():
    def sources():
        classes = datetime.date, datetime.datetime, random.Random
        return [dict(vars(owner)) for owner in (time, random, *classes)]

    flow, before = FAULTS["age"][0], sources()
    assert not check(flow, seed=0, schedules=2)
    after = sources()
    assert all(new[key] is old[key] for old, new in zip(before, after, strict=True) for key in old)
    assert "today" not in vars(datetime.datetime)
    assert abs(datetime.datetime.now().timestamp() - time.time()) < 60


def test_a_stuck_callback_is_found_from_another_thread():
    flow, options, _ = FAULTS["Countdown"]
    reports = []
    thread = threading.Thread(target=lambda: reports.append(check(flow, **options)), daemon=True)
    thread.start()
    thread.join(60)
    assert "had not returned" in reports[0].violations[0].explanation
