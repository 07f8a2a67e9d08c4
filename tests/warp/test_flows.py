import json
from collections import Counter

import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.loading import load_flow
from pointstamp.warp.fdb.writing import write
from pointstamp_checker import check
from tests.warp.city import points, roads

PROGRAM = """
fdb("points").find(id < 40)
    .join(fdb("roads"), p => p.road, r => r.id, (p, r) => {name: r.name}, "STRATEGY")
    .aggregate(p => {name: p.name}, p => {n: count()})
    .sort_asc(p => p.name)
"""
EXPECTED = sorted(
    Counter(
        road["name"]
        for point in points()[:40].to_pylist()
        for road in roads().to_pylist()
        if road["id"] == point["road"] is not None
    ).items()
)


def program(folder, text):
    (folder / "query.wfl").write_text(text)
    return str(folder / "query.wfl")


@pytest.mark.parametrize("strategy", ["hash", "broadcast"])
def test_a_program_gives_its_rows_under_any_schedule_and_a_crash(strategy, tmp_path):
    write(tmp_path / "points", points()[:40], shard_key="kind")
    write(tmp_path / "roads", roads())
    path = program(tmp_path, PROGRAM.replace("STRATEGY", strategy))
    flow = load_flow(path, {name: tmp_path / name for name in ("points", "roads")})
    report = check(flow, crashes=1, seed=1, schedules=2, expected={"result": {0: EXPECTED}})
    assert report, report


def test_a_program_runs_with_checkpoints_but_does_not_resume_on_other_data(city, tmp_path):
    write(tmp_path / "roads", roads())
    path, output = program(tmp_path, PROGRAM.replace("STRATEGY", "broadcast")), tmp_path / "o.jsonl"
    options = {
        "params": {"points": city["points"], "roads": tmp_path / "roads"},
        "checkpoint_dir": tmp_path / "checkpoints",
    }
    ps.run(path, {}, {"result": output}, workers=2, **options)
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert rows == [list(row) for row in EXPECTED]
    write(tmp_path / "roads", pa.table({"id": [1], "name": ["new"]}), append=True)
    with pytest.raises(ps.CheckpointError):
        ps.run(path, {}, {"result": output}, workers=2, **options)


def test_a_program_does_not_resume_with_another_module(city, tmp_path):
    path = program(tmp_path, 'import "limits.wfl"\nfdb("roads").find(id < limits.most)')
    options = {"params": {"roads": city["roads"]}, "checkpoint_dir": tmp_path / "checkpoints"}
    (tmp_path / "limits.wfl").write_text("most = 2")
    ps.run(path, {}, {"result": tmp_path / "o.jsonl"}, workers=1, **options)
    (tmp_path / "limits.wfl").write_text("most = 3")
    with pytest.raises(ps.CheckpointError):
        ps.run(path, {}, {"result": tmp_path / "o.jsonl"}, workers=1, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x = fdb("roads")', "ends with no query"),
        ('fdb("roads").save("copy")', "bind its output"),
        ("1 + 1", "reads no data set called 'roads'"),
    ],
)
def test_a_program_that_is_no_flow_is_refused(city, tmp_path, text, message):
    with pytest.raises(ps.InputError, match=message):
        load_flow(program(tmp_path, text), {"roads": city["roads"]})
