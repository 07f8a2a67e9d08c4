"""Crashes, checkpoints and other numbers of workers."""

from random import Random

import psutil
import pytest

import pointstamp as ps
import pointstamp_checker
from pointstamp.examples.incremental_components import build
from pointstamp_checker.suite.incremental_oracles import changing_components
from tests.incremental.forms import in_form
from tests.incremental.programs import expected_changes, flow_of
from tests.recovery.processes import workers_of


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
