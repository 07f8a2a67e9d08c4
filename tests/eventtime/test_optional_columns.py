import pyarrow as pa
import pyarrow.parquet
import pytest

import pointstamp as ps
from tests.simulation import simulate


def flow_with(optional):
    flow = ps.Dataflow()
    flow.events("in", {"at": int}, time="at", optional=optional).output("out")
    return flow


def test_only_a_record_with_the_name_has_a_value():
    records = [{"at": 1, "n": "7"}, {"at": 2}, (3,)]
    result = simulate(flow_with({"n": int}), {"in": [records]})
    assert sorted(result["out"][0]) == [(1, 7), (2, None), (3, None)]


def test_a_file_of_any_format_may_lack_it(tmp_path):
    texts = {
        "a.csv": "N,at\n7,1\n",
        "b.csv": "at\n2\n",
        "c.jsonl": '{"at": 3, "n": 8}\n{"at": 4}\n[5]\n',
        "d.txt": "6\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    pyarrow.parquet.write_table(pa.table({"at": [7], "n": [9]}), tmp_path / "e.parquet")
    flow, files = ps.Dataflow(), {path.stem: path for path in sorted(tmp_path.iterdir())}
    for name in files:
        flow.events(name, {"at": int}, time="at", optional={"n": int}).output(f"{name}.out")
    result = ps.run(flow, files, workers=1)
    rows = [row for name in files for epoch in result[f"{name}.out"].values() for row in epoch]
    assert sorted(rows) == [(1, 7), (2, None), (3, 8), (4, None), (5, None), (6, None), (7, 9)]


def test_a_column_cannot_be_both_required_and_optional():
    with pytest.raises(ps.FlowError, match="both required and optional"):
        flow_with({"at": int})
