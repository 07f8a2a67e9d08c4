import json
import re
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp_checker import Explorer, replay
from tests.checker import flows
from tests.checker.alone.conftest import HARMLESS, HASTY, IMPORTS

RELEASED = Path(__file__).parents[1] / "storage" / "version_1"


def rules_file(rule):
    Path("mine.py").write_text(f"{IMPORTS}\nMINE = {rule}\n")
    return "mine.py"


def first_violation(cli, *arguments):
    result = cli("check", *arguments, "--seed", 0, "--json")
    return json.loads(result.stdout)["violations"][0]


def opens_at_its_fault(file, name):
    explorer = Explorer(file)
    view = explorer.view()
    if json.loads(Path(file).read_text()).get("baseline"):
        assert "They first differ here" in view["notes"][0]
        explorer.go_to(explorer.steps)
        view = explorer.view()
    assert (name, view["step"]) in [(v["property"], v["step"]) for v in view["violations"]]
    json.dumps([explorer.about(), explorer.timeline(), *map(explorer.view, range(explorer.steps))])
    explorer.save("again.json")
    assert replay("again.json").is_violated
    return explorer


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.json")), ids=lambda path: path.stem)
def test_a_stored_counterexample_opens_at_its_failing_step(file):
    opens_at_its_fault(file, json.loads(file.read_text())["property"])


def test_a_disagreement_opens_with_its_difference(cli):
    options = "--mutant", "drop-last-record", "--property", "conformance", "--strategy", "random"
    found = first_violation(cli, "even-min", *options)
    explorer = opens_at_its_fault(found["file"], "conformance")
    assert explorer.step == found["steps"]
    difference = explorer.view()["differences"][0]
    assert difference["subject"] == "what the callback did"
    modelled, actual = (
        json.loads(re.search(r"gets (\[.*?\])", difference[side])[1])
        for side in ("model", "runtime")
    )
    assert actual == modelled[:-1]
    explorer.set_mutant(None)
    assert (explorer.step, explorer.view()["violations"]) == (found["steps"], [])


def test_a_goal_schedule_opens_at_its_goal(cli):
    cli("check", "even-min", "--goal", "negative-count", "--strategy", "random", "--schedules", 20)
    (file,) = Path(".pointstamp").glob("negative-count-*.json")
    view = Explorer(file).view()
    assert view["notes"] == ["The goal negative-count is reached."]
    assert any(count["count"] < 0 for worker in view["workers"] for count in worker["counts"])


@pytest.mark.parametrize("rule", [None, HARMLESS])
def test_a_saved_run_with_a_crash_replays_and_opens_as_it_was(rule):
    explorer = Explorer(flows.least, rules=rule and rules_file(rule))
    explorer.play(9)
    explorer.crash(1)
    explorer.recover()
    explorer.play(4)
    explorer.save("run.json")
    outcome = replay("run.json")
    assert outcome and not outcome.is_stale and outcome.text.startswith("No property is violated")
    opened = Explorer("run.json")
    assert (opened.timeline(), opened.view()) == (explorer.timeline(), explorer.view())


def test_changed_rules_run_in_the_model_alone():
    explorer = Explorer(flows.least, rules=rules_file(HASTY))
    for action in ["feed 0 input(numbers)", "receive 0 input(numbers) -> MinPerEpoch 0"]:
        explorer.take(action)
    explorer.take("notify 0 MinPerEpoch (0)")
    view = explorer.view()
    assert "notification-safety" in [each["property"] for each in view["violations"]]
    assert len(view["rule"]["guards"]) == 4 and explorer.about()["mutants"] == []
    with pytest.raises(ps.InputError, match="the model runs alone"):
        explorer.set_mutant("notify-early")
    explorer.save("hasty.json")
    assert opens_at_its_fault("hasty.json", "notification-safety").step == 3


def test_a_counterexample_of_fencing_opens_without_workers(cli):
    found = first_violation(cli, "--rules", rules_file("replace(fencing.DISCARD, guards=())"))
    view = opens_at_its_fault(found["file"], found["property"]).view()
    assert (view["workers"], view["rule"]["name"]) == ([], "discard") and view["changes"]


def test_a_file_opens_as_far_as_its_steps_are_enabled():
    explorer = Explorer(flows.least)
    explorer.take("feed 0 input(numbers)")
    stored = json.loads(explorer.schedule_text())
    stored["actions"].append({"action": "learn", "worker": 0, "sender": 1})
    Path("stale.json").write_text(json.dumps(stored))
    view = Explorer("stale.json").view()
    assert view["step"] == 1 and view["notes"][0].startswith("Step 2 of the file is no longer")


def test_a_run_of_a_flow_without_a_name_opens_once_it_is_given_one():
    flow = flows.flow_of(flows.gathered(flows.MinPerEpoch))
    explorer = Explorer(flow)
    explorer.play(5)
    explorer.save("run.json")
    with pytest.raises(ps.InputError, match="name it with --flow"):
        Explorer("run.json")
    assert Explorer("run.json", flow=flow).timeline() == explorer.timeline()


def test_saving_replaces_only_a_schedule_file():
    explorer = Explorer(flows.least)
    Path("flow.py").write_text("precious")
    with pytest.raises(ps.InputError, match="is not a schedule file, so it is not replaced"):
        explorer.save("flow.py")
    assert Path("flow.py").read_text() == "precious"
    explorer.save("run.json")
    explorer.play(2)
    explorer.save("run.json")
    assert Explorer("run.json").step == 2


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "is not JSON"),
        (lambda text: "", "is not JSON"),
        (lambda text: '{"name": "a package"}', "is not a schedule file"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "has version 9"),
        (lambda text: text.replace('"worker": 1', '"worker": 7'), "step 1: 'worker' cannot be 7"),
        (lambda text: text.replace("pressure-never", "x"), "there is no mutant 'x-lifts'"),
        (lambda text: text.replace("even-min", "gone.py"), "there is no file gone.py"),
    ],
)
def test_a_broken_file_is_refused_by_name(cli, edit, message):
    Path("bad.json").write_text(edit((RELEASED / "policy.json").read_text()))
    result = cli("explore", "bad.json", "--terminal")
    assert result.exit_code == 2
    assert result.stderr.startswith("pointstamp: bad.json") and message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "missing.json cannot be read"),
        (["nothing"], "there is no flow 'nothing'"),
        (["bare.py"], "input 'numbers' has no sample"),
        (["even-min", "--mutant", "nobody"], "there is no mutant 'nobody'"),
        (["even-min", "--mutant", "notify-early", "--rules", "x.py"], "cannot go with --rules"),
        (["even-min", "--rules", "x.py"], "x.py"),
        (["even-min", "--workers", 0], "workers"),
        (["even-min", "--crashes", -1], "crashes must be from 0 to 100"),
        (["even-min", "--port", 8000], "--terminal serves none"),
        ([RELEASED / "policy.json", "--workers", 3], "has its own parameters"),
        ([RELEASED / "policy.json", "--rules", "x.py"], "cannot take other rules"),
    ],
)
def test_bad_arguments_are_refused(cli, arguments, message):
    bare = "import pointstamp as ps\nflow = ps.Dataflow()\nflow.input('numbers').output('out')"
    Path("bare.py").write_text(bare)
    result = cli("explore", *arguments, "--terminal")
    assert result.exit_code == 2 and message in result.stderr
