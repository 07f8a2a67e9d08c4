import json
from pathlib import Path

import pytest

from pointstamp_checker import check
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies.drawn import Patterned
from tests.checker import flows

FIXTURES = Path(__file__).parent / "version_1"
STORED = json.loads((FIXTURES / "lock_step.json").read_text())


@pytest.mark.parametrize("file", sorted(FIXTURES.iterdir()), ids=lambda file: file.stem)
def test_files_of_version_1_replay_step_for_step(cli, file):
    result = cli("replay", file)
    assert result.exit_code == 1
    assert result.stdout.startswith(f"{json.loads(file.read_text())['property']} is violated")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(cli, encoding):
    Path("saved.json").write_text(json.dumps(STORED, indent=1), encoding, newline="\r\n")
    assert cli("replay", "saved.json").exit_code == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a schedule file"),
        ({"version": 2}, "has version 2"),
        ({"workers": "two"}, "'workers' cannot be 'two'"),
        ({"workers": 1000}, "workers must be"),
        ({"batch_size": 0}, "'batch_size' cannot be 0"),
        ({"actions": None}, "'actions' cannot be None"),
        ({"actions": [{"action": "dance"}]}, "step 1: there is no action 'dance'"),
        ({"actions": [{"action": "flush"}]}, "step 1: 'worker' is missing"),
        ({"actions": [3]}, "step 1: 3 is not an object"),
        ({"actions": [{"action": "notify", "worker": 0, "stage": "v", "time": []}]}, "'time'"),
        ({"flow": "gone.py"}, "no file gone.py"),
        ({"mutant": "gremlin"}, "no mutant 'gremlin'"),
        ({"properties": ["safety"]}, "no property 'safety'"),
        ({"inputs": {"other": [[1]]}}, "no input 'other'"),
        ({"inputs": {"numbers": [[{"pickle": "..."}]]}}, "not a stored value"),
        ({"inputs": {"numbers": [[{"Decimal": "x"}]]}}, "cannot be replayed"),
    ],
)
def test_a_malformed_file_exits_with_2_and_the_cause(cli, change, message):
    Path("bad.json").write_text(json.dumps(STORED | change))
    result = cli("replay", "bad.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"action": "dance"}, "there is no action 'dance'"),
        ({"action": "flush", "worker": 7}, "'worker' cannot be 7: 'workers' is 2"),
        ({"action": "learn", "worker": 0, "sender": True}, "'sender' cannot be True"),
    ],
)
def test_a_malformed_step_comes_with_what_was_enabled_there(cli, step, message):
    feed = {"action": "feed", "worker": 0, "stage": "input(numbers)"}
    (violation,) = check(flows.first, seed=0, strategy="random").violations
    stored = json.loads(Path(violation.file).read_text()) | {"budget": None, "batch_size": None}

    Path("bad.json").write_text(json.dumps(stored | {"actions": [feed, step]}))
    result = cli("replay", "bad.json")
    assert result.exit_code == 2
    assert f"step 2: {message}" in result.stderr
    assert "worker 0 flushes" in result.stderr.split("Enabled there:")[1]
    assert "worker 1 flushes" not in result.stderr

    Path("bad.json").write_text(json.dumps(stored | {"actions": [feed | {"stage": "x"}, step]}))
    assert "step 1 is not enabled: worker 0 feeds x" in cli("replay", "bad.json").stderr


@pytest.mark.parametrize(
    ("goal", "outcome"),
    [("notified-while-behind", "is reached again"), ("crash-loses-output", "is no longer reached")],
)
def test_the_schedule_of_a_goal_replays_with_0(cli, goal, outcome):
    bench = flows.bench_of(flows.least)
    runs = (bench.run(Setting(), Patterned([1, seed, 3])) for seed in range(60))
    run = next(run for run in runs if "notified-while-behind" in run.situations)
    file = schedule_file.save_goal(bench.scenario, run.schedule, Options(), goal)
    result = cli("replay", file)
    assert result.exit_code == 0
    assert f"The goal {goal} {outcome}" in result.stdout


def test_a_file_that_is_missing_or_cut_short(cli):
    Path("short.json").write_text(json.dumps(STORED)[:50])
    for name, message in [("short.json", "is not JSON"), ("gone.json", "cannot be read")]:
        result = cli("replay", name)
        assert result.exit_code == 2
        assert message in result.stderr


def test_a_violation_is_saved_elsewhere_if_the_folder_cannot_be_made(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("taken").touch()
    (violation,) = check(flows.first, seed=0, folder="taken").violations
    assert Path(violation.file).is_file()
