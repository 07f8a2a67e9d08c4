from pathlib import Path
from xml.etree import ElementTree

import pytest

RANDOM = "--strategy", "random"
FLOW = """
import pointstamp as ps

def shout(word):
    if word == "bad":
        raise ValueError("<b>&\\x00\\x1b]]>")
    return word

flow = ps.Dataflow()
flow.input("words", sample=SAMPLE).map(shout).output("out")
"""


def cases_of(cli, sample):
    Path("mine.py").write_text(FLOW.replace("SAMPLE", repr(sample)))
    result = cli(
        "check", "mine.py", "--seed", 0, "--schedules", 5, "--junit", "reports/out.xml", *RANDOM
    )
    (suite,) = ElementTree.parse("reports/out.xml").getroot()
    cases = {case.get("name"): case[0] for case in suite.iter("testcase")}
    for count, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        assert int(suite.get(count)) == [each.tag for each in cases.values()].count(tag)
    assert int(suite.get("tests")) == len(cases)
    return result.exit_code, cases


def test_each_property_is_a_test(cli):
    status, cases = cases_of(cli, [["a", "b"]])
    assert (status, len(cases)) == (0, 6)
    assert (cases["determinism"].tag, cases["determinism"].text) == ("system-out", "sampled")
    assert cases["recovery-equivalence"].tag == "skipped"


def test_a_violation_is_a_failure_whatever_its_text_holds(cli):
    status, cases = cases_of(cli, [["bad"]])
    assert (status, cases["termination"].tag) == (1, "failure")
    assert "<b>&\\x00\\x1b]]>" in cases["termination"].text
    assert "pointstamp replay .pointstamp/" in cases["termination"].text


@pytest.mark.parametrize(("sample", "expected"), [(None, 3), ("no epochs", 2)])
def test_neither_an_inconclusive_check_nor_a_bad_flow_is_a_pass(cli, sample, expected):
    cases_of(cli, [["a", "b"]])
    status, cases = cases_of(cli, sample)
    assert status == expected
    assert "error" in [each.tag for each in cases.values()]


def test_a_file_that_cannot_be_written_is_refused_before_the_search(cli):
    Path("taken").touch()
    result = cli("check", "--junit", "taken/out.xml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot be written" in result.stderr
