import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pointstamp_checker import check
from tests.checker import flows

FLOW_FILE = """
import dataclasses
import pointstamp as ps

print("loading")

@dataclasses.dataclass(frozen=True, order=True)
class Reading:
    value: int

class Pick(ps.Vertex):
    def __init__(self):
        self.seen = {}

    def on_recv(self, port, record, time):
        assert isinstance(record, Reading)
        self.seen.setdefault(time, []).append(record)
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, PICK(self.seen.pop(time))[0], time)

def build(size: int = 2):
    flow = ps.Dataflow()
    readings = flow.input("readings", sample=[[Reading(n) for n in range(size)]])
    readings.inspect().exchange(lambda reading: 0).apply(Pick).output("picked")
    return flow
"""


def write_flow(pick):
    Path("mine.py").write_text(FLOW_FILE.replace("PICK", pick))


def test_a_named_flow_crashes_only_if_asked(cli):
    write_flow("sorted")
    for options, status in [([], "inapplicable"), (["--crashes", 1], "sampled")]:
        result = cli("check", "mine.py", *options, "--seed", 0, "--schedules", 5, "--json")
        assert json.loads(result.stdout)["properties"]["recovery-equivalence"] == status
    assert cli("check", "mine.py", "--crashes", -1).exit_code == 2


def test_json_is_one_object_whatever_the_flow_prints(cli):
    write_flow("sorted")
    result = cli("check", "mine.py", "--json", "--seed", 3, "--schedules", 6, "--workers", 3)
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (report["verdict"], report["seed"], report["schedules"]) == ("holds", 3, 6)
    assert report["steps"] > 0 and report["seconds"] > 0 and report["violations"] == []
    assert "Checking 1 flow" in result.stderr


def test_a_violation_replays_until_it_is_fixed_and_from_any_folder(cli, monkeypatch):
    write_flow("list")
    result = cli("check", "mine.py", "--param", "size=4", "--seed", 0, "--json")
    assert result.exit_code == 1
    (violation,) = json.loads(result.stdout)["violations"]
    file = Path(violation["file"]).resolve()
    assert file.parent.name == ".pointstamp"
    assert len(json.loads(file.read_text())["actions"]) == violation["steps"]

    replayed = cli("replay", file)
    assert replayed.exit_code == 1
    assert "determinism is violated in mine.py size=4" in replayed.stdout

    write_flow("sorted")
    monkeypatch.chdir(file.parent)
    replayed = cli("replay", file)
    assert replayed.exit_code == 0
    assert "did not recur" in replayed.stdout


def test_replay_says_which_step_is_no_longer_enabled_and_finishes(cli):
    (violation,) = check(flows.least, seed=0, mutant="notify-early").violations
    file = Path(violation.file)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"mutant": None}))
    stored = json.loads(file.read_text())
    stored["actions"].insert(0, {"action": "learn", "worker": 0, "sender": 1})
    file.write_text(json.dumps(stored))
    result = cli("replay", file)
    assert result.exit_code == 0
    assert "Step 1 is no longer enabled: worker 0 learns progress from worker 1" in result.stdout
    assert "Enabled there:\n  worker 0 feeds input(numbers)" in result.stdout


def test_a_check_from_python_finds_the_reference_of_a_global(cli):
    (violation,) = check(flows.first, seed=0).violations
    assert violation.flow == "tests.checker.flows:first"
    assert cli("replay", violation.file).exit_code == 1


def test_a_script_that_asserts_its_own_check_replays(cli):
    script = "\nfrom pointstamp_checker import check\nflow = build()\nassert check(flow, seed=0)\n"
    Path("script.py").write_text(FLOW_FILE.replace("PICK", "list") + script)
    failed = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert "AssertionError" in failed.stderr
    (file,) = Path(".pointstamp").glob("*.json")
    replayed = cli("replay", file)
    assert replayed.exit_code == 1
    assert "determinism is violated in script.py:flow" in replayed.stdout


def test_a_flow_without_a_reference_replays_once_it_is_named(cli):
    (violation,) = check(flows.flow_of(flows.gathered(flows.FirstPerEpoch)), seed=0).violations
    assert "--flow" in violation.explanation
    assert cli("replay", violation.file).exit_code == 2
    assert cli("replay", violation.file, "--flow", "tests.checker.flows:first").exit_code == 1


def test_each_of_several_flows_is_judged(cli):
    references = ["tests.checker.flows:first", "even-min"]
    result = cli("check", *references, "--seed", 0, "--schedules", 30, "--json")
    report = json.loads(result.stdout)
    assert [violation["flow"] for violation in report["violations"]] == references[:1]
    assert report["coverage"]["flows"] == references
    assert report["schedules"] == 30


def test_too_small_a_budget_is_inconclusive(cli):
    result = cli("check", "--schedules", 3)
    assert result.exit_code == 3
    assert "unreached" in result.stdout
    assert cli("check", "even-min", "--seconds", 1e-9).exit_code == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "no file missing.py"),
        (["--mutant", "gremlin"], "no mutant 'gremlin'"),
        (["--param", "a=1"], "needs a FLOW"),
        (["--workers", "0"], "workers must be"),
        (["--seconds", "0"], "seconds must be"),
        (["--strategy", "luck"], "luck"),
        (["--goal", "glory"], "glory"),
        (["--in-flight", "-1"], "in_flight must be"),
        (["--callback-seconds", "0"], "callback_seconds must be"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    result = cli("check", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_mutants_are_listed(cli):
    listed = json.loads(cli("mutants", "--json").stdout)
    assert len(listed) >= 8
    assert all(set(each) == {"name", "description"} and each["description"] for each in listed)
    assert listed[0]["name"] in cli("mutants").stdout


def test_the_report_does_not_depend_on_the_hash_seed_and_no_file_is_left():
    command = [sys.executable, "-c", "from pointstamp.cli.main import main; main()"]
    command += ["check", "distinct-count", "--seed", "1", "--schedules", "14", "--json"]
    reports = []
    for hash_seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
        reports.append(json.loads(output) | {"seconds": None})
    assert reports[0] == reports[1]
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", ["recovery-equivalence", "invariant"])
def test_a_check_that_judges_nothing_is_inconclusive(cli, name):
    result = cli("check", "even-min", "--property", name, "--schedules", 3)
    assert result.exit_code == 3
    assert "nothing was judged" in result.stdout


def test_a_junit_report_replaces_no_other_file(cli):
    Path("flow.py").write_text("import pointstamp")
    assert cli("check", "--junit", "flow.py").exit_code == 2
    assert Path("flow.py").read_text() == "import pointstamp"
