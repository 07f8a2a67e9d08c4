import subprocess
import sys
import threading

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp import InputError
from pointstamp.warp import Session
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.protos.delimited import read_messages
from tests.warp.city import points

IDS = 'fdb("points").find(speed > 18).map(p => {id: p.id})'
FAST = sorted(row["id"] for row in points().to_pylist() if (row["speed"] or 0) > 18)


def ids(rows):
    return sorted(row["id"] for row in rows)


def test_variables_are_kept_and_results_are_tables(warm):
    assert len(warm.query(f"fast = {IDS}.collect()")) == 0
    result = warm.query("fast.filter(p => p.id >= 0)")
    assert ids(result) == FAST
    assert duckdb.sql("SELECT count(*) FROM result").fetchall() == [(len(FAST),)]
    warm.define("again", result)
    assert ids(warm.query("again")) == FAST


def test_indices_spare_shards_and_row_groups(warm):
    text = 'fdb("points").find(loc IN rect(41, -88, 41.1, -87.9))'
    indexed, full = warm.query(text).statistics, warm.query(text, use_indices=False).statistics
    assert 0 < indexed.shards < full.shards
    assert 0 < indexed.row_groups < full.row_groups / 2
    assert 0 < indexed.bytes_read < full.bytes_read / 2
    assert full.rows_read == 1500
    assert f"scan {indexed.shards} of the {full.shards} shards of points" in warm.explain(text)


def test_grouping_by_the_shard_key_needs_no_mixer(warm):
    grouping = ".map(p => {r: p.road}).aggregate(p => {key: p.r}, p => {n: count()})"
    assert "mixer" in warm.explain(f'fdb("points"){grouping}')
    assert "mixer" not in warm.explain(f'fdb("by_road"){grouping}')
    assert "mixer" in warm.explain(f'fdb("by_road").map(p => {{road: p.road % 2}}){grouping}')


def test_a_sort_with_a_limit_keeps_only_the_top_rows_on_each_worker(warm):
    text = 'fdb("points").sort_asc(p => p.speed).map(p => {id: p.id}).limit(3)'
    assert "keep the top 3 rows\n  send to the mixer" in warm.explain(text)


@pytest.mark.parametrize("operator", ["save", "to_parquet"])
def test_a_write_is_explained_and_not_done(warm, tmp_path, operator):
    assert warm.explain(f'{IDS}.{operator}("{tmp_path}/rows")') == warm.explain(IDS)
    assert not list(tmp_path.iterdir())


def test_each_stage_has_a_descriptor(warm):
    stages = warm.descriptors(f"{IDS}.aggregate(p => {{least: min(p.id)}})")
    assert list(stages[0].fields_by_name) == ["id"]
    assert list(stages[-1].fields_by_name) == ["least"]


def test_save_and_exports_hold_the_rows(warm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warm.query(f'{IDS}.save("saved", "id=range"); {IDS}.to_parquet("a.parquet")')
    assert [row["rows"] for row in warm.query(f'{IDS}.to_recordio("a.pb")')] == [len(FAST)]
    assert ids(warm.query('fdb("saved")')) == ids(pq.read_table("a.parquet").to_pylist()) == FAST
    with (tmp_path / "a.pb").open("rb") as file:
        messages = pa.Table.from_batches(list(read_messages(file, warm.descriptors(IDS)[-1])))
    assert ids(messages.to_pylist()) == FAST


def test_a_failed_export_leaves_the_old_file(warm, tmp_path):
    (tmp_path / "a.parquet").write_text("old")
    warm.register(lambda n: 1 // (n - 700), name="fragile", returns=int)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        warm.query(f'fdb("points").map(p => fragile(p.id)).to_parquet("{tmp_path}/a.parquet")')
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_query_sees_an_append(warm, tmp_path):
    for expected in (1, 2):
        write(tmp_path / "log", pa.table({"id": [expected]}), append=True)
        assert len(warm.query(f'fdb("{tmp_path}/log")')) == expected


def test_bad_arguments_are_named(warm, tmp_path):
    with pytest.raises(InputError, match="no data set 'pionts'; did you mean 'points'"):
        warm.query('fdb("pionts")')
    with pytest.raises(InputError, match="no data set '~no such user/db'"):
        warm.query('fdb("~no such user/db")')
    with pytest.raises(InputError, match="outside the years 1 to 9999"):
        list(warm.query("time(1.7e12)"))
    with pytest.raises(InputError, match="is no data set"):
        Session({"empty": tmp_path})
    with pytest.raises(InputError, match="workers must be"):
        Session(workers=0)
    with pytest.raises(InputError, match="timeout must be"):
        warm.query("1", timeout=float("nan"))
    with pytest.raises(InputError, match="the engine is"):
        warm.query("1", engine="flume")
    lock = threading.Lock()
    warm.register(lambda n: lock.locked(), name="locked", returns=bool)
    with pytest.raises(InputError, match="cannot go to a worker"):
        warm.query('fdb("points").filter(p => locked(p.id))')


@pytest.mark.parametrize("arguments", [["warp", "query", "1"], ["run", "query.wfl"]])
def test_without_the_extra_the_command_says_how_to_install_it(arguments):
    program = (
        "import sys; sys.modules['shapely'] = None; from pointstamp.cli.main import main;"
        f"main({arguments})"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.returncode == 2
    assert "pip install 'pointstamp[warp]'" in ended.stderr
