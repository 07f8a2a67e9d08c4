"""Each release's data sets and sketches, and its checkpoints of queries."""

import re
import statistics
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.warp import Session, hyperloglog
from tests.stored import fdb
from tests.stored.archives import kept, label, unpack

CONDITIONS = {
    "id BETWEEN 17 AND 44": lambda row: 17 <= row["id"] <= 44,
    "at.stop BETWEEN 7 AND 7": lambda row: row["at"]["stop"] == 7,
    'trip == "b"': lambda row: row["trip"] == "b",
    'notes.has_words("CAFÉ")': lambda row: "Café Nord" in row["notes"],
    "loc IN rect(41.095, -88, 41.505, -87)": lambda row: 10 <= row["id"] <= 50,
    "zone.intersects(rect(41.2002, -87.3, 41.2003, -87.1))": lambda row: row["id"] == 20,
}


@pytest.mark.parametrize("archive", kept("fdb"), ids=label)
def test_a_kept_data_set_opens_whole_and_takes_appends(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(archive, tmp_path))
    with Session({"db": "db"}, workers=1) as session:
        assert session.query('fdb("db").sort_asc(p => p.id)').table.to_pylist() == fdb.ROWS
        for condition, holds in CONDITIONS.items():
            found = session.query(f'fdb("db").find({condition})').table["id"].to_pylist()
            assert sorted(found) == [row["id"] for row in fdb.ROWS if holds(row)], condition
        fdb.add([fdb.row(60)], append=True)
        assert len(session.query('fdb("db").find(id BETWEEN 59 AND 60)')) == 2


def test_a_newer_data_set_is_refused(tmp_path):
    manifest = unpack(kept("fdb")[0], tmp_path) / "db" / "fdb.json"
    manifest.write_text(re.sub(r'"fdb": \d+', '"fdb": 999', manifest.read_text()))
    with pytest.raises(ps.InputError, match=r"format 999 .* upgrade"):
        Session({"db": Path(tmp_path, "db")}, workers=1)


@pytest.mark.parametrize("archive", kept("query"), ids=label)
def test_a_kept_query_resumes(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(archive, tmp_path))
    ids = {trip: [row["id"] for row in fdb.ROWS if row["trip"] == trip] for trip in "abc"}
    assert sorted(fdb.resume_query()) == [
        (trip, len(some), sum(some), statistics.fmean(some), statistics.median(some), len(some))
        for trip, some in ids.items()
    ]


@pytest.mark.parametrize("archive", kept("sketches"), ids=label)
def test_a_kept_sketch_and_a_new_one_count_the_same_values_once(archive, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(archive, tmp_path))
    (stored,) = pq.read_table("sketches.parquet").to_pylist()
    (fresh,) = fdb.sketches_of_today().to_pylist()
    for name, sketch in stored.items():
        assert hyperloglog.estimate(sketch) == 3, name
        assert hyperloglog.estimate(hyperloglog.union([sketch, fresh[name]])) == 3, name
