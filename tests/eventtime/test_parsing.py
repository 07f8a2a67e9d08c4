"""An input whose records are parsed before they are timed."""

import random
from collections import Counter

import pytest

import pointstamp as ps
from pointstamp_checker import check


def parse(line):
    user, _, at = line.partition("@")
    return {"user": user, "at": int(at)} if at else None


def counting(**options):
    flow = ps.Dataflow()
    hits = flow.events("log", parse=parse, time="at", delay=3, **options)
    windows = hits.to_columns({"user": str}).key_by("user").window(ps.Tumbling(10))
    windows.aggregate(n="count").output("counts")
    return flow


def some_lines(count):
    rng = random.Random(1)
    lines = [f"{rng.choice('ab')}@{at + rng.randrange(8)}" for at in range(count)]
    return [f"torn {n}" if rng.random() < 0.3 else line for n, line in enumerate(lines)]


def read_in_order(lines):
    counts, late, greatest = Counter(), [], 0
    for hit in filter(None, map(parse, lines)):
        if hit["at"] < greatest - 3:
            late.append(hit)
        else:
            counts[hit["user"], hit["at"] // 10 * 10] += 1
        greatest = max(greatest, hit["at"])
    rows = [(user, start, start + 10, n) for (user, start), n in counts.items()]
    torn = [line for line in lines if "@" not in line]
    assert rows and late and torn
    return flattened({"counts": {0: rows}, "log.late": {0: late}, "log.unparsed": {0: torn}})


def flattened(outputs):
    return {
        name: sorted((record for epoch in epochs.values() for record in epoch), key=repr)
        for name, epochs in outputs.items()
    }


def test_records_are_timed_once_parsed_and_the_others_are_set_aside(run):
    lines = some_lines(90)
    found = run(counting(), {"log": [lines[:40], ["torn"], lines[40:]]})
    assert flattened(found) == read_in_order([*lines[:40], "torn", *lines[40:]])


def test_a_file_is_parsed_in_a_job_with_checkpoints(tmp_path):
    lines = some_lines(500)
    (tmp_path / "access.log").write_text("\n".join(lines))
    inputs = {"log": tmp_path / "access.log"}
    result = ps.run(counting(), inputs, workers=2, epoch_size=64, checkpoint_dir=tmp_path / "saved")
    assert flattened(result) == read_in_order(lines)
    assert result.records_in == 500


def test_the_checker_reads_such_an_input_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flow = counting(sample=[["a@9", "torn", ps.Watermark(7)], ["torn"], ["a@1", "b@12"]])
    report = check(flow, seed=1, schedules=4, crashes=1, strategy="random")
    assert report, report
    assert report.properties["low-watermark"] == "sampled"


def test_partitions_are_chosen_from_the_record_as_it_was_read(run):
    flow = counting(partition=lambda line: line[0], partitions=["a", "b"])
    found = flattened(run(flow, {"log": [["a@50", "b@1", "a@1"]]}))
    assert found["log.late"] == [{"user": "a", "at": 1}]


def test_a_failure_shows_the_record_as_it_was_read(run):
    with pytest.raises(ps.JobError, match="The record was 'a@noon'"):
        run(counting(), {"log": [["a@noon"]]})


def test_a_time_of_none_points_to_parse(run):
    flow = ps.Dataflow()
    flow.events("log", time=lambda line: None).output("all")
    with pytest.raises(ps.InputError, match="parse= that returns None"):
        run(flow, {"log": [["torn"]]})


@pytest.mark.parametrize("options", [{"columns": {"at": int}}, {"late_as_read": True}])
def test_columns_come_after_parsing(options):
    with pytest.raises(ps.FlowError, match="to_columns"):
        counting(**options)
