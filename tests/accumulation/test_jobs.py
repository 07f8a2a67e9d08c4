"""Real jobs on pretended nodes."""

import random

import pytest

import pointstamp as ps
from pointstamp_checker.drills.nodes import expected_counts, halving
from pointstamp_checker.traces import validate
from tests.accumulation.pretending import pretend
from tests.checker.traces.doctoring import load
from tests.moves.test_moving import kill_a_worker, move_at_random
from tests.recovery.end_to_end.helpers import start
from tests.recovery.end_to_end.test_rescaling import every_operator, expected_of


def test_each_epoch_completes_before_the_next_is_fed(monkeypatch):
    """No timer sends a sum, so one that was held for too long would hang this."""
    pretend(monkeypatch, [0, 1, 0])
    epochs = [set(range(1 + epoch, 20, 3)) for epoch in range(6)]
    with ps.start(halving(), workers=3, trace="trace.jsonl") as job:
        for epoch, numbers in enumerate(epochs):
            job.input("numbers").send_epoch(sorted(numbers))
            assert job.probe("counts").wait(epoch, timeout=30)
    counts = {epoch: dict(records) for epoch, records in job.wait()["counts"].items()}
    assert counts == dict(enumerate(map(expected_counts, epochs)))
    assert validate("trace.jsonl").verdict == "valid"

    steps = load("trace.jsonl")[1:-1]
    learnt = {(step["sender"], step["worker"]) for step in steps if step["action"] == "learn"}
    assert learnt == {(0, 2), (2, 0)}
    assert {step["worker"] for step in steps if step["action"] == "digest"} == {0, 1, 2}


@pytest.mark.slow
def test_keys_move_and_a_worker_is_killed(monkeypatch):
    pretend(monkeypatch, [0, 1, 1])
    chance, epochs = random.Random(2), []
    with start(every_operator(), workers=3, trace="trace.jsonl") as job:
        for epoch in range(6):
            epochs.append([(chance.randrange(25), chance.randrange(99)) for _ in range(40)])
            job.input("pairs").send_epoch(epochs[-1])
            job.input("gate").advance(len(epochs) // 2)
            move_at_random(job, chance, 3)
            if epoch == 2:
                kill_a_worker(job)
    result = job.wait()
    for name, expected in expected_of(epochs).items():
        assert {epoch: sorted(each) for epoch, each in result[name].items()} == expected, name
    assert result.moves
    assert validate("trace.jsonl").verdict == "valid"
    assert any(step.get("action") == "digest" for step in load("trace.jsonl"))
