"""A table of late rows has its input's columns, wherever batches and epochs end."""

import json
import numbers

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from tests.intake.jobs import everything
from tests.io.drive import saved


def flow():
    flow = ps.Dataflow()
    columns = {"key": object, "time": int, "value": numbers.Real}
    flow.events("in", columns, time="time", late="late", late_as_read=True)
    return flow


def late_lines(source, path, **options):
    ps.run(flow(), {"in": source}, {"late": path}, **options)
    header, *rows = path.read_text().splitlines()
    return [header, *sorted(rows)]


CUTS = [{}, {"epoch_size": 1, "workers": 2}]


@pytest.mark.parametrize("cut", CUTS)
def test_the_files_of_a_glob_share_a_header(tmp_path, cut):
    saved(tmp_path, "in1.csv", "Key,TIME,value,note\na,20,1,w\na,1,2,x\n")
    saved(tmp_path, "in2.csv", "more,Note,time,Value,key\nm,y,20,3,b\nn,z,2,4,b\n")
    lines = late_lines(tmp_path / "in*.csv", tmp_path / "late.csv", **cut)
    assert lines == ["key,time,value,note,more", "a,1,2,x,", "b,2,4,z,n"]


@pytest.mark.parametrize("cut", CUTS)
def test_members_that_only_some_rows_have_are_columns(tmp_path, cut):
    rows = [
        {"key": "a", "time": 20, "value": 1},
        {"key": "a", "time": 1},
        ["a", 2, 5],
        {"key": "a", "time": 3, "value": 6, "x": {"y": 1}},
    ]
    path = saved(tmp_path, "in.jsonl", "\n".join(map(json.dumps, rows)))
    lines = late_lines(path, tmp_path / "late.csv", **cut)
    assert lines == ["key,time,value,x", "a,1,,", "a,2,5,", 'a,3,6,"{""y"": 1}"']


def test_columns_that_are_not_used_may_be_untidy(tmp_path):
    text = "key,,note,time,,note,value,\na,,p,20,,q,1,seen\na,,r,1,,s,2,\n"
    lines = late_lines(saved(tmp_path, "in.csv", text), tmp_path / "late.csv")
    assert lines == ["key,,note,time,column_5,note_6,value", "a,,r,1,,s,2"]


def test_parquet_keeps_what_python_cannot_hold(tmp_path):
    fine = pa.array([0, 1_500_000_001], pa.timestamp("ns", "UTC"))
    table = pa.table(
        {
            "key": ["a", "a"],
            "time": pa.array([20, 1], pa.int32()),
            "value": [1, 2],
            "wide": pa.array([1, 2**63 + 5], pa.uint64()),
            "fine": fine,
        }
    )
    pq.write_table(table, source := tmp_path / "in.parquet")
    ps.run(flow(), {"in": source}, {"late": tmp_path / "late.parquet"})
    assert pq.read_table(tmp_path / "late.parquet").equals(table[1:])
    text = "1970-01-01T00:00:01.500000001Z"
    assert late_lines(source, tmp_path / "late.csv")[1] == f"a,1,2,{2**63 + 5},{text}"
    ps.run(flow(), {"in": source}, {"late": tmp_path / "late.jsonl"})
    row = {"key": "a", "time": 1, "value": 2, "wide": 2**63 + 5, "fine": text}
    assert json.loads((tmp_path / "late.jsonl").read_text()) == row
    by_name = ps.Dataflow()
    by_name.events("in", time="time", late="late")
    assert everything(ps.run(by_name, {"in": source})["late"])[0]["wide"] == 2**63 + 5


@pytest.mark.parametrize("has_checkpoints", [False, True])
def test_a_table_without_late_rows_has_the_columns(tmp_path, has_checkpoints):
    def options(name):
        return {"checkpoint_dir": tmp_path / name} if has_checkpoints else {}

    table = pa.table({"note": [1.5], "time": [1], "key": ["a"], "value": [2]})
    pq.write_table(table, source := tmp_path / "in.parquet")
    ps.run(flow(), {"in": source}, {"late": tmp_path / "late.parquet"}, **options("first"))
    assert pq.read_table(tmp_path / "late.parquet").equals(table[:0])
    source = saved(tmp_path, "in.csv", "note,time,key,value\nx,1,a,2\n")
    assert late_lines(source, tmp_path / "late.csv", **options("next")) == ["note,time,key,value"]


def test_listed_rows_give_the_declared_columns(tmp_path):
    assert late_lines([[("a", 1, 2)]], tmp_path / "late.csv") == ["key,time,value"]
