import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main

COMMAND = [sys.executable, "-m", "pointstamp", "run"]

FLOWS = """
from dataclasses import dataclass
from pathlib import Path
import pointstamp as ps

@dataclass(frozen=True)
class Line:
    text: str

def build(times: int = 1, shout: bool = False):
    flow = ps.Dataflow()
    lines = flow.input("in").map(Line).exchange(lambda line: line)
    lines.map(lambda line: (line.text.upper() if shout else line.text) * times).output("out")
    return flow

def behave(line):
    Path("started").touch()
    if line == "busy":
        sum(range(10**12))
    if line == "calling":
        __import__("subprocess").run(["sleep", "60"])
    if line == "blocked":
        return ["x" * 1000] * 100_000
    return [1 / (line != "raise")]

unruly = ps.Dataflow()
unruly.input("in").flat_map(behave).output("out")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("flows.py").write_text(FLOWS)
    Path("in.txt").write_text("a\nb\n")


def pointstamp(arguments):
    return CliRunner().invoke(main, ["run", *arguments.split()], catch_exceptions=False)


def test_parameters_are_converted_and_epochs_are_written_in_order():
    Path("in.txt").write_text("".join(f"w{n}\n" for n in range(300)))
    result = pointstamp(
        "flows.py --param times=2 --param shout=yes --input in=in.txt --output out=out.txt "
        "--workers 2 --epoch-size 1 --json"
    )
    assert Path("out.txt").read_text().split() == [f"W{n}W{n}" for n in range(300)]
    figures = json.loads(result.stdout)
    assert figures.pop("seconds") > 0
    assert figures == {"records_in": 300, "records_out": 300, "restarts": 0}


def test_unbound_outputs_are_counted_on_standard_error():
    result = pointstamp("flows.py:build --input in=in.txt")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.startswith("out: 2 records")


def test_standard_streams_and_a_module_reference():
    arguments = ["flows:build", "--input", "in=-", "--output", "out=-"]
    assert subprocess.check_output(COMMAND + arguments, input=b"a\r\nb") == b"a\nb\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wordcont", "no flow 'wordcont'"),
        ("absent.py", "no file absent.py"),
        ("absent:flow", "no module 'absent'"),
        ("flows.py:absent", "defines no 'absent'"),
        ("broken.py", "line 1"),
        ("flows.py --param times=x", "parameter times: 'x' is not a valid integer"),
        ("flows.py --param size=1", "its parameters: times, shout"),
        ("wordcount --param size=1", "takes no parameters"),
        ("flows.py", "add --input in=PATH"),
        ("flows.py --input in", "NAME=PATH"),
        ("flows.py --input lines=in.txt", "no input 'lines'; it has: in"),
        ("flows.py --input in=absent.txt --output out=kept.txt", "absent.txt"),
        ("even-min --input numbers=in.txt --output batched=kept.txt", "line 1"),
        ("flows.py --input in=in.txt --output counts=kept.txt", "no output 'counts'"),
        (
            "distinct-count --input words=in.txt --output counts=a.csv --output distinct=a.csv",
            "both",
        ),
    ],
)
def test_bad_input_gets_a_short_message_and_loses_nothing(arguments, message):
    Path("broken.py").write_text("1 / 0\n")
    Path("kept.txt").write_text("precious")
    result = pointstamp(arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert "impl/pointstamp" not in result.stderr
    assert Path("kept.txt").read_text() == "precious"


def test_a_failing_function_exits_1_with_its_own_traceback():
    Path("in.txt").write_text("raise\n")
    result = pointstamp("flows.py:unruly --input in=in.txt")
    assert result.exit_code == 1
    for part in ("flat_map(behave)", "flows.py", "1 / (line", "ZeroDivisionError", "was 'raise'"):
        assert part in result.stderr


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("state", "sent", "status"),
    [
        ("idle", signal.SIGINT, 130),
        ("busy", signal.SIGINT, 130),
        ("blocked", signal.SIGINT, 130),
        ("calling", signal.SIGINT, 130),
        ("starting", signal.SIGINT, 130),
        ("idle", signal.SIGTERM, 143),
        ("idle", signal.SIGKILL, -9),
        ("busy", signal.SIGKILL, -9),
    ],
)
def test_a_signal_leaves_no_process_behind(state, sent, status):
    if (state, sent) == ("busy", signal.SIGKILL) and sys.platform != "linux":
        pytest.skip("only Linux can end a worker that is inside one long call")
    arguments = ["flows.py:unruly", "--input", "in=-", "--output", "out=-", "--workers", "2"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(COMMAND + arguments, start_new_session=True, **pipes) as job:
        job.stdin.write(f"{state}\n".encode())
        job.stdin.flush()
        parent = psutil.Process(job.pid)
        while not (parent.children() if state == "starting" else Path("started").exists()):
            time.sleep(0.01)
        time.sleep(0.5 if state in ("blocked", "calling") else 0.05)
        children = parent.children(recursive=True)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if sent == signal.SIGINT else os.kill)(job.pid, sent)
        assert job.wait(10) == status
        deadline = time.monotonic() + 10
        while any(map(is_alive, children)) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not any(map(is_alive, children))
        assert job.stderr.read() == b""


def test_progress_is_shown_on_a_terminal():
    screen, terminal = pty.openpty()
    arguments = ["flows.py", "--input", "in=-", "--output", "out=out.txt"]
    environment = os.environ | {"TERM": "xterm", "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1"}
    options = {"stdin": subprocess.PIPE, "stderr": terminal, "env": environment}
    with subprocess.Popen(COMMAND + arguments, **options) as job:
        os.close(terminal)
        job.stdin.write(b"a\nb\nc\n")
        job.stdin.flush()
        shown = b""
        while b"3 in" not in shown:
            shown += os.read(screen, 4096)
        job.stdin.close()
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b"3 records in, 3 out" in shown


def test_run_never_imports_the_solver():
    arguments = ["run", "wordcount", "--input", "lines=in.txt"]
    command = [sys.executable, "-X", "importtime", "-m", "pointstamp", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pointstamp.runtime.shell" in imports
    assert not any(name in imports for name in (" z3", " hypothesis", "pointstamp_checker"))


def test_a_failure_ends_the_command_while_nobody_reads_its_output():
    arguments = [
        "flows.py:unruly",
        "--input",
        "in=-",
        "--output",
        "out=-",
        "--budget",
        "1000000000",
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(COMMAND + arguments, bufsize=0, **pipes) as job:
        job.stdin.write(b"blocked\n")
        job.stdout.read(1)
        job.stdin.write(b"raise\n")
        assert job.wait(20) == 1
        assert b"ZeroDivisionError" in job.stderr.read()


@pytest.mark.parametrize("option", ["--input", "--output"])
def test_a_url_without_a_name_is_not_echoed(option):
    url = "postgresql://me:secret@localhost/db?table=t"
    result = subprocess.run([*COMMAND, "wordcount", option, url], capture_output=True, text=True)
    assert result.returncode == 2
    assert "NAME=PATH" in result.stderr
    assert "secret" not in result.stderr
