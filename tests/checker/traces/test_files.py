"""Files that are damaged, cut short or saved another way."""

import copy
import gzip
import json
from random import Random

import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main
from pointstamp_checker.traces import validate
from pointstamp_checker.traces.interleaving import validate_lines
from tests.checker.traces.doctoring import RECORDED, judge, renumbered

CONTENT = RECORDED.read_bytes()
LINES = CONTENT.splitlines(keepends=True)
SOME = [0, 1, *Random(0).sample(range(2, len(LINES) - 2), 12), len(LINES) - 2, len(LINES) - 1]


def pointstamp(content, *options):
    return CliRunner().invoke(main, ["validate", "-", *options], content, catch_exceptions=False)


@pytest.mark.parametrize("index", SOME)
def test_no_line_can_be_dropped_repeated_or_swapped(index):
    before, line, after = LINES[:index], LINES[index], LINES[index + 1 :]
    assert not validate_lines([*before, *after])
    assert not validate_lines([*before, line, line, *after])
    assert not after or not validate_lines([*before, after[0], line, *after[1:]])


def test_a_missing_line_is_found_at_its_workers_next_step(example):
    del example[4]
    verdict = judge(example)
    assert (verdict.verdict, verdict.line, verdict.worker) == ("malformed", 5, 1)
    assert "worker 1 receives from worker 0 on a" in verdict.enabled


def test_a_broken_rule_is_reported_before_a_later_malformed_line(example):
    example[4]["records"], example[8] = 3, "nonsense"
    assert (judge(example).verdict, judge(example).line) == ("violated", 5)


def test_a_trace_that_is_cut_anywhere_is_unfinished():
    for size in Random(0).sample(range(len(LINES[0]), len(CONTENT) - 1), 15):
        assert validate_lines(CONTENT[:size].splitlines(keepends=True)).verdict == "inconclusive"


def test_a_compressed_trace_that_is_cut_is_unfinished_and_a_damaged_one_malformed(tmp_path):
    path, packed = tmp_path / "trace.gz", gzip.compress(CONTENT)
    path.write_bytes(packed[: len(packed) * 3 // 4])
    assert validate(path).verdict == "inconclusive"
    path.write_bytes(packed[:500] + bytes(50) + packed[550:])
    assert validate(path).verdict == "malformed"


def test_only_a_trace_without_an_end_may_lack_causes(example):
    of_worker_1 = [example[0], *example[3:]]
    assert "whose causes it lacks" in judge(of_worker_1[:-1]).reason
    assert judge(renumbered(of_worker_1)).verdict == "violated"


@pytest.mark.parametrize(
    "content",
    [
        CONTENT.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + CONTENT.rstrip(),
        CONTENT.replace(b"\n", b"\n\n"),
        "\n".join(json.dumps(json.loads(line)) for line in LINES).encode(),
    ],
    ids=["CRLF", "BOM", "blank lines", "spaces"],
)
def test_white_space_changes_nothing(content):
    assert pointstamp(content).exit_code == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (CONTENT[:40], "no whole header"),
        (b"word,count\n", "line 1: it is not one JSON value"),
        (b"\xff\xfe{\n", "line 1: it is not one JSON value in UTF-8"),
        (b"[" * 100_000, "line 1"),
        (b'{"steps": []}\n', "begins with a header"),
        (CONTENT.replace(b'"version":1', b'"version":2,"new":0'), "Upgrade pointstamp"),
        (CONTENT + CONTENT, "already ended"),
        (CONTENT.replace(b"SIGKILL", b"SIGTERM"), "checksum"),
        (CONTENT.replace(b'"sent"', b'"sends"'), 'no field "sends"'),
        (CONTENT.replace(b'["feedback"]', b"[]"), "does not advance time"),
        (CONTENT.replace(b'["ingress"]', b"[]"), "arrives at depth 0"),
        (CONTENT.replace(b'"workers":2', b'"workers":1000000000'), "from 1 to 1024"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_trace_is_refused_with_its_cause(content, cause):
    result = pointstamp(content)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    assert "absent cannot be read: No such file" in validate(tmp_path / "absent").reason


def test_any_value_of_the_wrong_kind_is_malformed(example):
    def places(value, path=()):
        yield path
        if isinstance(value, list | dict):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield from places(value[key], (*path, key))

    for *path, last in list(places(example))[1:]:
        for wrong in (1.5, [[{}]]):
            holder = trace = copy.deepcopy(example)
            for key in path:
                holder = holder[key]
            holder[last] = wrong
            assert judge(trace).verdict == "malformed", (path, last, wrong)


def test_the_command_gives_each_verdict_its_status_and_its_json(example):
    def status_and_report(trace):
        result = pointstamp("\n".join(map(json.dumps, trace)), "--json")
        return result.exit_code, json.loads(result.stdout)

    assert status_and_report(example)[0] == 0
    assert status_and_report(example[1:])[0] == 2
    assert status_and_report(example[:-1])[0] == 3
    example[6]["sender"] = 1
    status, report = status_and_report(example)
    assert (status, report["verdict"], report["line"], report["worker"]) == (1, "violated", 7, 1)
    assert report["guard"] == "nonempty(announced[sender, worker])"
    assert "worker 1 learns progress from worker 0" in report["enabled"]
