import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp import InputError
from pointstamp.warp.fdb.conditions import AllOf, Between, Meets, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import compact, write
from pointstamp.warp.geo.areas import rect
from tests.warp.fdb.reading import by_id, ids_of

KILLED_WRITER = """
import os, pathlib, signal, sys
import pyarrow as pa
from pointstamp.warp.fdb import segments
from pointstamp.warp.fdb.writing import write

moments = {"index": (segments, "_write_index"), "rename": (pathlib.Path, "replace")}
setattr(*moments[sys.argv[2]], lambda *_: os.kill(os.getpid(), signal.SIGKILL))
write(sys.argv[1], pa.table({"id": range(100, 200)}), ["id=range"])
"""


def numbers(*bounds):
    return pa.table({"id": range(*bounds)})


@pytest.mark.parametrize("moment", ["index", "rename"])
def test_a_killed_write_leaves_the_old_data_and_the_next_clears_up(tmp_path, moment):
    write(tmp_path, numbers(3), ["id=range"])
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path, moment])
    assert killed.returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob("segment-*"))) == 2
    assert ids_of(tmp_path) == [0, 1, 2]
    write(tmp_path, numbers(3, 4), append=True)
    assert ids_of(tmp_path, Between("id", 2, 200)) == [2, 3]
    assert len(list(tmp_path.glob("segment-*"))) == 2


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "full")

    write(tmp_path, numbers(3))
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write(tmp_path, numbers(9))
    assert ids_of(tmp_path) == [0, 1, 2]
    assert len(list(tmp_path.glob("segment-*"))) == 1


def test_concurrent_appends_all_arrive(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write(tmp_path / "new", numbers(n, n + 1), append=True), range(8)))
    assert ids_of(tmp_path / "new") == list(range(8))


@pytest.mark.parametrize("append", [True, False])
def test_readers_keep_their_snapshot_during_and_after_a_write(tmp_path, append):
    def batches():
        for number in (7, 8):
            yield from numbers(number, number + 1).to_batches()
            assert Database.open(tmp_path) == before

    write(tmp_path, numbers(2))
    before = Database.open(tmp_path)
    write(tmp_path, batches(), append=append)
    assert ids_of(before) == [0, 1]
    assert ids_of(tmp_path) == [0, 1] * append + [7, 8]


@pytest.mark.parametrize("shard_key", [None, "id"])
def test_compacting_gives_the_layout_of_one_ingest_and_keeps_snapshots(tmp_path, shard_key):
    rows = [{"id": n, "lat": n / 9 or None, "lon": 1.0, "tags": [str(n)]} for n in range(300)]
    table, indices = pa.Table.from_pylist(rows), ["loc=location:lat,lon", "tags=tag"]
    options = {"shard_key": shard_key, "column_sets": {"a": ["tags"]}, "bad_places": "keep"}
    write(tmp_path / "once", table, indices, **options)
    for start in range(0, 300, 100):
        write(tmp_path / "db", table.slice(start, 100), indices, append=True, **options)
    before = Database.open(tmp_path / "db")
    compact(tmp_path / "db")
    after, once = Database.open(tmp_path / "db"), Database.open(tmp_path / "once")
    assert by_id(after) == by_id(before) == rows
    assert after.shards() == once.shards() != before.shards()
    assert ids_of(after, AllOf((OneOf("tags", ("0", "7")), Meets("loc", rect(0, 0, 9, 9))))) == [7]


def test_compacting_what_is_no_data_set_makes_nothing(tmp_path):
    with pytest.raises(InputError, match="is no data set"):
        compact(tmp_path / "typo")
    assert not list(tmp_path.iterdir())


def test_a_snapshot_whose_files_are_gone_says_so(tmp_path):
    write(tmp_path, numbers(2))
    before = Database.open(tmp_path)
    write(tmp_path, numbers(2))
    write(tmp_path, numbers(2))
    with pytest.raises(InputError, match="must be opened again"):
        ids_of(before)


