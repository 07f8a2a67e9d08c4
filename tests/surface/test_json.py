"""The keys that commands print with --json, and their exit statuses."""

import json
from dataclasses import fields
from pathlib import Path

import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from pointstamp_checker.exhaustive.search import Searched
from pointstamp_checker.proving import outcomes
from pointstamp_checker.report import Goal
from pointstamp_checker.solver import Classes
from pointstamp_proofs import dataflow
from tests.surface.pins import assert_pinned

RUN = "run wordcount --input=lines=in.txt --output=counts=out.csv"
CHECK = "check pointstamp_checker.suite.corners:running_sum --seed=0 --strategy=random"
KEYS = ["show", "find be", "split 100 --to=1", "move 0-9 --to=1", "merge 0-99", "balance"]
# Their keys depend on the runs.
TALLIES = [f".coverage.{name}" for name in ("schedules", "crashes", "rules", "sometimes")]
# Only a longer check fills these lists.
LISTS = {".goals": Goal, ".coverage.searches": Searched, ".coverage.classes": Classes}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("to be\n")


def invoke(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def paths_in(value, path=""):
    if isinstance(value, list):
        return {found for each in value for found in paths_in(each, f"{path}[]")}
    if isinstance(value, dict) and path not in TALLIES:
        return {found for key, each in value.items() for found in paths_in(each, f"{path}.{key}")}
    return {path}


def described(command):
    result = invoke(f"{command} --json")
    assert result.stdout, result.stderr
    yield f"{command}: status {result.exit_code}"
    yield from (f"    {path}" for path in sorted(paths_in(json.loads(result.stdout))))


@pytest.mark.slow
def test_keys_and_statuses(monkeypatch):
    monkeypatch.setattr(outcomes, "theorems", lambda rulebook: dataflow.theorems(rulebook)[:1])
    commands = [
        f"{RUN} --checkpoint-dir=state --trace=trace.jsonl",
        "checkpoints state",
        "validate trace.jsonl",
        f"{RUN.replace('out.csv', 'stream://streams/counts')} --checkpoint-dir=producer",
        "streams list streams",
        f"{CHECK} --schedules=3",
        f"{CHECK} --schedules=3 --mutant=deliver-twice",
        "mutants",
        "prove",
    ]
    lines = [line for command in commands for line in described(command)]
    with ps.start("wordcount", workers=2, checkpoint_dir="live"):
        for command in KEYS:
            lines += described(f"keys live {command}")
    for path, kind in LISTS.items():
        lines += [f"check: {path}[].{field.name}" for field in fields(kind)]
    lines.append(f"a missing input: status {invoke(RUN.replace('in.txt', 'no.txt')).exit_code}")
    assert_pinned("json.txt", lines)
