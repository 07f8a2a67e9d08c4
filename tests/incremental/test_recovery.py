"""Crashes, checkpoints and other numbers of workers."""

import signal
from collections import Counter
from random import Random

import psutil
import pytest

import pointstamp as ps
import pointstamp_checker
from pointstamp.examples.incremental_components import build
from pointstamp_checker.suite.incremental_oracles import changing_components, top_hashtags
from tests.graph.migrating import Cluster
from tests.incremental.forms import in_form
from tests.incremental.programs import expected_changes, flow_of
from tests.recovery.processes import Process, newest, workers_of
from tests.simulation import in_order


@pytest.mark.parametrize("form", ["rows", "columns"])
def test_the_checker_passes_nested_loops_with_a_crash(form, tmp_path):
    program = ("iterate", 0, ("iterate", 2, ("min", ("concat", ("join", 3, 1), 3))))
    inputs = {"x": [[(1, 2, 1), (2, 2, 1)], [(2, 2, -1)]], "y": [[(2, 0, 1)], [(2, 0, -1)]]}
    with in_form(form):
        report = pointstamp_checker.check(
            flow_of(program),
            crashes=1,
            seed=0,
            inputs=inputs,
            expected={"out": expected_changes(program, inputs)},
            schedules=5,
            strategy="random",
            folder=tmp_path,
        )
    assert report, report


@pytest.mark.parametrize("form", ["rows", "mixed"])
@pytest.mark.parametrize("seed", range(2))
def test_changes_that_are_waiting_move_with_their_keys(form, seed):
    chance = Random(seed)
    edges = [(chance.randrange(9), chance.randrange(9), 1) for _ in range(9)]
    inputs = {"edges": [edges[:7], edges[7:], [(src, dst, -1) for src, dst, _ in edges[:3]]]}
    with in_form(form):
        cluster = Cluster(build(), inputs, chance)
        while cluster.run(40):
            cluster.migrate()
    assert cluster.runs > 3
    assert in_order(cluster.outputs["labels"]) == in_order(changing_components(inputs)["labels"])


def test_a_job_resumes_on_other_workers_and_its_checkpoints_hold_only_what_is_new(tmp_path):
    chance, store = Random(0), tmp_path / "checkpoints"
    edges = [(chance.randrange(4000), chance.randrange(4000), 1) for _ in range(12_000)]
    gone = [(src, dst, -1) for src, dst, _ in edges]
    epochs = [edges, [(5000, 1, 1)], gone[:3], gone[3:2000], [(5000, 1, -1)], gone[2000:9000]]
    outputs = {"labels": tmp_path / "labels.csv"}

    def start(workers):
        options = {"workers": workers, "checkpoint_dir": store, "checkpoint_every": 0.02}
        return ps.start(build(), outputs=outputs, **options)

    def send(job, epoch):
        job.input("edges").send_epoch(epochs[epoch])
        assert job.probe("labels").wait(epoch, timeout=60)

    def keyed_objects():
        return {path.name: path.stat().st_size for path in store.glob("*-keyed")}

    with start(2) as job:
        send(job, 0)
        send(job, 1)
        loaded = keyed_objects()
        send(job, 2)
        written = sum(size for name, size in keyed_objects().items() if name not in loaded)
        assert 0 < written < sum(loaded.values()) / 2
        job.input("edges").send_epoch(epochs[3])
        workers_of(psutil.Process())[0].kill()
        assert job.probe("labels").wait(3, timeout=60)
        job.stop()
        assert job.wait().restarts == 1
    with start(3) as job:
        send(job, 4)
        send(job, 5)

    _, *lines = outputs["labels"].read_text().splitlines()
    found = [tuple(map(int, line.split(","))) for line in lines]
    for expected in changing_components({"edges": epochs})["labels"].values():
        assert sorted(found[: len(expected)]) == sorted(expected)
        del found[: len(expected)]
    assert not found


def test_mentions_is_killed_whole_and_resumes_on_other_workers(tmp_path):
    chance, size = Random(0), 20
    tweets = [
        (f"u{chance.randrange(300)}", f"@u{chance.randrange(300)} #t{chance.randrange(9)}")
        for _ in range(15 * size)
    ]
    queries = [(user,) for user, _ in tweets]
    files = {"tweets": [("user", "text"), *tweets], "users": [("user",), *queries]}
    for name, rows in files.items():
        (tmp_path / f"{name}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    inputs = {"tweets": "tweets.csv", "fresh": "users.csv", "stale": "users.csv"}
    command = ["-m", "pointstamp", "run", "mentions", f"--epoch-size={size}"]
    command += [f"--input={name}={path}" for name, path in inputs.items()]
    command += ["--output=fresh-answers=answers.csv"]
    command += ["--checkpoint-dir=checkpoints", "--checkpoint-every=0.02"]
    answers = tmp_path / "answers.csv"

    first = Process([*command, "--workers=2"], tmp_path)
    try:
        first.until(lambda: answers.exists() and answers.read_text().count("\n") > size)
    finally:
        first.signal_all(signal.SIGKILL)
    assert first.wait() == -signal.SIGKILL
    assert not newest(tmp_path / "checkpoints").is_finished
    second = Process([*command, "--workers=1"], tmp_path)
    assert second.wait() == 0, second.stderr

    def cut(rows):
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    expected = top_hashtags({"tweets": cut(tweets), "fresh": cut(queries), "stale": []})
    _, *lines = answers.read_text().splitlines()
    found = cut([tuple(line.split(",")) for line in lines])
    assert list(map(Counter, found)) == list(map(Counter, expected["fresh-answers"].values()))