def test_an_empty_data_set_can_be_read_and_appended_to(tmp_path):
    write(tmp_path, [], ["id=tag"], schema=pa.schema({"id": pa.int64(), "note": pa.string()}))
    assert ids_of(tmp_path, OneOf("id", (0,))) == []
    write(tmp_path, numbers(1), append=True)
    assert by_id(tmp_path, OneOf("id", (0,))) == [{"id": 0, "note": None}]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"id": [1.5]}, {}, "'id' is stored as int64"),
        ({"id": ["007"]}, {}, "'id' is stored as int64, not as string"),
        ({"id": [1], "more": [1]}, {}, "a field 'more'"),
        ({"id": [1]}, {"indices": ["id=tag"]}, "cannot add an index"),
        ({"id": [1]}, {"shard_key": "id"}, "cannot change the shard key"),
    ],
)
def test_an_append_that_does_not_fit_is_refused(tmp_path, columns, options, message):
    write(tmp_path, numbers(1))
    with pytest.raises(InputError, match=message):
        write(tmp_path, pa.table(columns), append=True, **options)
    assert ids_of(tmp_path) == [0]


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("id", "is not FIELD=KIND"),
        ("id=btree", "no known kind"),
        ("ID=range", "did you mean 'id'"),
        ("id=text", "only text has words"),
        ("loc=location:id", "is no place"),
        ("id=location:id,id", "needs a name that no stored field has"),
        ("loc=location:id,id,radius=5", "only an area has a radius"),
        ("zone=area:id,id,radius=-5", "must be above 0"),
    ],
)
def test_a_bad_index_is_refused(tmp_path, index, message):
    with pytest.raises(InputError, match=message):
        write(tmp_path, numbers(1), [index])


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="holds other files"):
        write(tmp_path, numbers(1))
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("pattern", ["fdb.json", "*/extents*", "*/0*.index", "*/0*.parquet"])
@pytest.mark.parametrize("harm", ["cut", "flip", "remove"])
def test_a_damaged_file_is_named(tmp_path, pattern, harm):
    write(tmp_path, pa.table({"id": [0.5]}), ["id=range"])
    (file,) = tmp_path.glob(pattern)
    data = bytearray(file.read_bytes())
    at = len(data) // 2
    if file.suffix == ".parquet":
        at = 3 + pq.read_metadata(file).row_group(0).column(0).total_compressed_size
    data[at] ^= 1
    file.unlink() if harm == "remove" else file.write_bytes(data if harm == "flip" else data[:at])
    with pytest.raises(InputError, match=file.name):
        ids_of(tmp_path, Between("id", 0, 1))


def test_damage_after_a_first_reading_is_found_too(tmp_path):
    write(tmp_path, pa.table({"id": [0.5]}))
    assert ids_of(tmp_path) == [0.5]
    (file,) = Database.open(tmp_path).files()
    data = bytearray(file.read_bytes())
    data[3 + pq.read_metadata(file).row_group(0).column(0).total_compressed_size] ^= 1
    file.write_bytes(data)
    os.utime(file, (1, 1))
    with pytest.raises(InputError, match="is damaged"):
        ids_of(tmp_path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "fdb.json").write_text(json.dumps({"fdb": 2}))
    with pytest.raises(InputError, match=r"format 2 .* upgrade"):
        Database.open(tmp_path)


def test_damage_to_an_index_that_has_been_used_is_found(tmp_path):
    write(tmp_path, pa.table({"id": [1, 2]}), ["id=range"])
    assert ids_of(tmp_path, Between("id", 2, 3)) == [2]
    for file in tmp_path.glob("*/*.index"):
        file.write_bytes(bytes(file.stat().st_size))
        os.utime(file, (1, 1))
    with pytest.raises(InputError, match="is damaged"):
        ids_of(tmp_path, Between("id", 2, 3))
