"""What does not fit a checkpoint is refused with its cause, and nothing is deleted."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import pointstamp as ps
from tests.recovery.end_to_end import flows
from tests.recovery.end_to_end.helpers import (
    FLOWS,
    command,
    files_in,
    finish,
    interrupt,
    lines_of,
    numbers_in,
    own_workers,
    pointstamp,
    reach,
    start,
    write_numbers,
)

JOB = f"{FLOWS}:tallying --input in=in.txt --output out=out.txt --output digits=digits.txt"


@pytest.fixture(scope="module")
def stopped_job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped")
    with chdir(folder):
        Path(flows.BRAKE).touch()
        write_numbers("in.txt", 60_000)
        outputs = {"out": "out.txt", "digits": "digits.txt"}
        arguments = flows.tallying(), {"in": "in.txt"}, outputs
        interrupt(lambda: len(lines_of("out.txt")) > 300, *arguments)
    return folder


@pytest.fixture
def stopped(stopped_job):
    shutil.copytree(stopped_job, ".", dirs_exist_ok=True)


def refusal(job=JOB):
    before = files_in(".")
    result = command(job)
    assert result.exit_code == 2, result.stderr
    assert before.items() <= files_in(".").items()
    return result.stderr


def edit(pattern, change):
    path = max(Path().glob(pattern))
    changed = change(path.read_bytes())
    if changed is None:
        path.unlink()
    else:
        path.write_bytes(changed)
    return path.name


DAMAGE = {
    "does not match its checksum": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
    "bytes where it should have": lambda data: data[:-1],
    "does not begin as a checkpoint's file does": lambda data: b"",
    "is missing": lambda data: None,
    "is from a newer pointstamp": lambda data: data.replace(b"checkpoint 1 ", b"checkpoint 2 ", 1),
    "belongs to another job": lambda data: data.replace(b"checkpoint 1 ", b"checkpoint 1 f", 1),
}


@pytest.mark.usefixtures("stopped")
@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        *((pattern, cause) for pattern in ("manifest-*", "*-supervisor*") for cause in DAMAGE),
        ("*-head", "does not match its checksum"),
        ("*-keyed", "is missing"),
    ],
)
def test_damage_is_named_by_run_and_by_checkpoints(pattern, cause):
    edit(f"checkpoints/{pattern}", DAMAGE[cause])
    listing = pointstamp("checkpoints checkpoints")
    assert listing.exit_code == 2
    assert cause in listing.stderr
    assert cause in refusal()


@pytest.mark.usefixtures("stopped")
def test_an_older_manifest_is_not_tried_in_place_of_a_damaged_one():
    Path("checkpoints/manifest-00009999").write_bytes(b"")
    assert "manifest-00009999" in refusal()


@pytest.mark.usefixtures("stopped")
@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("in.txt", lambda data: b"9" + data[1:], "of in.txt are not those read"),
        ("in.txt", lambda data: data[:100], "in.txt has 100 bytes"),
        ("out.txt", lambda data: None, "out.txt is not as this job left it: it is gone"),
        ("out.txt", lambda data: data[:10], "out.txt is not as this job left it: it has 10 bytes"),
        ("out.txt", lambda data: data + b"more\n", "it holds more than the checkpoint accounts"),
        ("out.txt", lambda data: data[:-2] + b"x\n", "its bytes are not those that this job wrote"),
    ],
)
def test_a_changed_file_is_refused(name, change, cause):
    edit(name, change)
    assert cause in refusal()


@pytest.mark.usefixtures("stopped")
@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("wordcount --input lines=in.txt", "the checkpoint is another job's"),
        (
            f"{JOB} --epoch-size 5",
            "without --epoch-size, and cannot be resumed with --epoch-size 5",
        ),
        (f"{JOB} --at-least-once", "taken without --at-least-once"),
        (JOB.replace("out.txt", "out.csv"), "output 'out' cannot go to out.csv"),
        (JOB.replace("out.txt", "other.txt"), "other.txt is not as this job left it"),
        (JOB.replace("out.txt", "-"), "output 'out' went somewhere else"),
        (JOB.replace("--output out=out.txt", ""), "output 'out' went somewhere else"),
        (f"{JOB} --checkpoint-dir fresh", "out.txt is there already, and is not this job's"),
        (f"{JOB} --checkpoint-dir .", "holds no checkpoint, but other files"),
        (f"{JOB} --checkpoint-dir in.txt", "the checkpoint folder in.txt"),
    ],
)
def test_another_command_is_refused(job, cause):
    assert cause in refusal(job)


@pytest.mark.usefixtures("stopped")
def test_a_job_resumes_once_all_is_put_back_and_what_it_has_not_read_may_change():
    read = Path("in.txt").read_bytes()
    edit("in.txt", lambda data: b"")
    refusal()
    Path("in.txt").write_bytes(read + b"60000\n")
    refusal(JOB.replace("out.txt", "-"))
    finish(JOB)
    assert numbers_in("out.txt") == list(range(60_001))
    edit("in.txt", lambda data: data + b"60001\n")
    assert "input 'in' has changed since the checkpoint" in refusal()


def test_an_input_that_changes_under_a_running_job_is_refused_at_a_restart():
    write_numbers("in.txt", 30_000)
    with (
        pytest.raises(ps.CheckpointError, match="are not those read"),
        start(flows.copying(), {"in": "in.txt"}, {"out": "out.txt"}) as job,
    ):
        reach(job, lambda: lines_of("out.txt"))
        with Path("in.txt").open("r+") as file:
            file.write("\n\n")
        own_workers()[0].kill()
        job.wait(20)


def test_a_source_must_say_whether_it_can_be_read_again():
    class Silent(ps.Source):
        def read(self, context):
            yield []

    with pytest.raises(ps.InputError, match="set replayable = True or False on Silent"):
        start(flows.copying(), {"in": Silent()})
