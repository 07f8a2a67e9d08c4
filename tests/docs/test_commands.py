"""Every command in the manual fits the real command line, tox environment or script.

That holds too of those that need a server, root or minutes. `built/test_commands.py` runs the rest.
"""

import configparser
import itertools
import json
import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main
from tests.docs.commands import PAGES, commands_of, name_of
from tests.docs.sites import ROOT

SEPARATORS = {"&&", "&", "|", ">"}
FENCE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
INLINE_COMMAND = re.compile(r"`((?:\.venv/bin/)?(?:pointstamp|python|tox|pip) [^`]*)`")
PACKAGE_FOLDERS = [".", "impl", "checker"]
TOX = configparser.ConfigParser(interpolation=None)
TOX.read(ROOT / "tox.ini")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def flags_among(words):
    return {word.partition("=")[0] for word in words if re.match(r"--\w", word)}


def fit_pointstamp(arguments, is_whole):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group):
        positional = sum(isinstance(each, click.Argument) for each in command.params)
        if len(arguments) <= positional or arguments[positional].startswith("-"):
            break
        name, *arguments = arguments[positional:]
        command = command.get_command(context, name)
        assert command, f"there is no command {name}"
    options = {flag: each for each in command.get_params(context) for flag in _spellings(each)}
    assert flags_among(arguments) <= options.keys()
    if is_whole:
        _parse(command, arguments)


def _spellings(parameter):
    return [*parameter.opts, *parameter.secondary_opts]


def _parse(command, arguments):
    try:
        command.make_context(command.name, arguments)
    except click.BadParameter as error:
        is_a_file = isinstance(error.param.type, click.Path | click.File)
        if isinstance(error, click.MissingParameter) or not is_a_file:
            raise


def fit_python(arguments, is_whole):
    """Scripts are read and not imported, since many need a peer or a server's client."""
    if arguments[:2] == ["-m", "venv"]:
        return
    if arguments[0] == "-m":
        path = arguments[1].replace(".", "/")
        endings = [".py", "/__main__.py"]
        places = [ROOT / folder / (path + end) for folder in PACKAGE_FOLDERS for end in endings]
    elif "/" in arguments[0]:
        places = [ROOT / arguments[0]]
    else:
        return  # The page's own script, which its test runs.
    sources = [place.read_text() for place in places if place.exists()]
    assert sources, f"there is no script for {arguments}"
    assert flags_among(arguments) <= set(re.findall(r'"(--[\w-]+)"', sources[0]))


def fit_tox(arguments, is_whole):
    if "-e" not in arguments:
        return
    for name in arguments[arguments.index("-e") + 1].split(","):
        assert f"testenv:{name}" in TOX
        if "--" in arguments:
            line = re.search(r"(.*)\{posargs", TOX[f"testenv:{name}"]["commands"])[1]
            fit([*line.split(), *arguments[arguments.index("--") + 1 :]])


def fit_pip(arguments, is_whole):
    for extras in re.findall(r"(?:pointstamp|\.)\[(.*?)\]", " ".join(arguments)):
        assert set(extras.split(",")) <= PROJECT["project"]["optional-dependencies"].keys()
    for flag, value in itertools.pairwise(arguments):
        assert flag != "--group" or value in PROJECT["dependency-groups"]
        assert flag != "-r" or (ROOT / value).exists()


def fit_pytest(arguments, is_whole):
    assert all((ROOT / each).exists() for each in arguments if each.startswith("tests/"))


def fit_ray(arguments, is_whole):
    if "--" in arguments:
        fit(arguments[arguments.index("--") + 1 :])


PROGRAMS = {
    "pointstamp": fit_pointstamp,
    "python": fit_python,
    "python3": fit_python,
    "tox": fit_tox,
    "pip": fit_pip,
    "pytest": fit_pytest,
    "ray": fit_ray,
}


def fit(words, is_whole=True):
    for _, part in itertools.groupby(words, SEPARATORS.__contains__):
        program, *arguments = itertools.dropwhile(re.compile(r"\w+=").match, part)
        if fit_program := PROGRAMS.get(Path(program).name):
            fit_program(arguments, is_whole)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_commands_fit_their_programs(page):
    for command in commands_of(page):
        fit(command.words)
    for line in INLINE_COMMAND.findall(FENCE.sub("", page.read_text())):
        fit(shlex.split(line), is_whole=False)


@pytest.mark.parametrize(
    "line",
    [
        "pointstamp walk",
        "pointstamp run",
        "pointstamp run wordcount --worker 2",
        "cat book.txt | pointstamp run wordcount --workers two",
        "pointstamp check --strategy exhausting",
        "pointstamp warp ingest points.csv",
        "ray job submit -- pointstamp run totals.py --rays auto",
        "A=1 .venv/bin/tox -e test,lnit",
        "tox -e micro -- --repeat 3",
        "python benchmarks/nothing.py",
        "python -m tests.soak --hours 1",
        "pip install 'pointstamp[wrap]'",
        "pytest tests/nothing",
    ],
)
def test_a_wrong_command_does_not_fit(line):
    with pytest.raises((AssertionError, click.UsageError)):
        fit(shlex.split(line))


def test_the_explorers_session_is_as_shown():
    page = (ROOT / "docs" / "exploring.md").read_text()
    line, session = re.search(r"^\$ pointstamp (explore .*?)\n(.*?)```", page, re.M | re.S).groups()
    script = "\n".join(re.findall(r"^step \d+> (.*)", session, re.MULTILINE))
    finished = CliRunner().invoke(main, line, input=script)
    assert finished.exit_code == 0
    assert re.sub(r"(?m)^step \d+>", ">", session) in finished.output


def test_the_table_of_mutants_has_them_all():
    page = (ROOT / "docs" / "mutation.md").read_text()
    listed = re.findall(r"^\| `([\w-]+)` \|", page.partition("## Drills")[0], re.MULTILINE)
    mutants = json.loads(CliRunner().invoke(main, "mutants --json").output)
    assert sorted(listed) == sorted(each["name"] for each in mutants)
