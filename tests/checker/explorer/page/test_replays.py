import io
import json
import re
from pathlib import Path

import pytest

import pointstamp as ps
from pointstamp_checker import Explorer, check
from pointstamp_checker.explorer.page import failures
from pointstamp_checker.explorer.page.export import constants
from pointstamp_checker.explorer.terminal import run_script
from tests.checker.alone.conftest import HASTY
from tests.checker.explorer.test_files import rules_file


def failing_check():
    """Its flow has no name by which a file could load it, and its invariant is not the flow's."""
    flow = ps.Dataflow()
    flow.input("in", sample=[["</script>"]]).output("out")
    return check(flow, seed=0, invariants=[lambda outputs: not any(outputs.values())])


def data_in(page):
    (text,) = re.findall(r'id="data">(.*?)</script>', Path(page).read_text(encoding="utf-8"))
    return json.loads(text)


def typeset_guards(data):
    return data["formulas"]["notify"]["guards"]


def test_a_failed_check_writes_and_names_a_replay_that_opens_at_the_violation():
    report = failing_check()
    (violation,) = report.violations
    assert f"Step through it in a browser: {violation.page}" in repr(report)
    data = data_in(violation.page)
    assert data["report"] == violation.explanation
    assert data["replay"]["timeline"][data["replay"]["opens_at"] - 1]["violates"] == ["invariant"]


def test_a_replay_that_cannot_be_written_leaves_the_violation_as_it_is(monkeypatch):
    monkeypatch.setattr(failures, "replay_html", lambda *arguments: 1 / 0)
    report = failing_check()
    (violation,) = report.violations
    assert (report.verdict, violation.page) == ("violated", None)
    assert Path(violation.file).is_file()
    assert "No replay page was written" in repr(report) and "ZeroDivisionError" in repr(report)


def test_a_check_of_changed_rules_writes_one_with_those_rules():
    (violation,) = check("even-min", rules=rules_file(HASTY), seed=0).violations
    data = data_in(violation.page)
    assert data["replay"]["opens_at"] == violation.steps
    assert typeset_guards(data) != typeset_guards(constants(Explorer("even-min")))


def test_a_script_exports_a_replay_and_replaces_no_other_kind_of_file():
    Path("flow.py").write_text("mine")
    script = io.BytesIO(b"play 3\nundo\nexport run.html\nexport flow.py\n")
    with pytest.raises(ps.InputError, match=r"flow\.py must end in \.html"):
        run_script(Explorer("even-min"), script)
    replay = data_in("run.html")["replay"]
    assert (replay["opens_at"], len(replay["views"])) == (2, 4)
    assert Path("flow.py").read_text() == "mine"


def test_an_export_replaces_a_replay_and_no_other_page():
    explorer = Explorer("even-min")
    explorer.export("run.html")
    explorer.play()
    explorer.export("run.html")
    assert data_in("run.html")["replay"]["opens_at"] == 1
    Path("mine.html").write_text("<!doctype html><title>pointstamp</title>")
    with pytest.raises(ps.InputError, match="is not a replay, so it is not replaced"):
        explorer.export("mine.html")
    assert Path("mine.html").read_text() == "<!doctype html><title>pointstamp</title>"
