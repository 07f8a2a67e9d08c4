"""Globs, followed files and dead letters, through the command and across SIGKILL."""

import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from tests.io.drive import saved
from tests.io.test_following import append

FLOW = """
import os, time
import pointstamp as ps

def slowly(row):
    if row[0] % 100 == 0 and os.path.exists("slow"):
        time.sleep(0.02)
    return row

flow = ps.Dataflow()
rows = flow.input("rows", columns={"n": int, "x": float, "note": str})
rows.map(slowly).output("copy", columns=["n", "x", "note"])
"""
DEAD_LETTERS = "--output", "rows.dead-letters=dead.out/bad.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "flow.py", FLOW)
    (tmp_path / "dead.out").mkdir()


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "pointstamp", "run", "flow.py", *arguments]
    command += ["--output", "copy=copy.csv", "--output-option", "copy.escape-formulas=true"]
    command += ["--checkpoint-dir", "saved", "--checkpoint-every", "0.05"]
    with subprocess.Popen(
        command, start_new_session=True, stderr=subprocess.PIPE, text=True
    ) as job:
        try:
            yield job
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


def rows_of(path):
    if not path.exists():
        return []
    with path.open(newline="") as file:
        return list(csv.reader(file))[1:]


def wait_for(job, path, rows):
    deadline = time.monotonic() + 60
    while len(rows_of(path)) < rows:
        assert job.poll() in (None, 0), job.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def table(numbers, note):
    return "".join(f"{n};{'oops' if n % 997 == 5 else f'{n},5'};{note}\r\n" for n in numbers)


def check(folder, count, note):
    good = [[str(n), f"{n}.5", note] for n in range(count) if n % 997 != 5]
    assert sorted(rows_of(folder / "copy.csv")) == sorted(good)
    letters = rows_of(folder / "dead.out/bad.csv")
    assert sorted(int(text.split(";")[0]) for _, _, text, _ in letters) == [*range(5, count, 997)]
    return letters


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "written", "note", "more"),
    [
        ("utf-8-sig", "=é", "'=é", ["--epoch-size", "700"]),
        ("utf-16", '"a\r\n""b"""', 'a\r\n"b"', []),
    ],
    ids=["blocks", "sequence"],
)
def test_a_glob_and_its_dead_letters_are_exactly_once(encoding, written, note, more, tmp_path):
    for part in range(4):
        text = "N;X;Note\r\n" + table(range(part * 3000, (part + 1) * 3000), written)
        saved(tmp_path, f"in{part}.csv", text.encode(encoding))
    arguments = "--input", "rows=in*.csv", *DEAD_LETTERS, *more
    (tmp_path / "slow").touch()
    with running(*arguments, "--workers", "2") as job:
        wait_for(job, tmp_path / "copy.csv", 2000)
    assert len(rows_of(tmp_path / "copy.csv")) < 11_000
    (tmp_path / "slow").unlink()
    saved(tmp_path, "in0-late.csv", "n,x,note\n-1,1,late\n".encode(encoding))
    with running(*arguments, "--workers", "3") as job:
        assert job.wait(60) == 0, job.stderr.read()
        assert "in0-late.csv, are not read" in job.stderr.read()
    for name, line, text, _ in check(tmp_path, 12_000, note):
        lines = (tmp_path / name).read_text(encoding).split("\n")
        assert lines[int(line) - 1] == text.split("\r")[0]


def test_a_followed_file_is_read_once_through_a_failure_a_kill_and_a_rotation(tmp_path):
    path = saved(tmp_path, "in.csv", "n;x;note\n" + table(range(5), "a"))
    arguments = ["--input", "rows=in.csv", "--workers", "2"]
    arguments += ["--input-option", "rows.follow=true", "--input-option", "rows.decimal=comma"]
    with running(*arguments) as job:
        wait_for(job, tmp_path / "copy.csv", 5)
        append(path, table(range(5, 1500), "a") + "1500;15")
        assert job.wait(60) == 2
        assert "in.csv, line 7: column 'x' holds 'oops'" in job.stderr.read()
    with running(*arguments, *DEAD_LETTERS) as job:
        wait_for(job, tmp_path / "copy.csv", 1498)
    append(path.rename(tmp_path / "in.csv.1"), "00,5;a\n")
    saved(tmp_path, "in.csv", "n;x;note\n" + table(range(1501, 2500), "a"))
    with running(*arguments, *DEAD_LETTERS) as job:
        wait_for(job, tmp_path / "copy.csv", 2497)
        job.terminate()
        assert job.wait(60) == 143, job.stderr.read()
    check(tmp_path, 2500, "a")
