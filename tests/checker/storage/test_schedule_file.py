import json
from pathlib import Path

import pytest

from pointstamp_checker import check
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
