"""Real kills, moves of keys, and other numbers of workers, all in mid-run."""

import time
from pathlib import Path
from random import Random

import pytest
from sklearn.datasets import load_breast_cancer

from pointstamp.examples import k_exposure, logistic_regression
from pointstamp.learning import logistic
from pointstamp_checker.suite.learning_oracles import exposures
from tests.graph.migrating import Cluster
from tests.learning.test_logistic import fit, rows_of
from tests.moves.test_moving import kill_a_worker
from tests.recovery.end_to_end.helpers import lines_of, reach, start, stop
from tests.recovery.processes import newest


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_training_goes_on_from_mid_loop_to_the_same_bits(monkeypatch):
    class SlowTrain(logistic.Train):
        def on_vector(self, vector, when):
            Path(f"round {when.counters[0]}").touch()
            time.sleep(0.25 if Path("brake").exists() else 0)
            super().on_vector(vector, when)

    rows = rows_of(*load_breast_cancer(return_X_y=True))
    expected = fit(rows, l2=1e-6)
    monkeypatch.setattr(logistic, "Train", SlowTrain)
    flow = logistic_regression.build(l2=1e-6)
    monkeypatch.setattr(logistic, "Train", SlowTrain.__base__)
    Path("brake").touch()
    with start(flow, {"rows": [rows]}, workers=2) as job:
        reach(job, Path("round 2").exists)
        job.move(300, 700, to=0)
        kill_a_worker(job)
        assert stop(job).restarts == 1
    assert min(tuple(counters) for _, counters in newest().frontiers["newton/train"]) > (1,)
    Path("brake").unlink()
    Path("round 1").unlink()
    with start(flow, {"rows": [rows]}, workers=3) as job:
        pass
    assert dict(job.wait()["weights"][0]) == expected
    assert not Path("round 1").exists()


def test_exposures_count_what_was_seen_before():
    chance = Random(0)

    def user():
        return f"u{chance.randrange(30)}"

    inputs = {
        "edges": [[(user(), user()) for _ in range(20)] for _ in range(4)],
        "uses": [[(user(), chance.choice("abcd"), at) for at in range(20)] for _ in range(4)],
    }
    outputs = {"exposures": "exposures.csv"}

    def send(job, epoch):
        for name, epochs in inputs.items():
            job.input(name).send_epoch(epochs[epoch])

    with start(k_exposure.build(), outputs=outputs, workers=2) as job:
        send(job, 0)
        job.move(300, 700, to=1)
        send(job, 1)
        kill_a_worker(job)
        send(job, 2)
        assert job.probe("exposures").wait(2, timeout=60)
        stop(job)
    with start(k_exposure.build(), outputs=outputs, workers=3) as job:
        send(job, 3)
    expected = [row for rows in exposures(inputs)["exposures"].values() for row in rows]
    assert sorted(lines_of("exposures.csv")[1:]) == sorted(f"{h},{u},{k}" for h, u, k in expected)


@pytest.mark.parametrize("seed", range(4))
def test_keys_may_move_between_any_two_steps_of_training(seed):
    chance = Random(seed)
    points = [[chance.random()] for _ in range(12)]
    epochs = [rows_of(points, [n % k == 0 for n in range(12)]) for k in (2, 3)]
    cluster = Cluster(logistic_regression.build(), {"rows": epochs}, chance, batch_size=3)
    # The scheduler delivers these before it pauses, since they have no key to move by.
    while unread := [a for a in cluster.enabled() if getattr(a, "edge", "").endswith("/read")]:
        cluster.take(unread[0])
    # Each move may double the queued broadcasts, so it leaves time to receive some.
    while cluster.run(
        chance.randint(1, 25) + sum(len([*c.messages.items()]) for c in cluster.cores)
    ):
        cluster.migrate()
    assert cluster.runs >= 5
    for epoch, rows in enumerate(epochs):
        assert sorted(cluster.outputs["weights"][epoch]) == sorted(fit(rows).items())
