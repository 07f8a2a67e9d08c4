"""A transcript is a command line, and all that it prints. Its lines after ``> `` are the script.

With POINTSTAMP_REWRITE_TRANSCRIPTS=1, the tests write what is printed into the transcripts.
"""

import os
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from pointstamp.cli.main import main
from pointstamp_checker import Explorer
from pointstamp_checker.explorer.console import Console
from pointstamp_checker.explorer.terminal import run_prompt
from tests.checker import flows

TRANSCRIPTS = sorted((Path(__file__).parent / "transcripts").glob("*.txt"))
LEAST = "tests.checker.flows:least"


def explore(script, *arguments):
    command = ["explore", *map(str, arguments or [LEAST]), "--terminal"]
    return CliRunner().invoke(main, command, input=script, catch_exceptions=False)


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_transcript(path):
    command, *lines = path.read_text(encoding="utf-8").splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("> "))
    result = explore(script, *shlex.split(command)[3:])
    if os.environ.get("POINTSTAMP_REWRITE_TRANSCRIPTS"):
        path.write_text(f"{command}\n{result.output}", encoding="utf-8")
    assert (result.exit_code, result.output.splitlines()) == (0, lines)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn 0 1", "'learn 0 1' is not enabled at step 1; these are: feed 0"),
        ("feed", "could be any of: feed 0 input(numbers), feed 1 input(numbers)"),
        ("99", "the actions are numbered from 1 to"),
        ("unod", "did you mean undo?"),
        ("undo many", "'many' is not a whole number"),
        ("undo -1", "must be 0 or more"),
        ("goto", "usage: goto STEP"),
        ("goto 2", "the step must be from 0 to 1, not 2"),
        ("branch 1", "the branch must be from 0 to 0"),
        ("show 2", "there is no worker 2"),
        ("crash 2", "'crash 2' is not enabled"),
        ("recover", "no worker is down"),
        ("mutant nobody", "there is no mutant 'nobody'; there are: notify-early"),
        ("seek nothing", "there is no goal 'nothing'; there are: negative-count"),
        ("seek negative-count nan", "seconds must be a number above 0"),
        ("save 'open", "no closing quotation"),
        ("save nowhere/run.json", "nowhere/run.json cannot be written"),
    ],
)
def test_a_script_stops_at_a_bad_line(line, message):
    result = explore(f"feed 0\n{line}\nhistory\n")
    assert result.exit_code == 2
    assert result.stderr.startswith("pointstamp: line 2 of the script: ")
    assert message in result.stderr
    assert result.stdout.endswith(f"> {line}\n")


def test_a_script_may_be_saved_on_windows_and_have_comments():
    plain = explore("feed 0\nundo 1\n").stdout.splitlines()
    messy = explore(
        b"\xef\xbb\xbf# caf\xe9\r\n\r\n  FEED\t0 \r\nUndo  1 # back"
    ).stdout.splitlines()
    assert [x for x in messy if x[0] != ">"] == [x for x in plain if x[0] != ">"]
    assert "line 1 of the script is not UTF-8" in explore("undo".encode("utf-16")).stderr


def test_names_cannot_drive_the_terminal(monkeypatch):
    flow = flows.flow_of(lambda numbers: numbers.apply(flows.MinPerEpoch, name="\x1b]0;x\x07"))
    monkeypatch.setattr(flows, "odd", flow, raising=False)
    output = explore("play 6\nshow\nactions\nfeed 9\n", "tests.checker.flows:odd").output
    assert r"\x1b]0;x\x07" in output and "\x1b" not in output


def test_the_prompt_goes_on_after_a_mistake_or_an_interruption(capsys):
    explorer = Explorer(flows.least)
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("nonsense\nhalf a line\x03feed 0\nfeed 0\n\x04")
        run_prompt(explorer)
    assert [row["id"] for row in explorer.timeline()] == ["feed 0 input(numbers)"] * 2
    assert "'nonsense' is not enabled" in capsys.readouterr().err


def test_completions_are_what_can_be_typed_now():
    console = Console(Explorer(flows.least))
    assert "flush 0" not in console.completions()
    console.run("feed 0")
    wanted = {"flush 0", "undo", "seek negative-count", "mutant notify-early", "show 1"}
    assert wanted <= set(console.completions())
