"""Real jobs, whose traces are validated."""

import gzip
import json
import os
import signal
import sys
from pathlib import Path
from subprocess import Popen

import numpy as np
import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from pointstamp.tracing.pipes import LogPipes
from pointstamp_checker.traces import validate
from tests.checker.traces.doctoring import indices, load
from tests.recovery.processes import until
from tests.tracing.flows import FATAL, FAULTY, flow

CHECKPOINTS = {"checkpoint_dir": "checkpoints", "checkpoint_every": 0.01}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pointstamp(arguments):
    return CliRunner().invoke(main, arguments.split(), catch_exceptions=False)


def has_logged(action):
    return Path("trace").exists() and f'"action":"{action}"' in Path("trace").read_text()


def test_a_job_on_columns_leaves_a_valid_trace_without_its_records_or_paths():
    Path("secret.txt").write_text("".join(f"secret{n} and more\n" for n in range(5000)))
    options = "--input lines=secret.txt --epoch-size 500 --workers 2 --trace trace.gz"
    assert pointstamp(f"run wordcount {options}").exit_code == 0
    result = pointstamp("validate trace.gz")
    assert result.exit_code == 0, result.output
    assert b"secret" not in gzip.decompress(Path("trace.gz").read_bytes())


def test_a_trace_of_nested_loops_accounts_for_every_output_record():
    epochs = [[(n,) for n in range(start, start + 10)] for start in (1, 11)]
    result = ps.run("happy-numbers", {"numbers": epochs}, workers=3, trace="trace")
    assert validate("trace")
    steps = load("trace")
    at_output = [step for step in steps if step.get("edge", "").endswith("output(verdicts)")]
    assert sum(step["records"] for step in at_output) == result.records_out == 20
    assert len(indices(steps, complete={"output(verdicts)": None})) == 3


def test_a_vertex_may_start_and_make_its_times_from_numpys_integers():
    class Late(ps.Vertex):
        def on_start(self, time):
            self.notify_at(ps.Time(np.int64(3)))

        def on_notify(self, time):
            self.send_by(0, "late", time)

    late = ps.Dataflow()
    late.input("in").apply(Late).output("out")
    assert ps.run(late, {"in": []}, trace="trace")["out"] == {3: ["late"]}
    assert validate("trace")
    assert has_logged("start")


def test_a_trace_spans_a_killed_worker_and_the_next_one_resumes_on_fewer_workers():
    with ps.start(flow, workers=2, trace="trace", **CHECKPOINTS) as job:
        job.input("in").send_batch(range(1000, 1010))
        until(lambda: has_logged("commit"))
        job.input("in").send(FATAL)
        until(lambda: has_logged("recover"))
        job.stop()
        assert job.wait().restarts == 1
    verdict = validate("trace")
    assert (verdict.verdict, verdict.steps) == ("inconclusive", len(load("trace")) - 2)
    assert "was stopped" in verdict.reason

    with ps.start(flow, workers=1, trace="next", **CHECKPOINTS):
        pass
    assert validate("next")
    assert load("next")[1]["action"] == "resume"


def test_a_worker_that_dies_before_any_checkpoint_recovers_to_the_beginning():
    options = {"checkpoint_dir": "checkpoints", "checkpoint_every": 100, "checkpoint_mode": "log"}
    assert ps.run(flow, {"in": [[FATAL, 2]]}, trace="trace", **options).restarts == 1
    assert validate("trace")


def test_a_failed_job_fits_as_far_as_it_goes_and_keeps_its_error_to_itself():
    with pytest.raises(ps.JobError, match="a secret"):
        ps.run(flow, {"in": [[4, 5], [FAULTY]]}, trace="trace")
    result = pointstamp("validate trace")
    assert result.exit_code == 3
    assert "unfinished: the job failed" in result.stdout
    assert has_logged("feed")
    assert "secret" not in Path("trace").read_text()


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGINT, "interrupted"), (signal.SIGKILL, "no end line")]
)
def test_a_command_that_is_ended_leaves_an_unfinished_trace(number, cause):
    Path("lines.txt").write_text("word\n" * 200_000)
    arguments = "-m pointstamp run wordcount --input lines=lines.txt --epoch-size 1 --trace trace"
    with Popen([sys.executable, *arguments.split()]) as process:
        try:
            until(lambda: has_logged("notify"))
        finally:
            process.send_signal(number)
    verdict = validate("trace")
    assert verdict.verdict == "inconclusive"
    assert cause in verdict.reason


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        ("lines.txt", "input 'lines'"),
        ("./counts.csv", "output 'counts'"),
        ("checkpoints/trace", "the folder of checkpoints"),
        ("flow.py", "the flow's file"),
        ("missing/trace", "No such file"),
        ("-", "a local file"),
        ("s3://key:secret@bucket/trace", "a local file"),
    ],
)
def test_a_place_that_cannot_take_a_trace_is_refused_and_nothing_is_lost(trace, cause):
    files = {"lines.txt": "word\n", "flow.py": "from pointstamp.examples.wordcount import *\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    options = "--input lines=lines.txt --output counts=counts.csv --checkpoint-dir checkpoints"
    result = pointstamp(f"run flow.py {options} --trace {trace}")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert "secret" not in result.stderr
    assert {name: Path(name).read_text() for name in files} == files


def test_a_job_fails_when_its_trace_can_no_longer_be_written():
    os.mkfifo("trace")
    reader = os.open("trace", os.O_RDONLY | os.O_NONBLOCK)
    job = ps.start(flow, trace="trace")
    os.close(reader)
    job.input("in").send_epoch([4])
    with pytest.raises(ps.JobError, match="the trace trace cannot be written"):
        job.wait(60)


def test_long_lines_pass_whole_and_a_torn_one_not_at_all():
    written = []
    pipes = LogPipes(2, written.append)
    lines = [f"{json.dumps(letter * 200_000)}\n".encode() for letter in "ab"]
    for start in range(0, 200_003, 1000):
        for pipe, line in zip(pipes.for_workers, lines, strict=True):
            os.write(pipe.fileno(), line[start : start + 1000])
    os.write(pipes.for_workers[0].fileno(), b'{"torn')
    pipes.close()
    assert sorted(written) == lines
