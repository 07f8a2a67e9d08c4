import pickle
import tracemalloc
from datetime import date, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp import InputError
from pointstamp.warp import Statistics
from pointstamp.warp.fdb import spool, writing
from pointstamp.warp.fdb.conditions import AllOf, Between, HasWords, Meets, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.fetching import Fetcher
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.geo.areas import rect
from tests.warp.fdb.reading import by_id, ids_of, rows_of

ROWS = 20_000
ONLY_ID = pa.schema({"id": pa.int64()})


@pytest.fixture(scope="module")
def points(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("points"), np.random.default_rng(0)
    ids = np.arange(ROWS)
    columns = {"id": ids, "lat": ids / ROWS, "lon": random.random(ROWS), "hour": ids % 100}
    columns["road"] = [f"Road {each % 30}" for each in ids]
    indices = ["loc=location:lat,lon", "hour=tag", "road=tag"]
    write(folder, pa.table(columns), indices, shard_rows=500, row_group_rows=100)
    return Database.open(folder)


@pytest.fixture
def fetched_columns(monkeypatch):
    columns, fetch = set(), Fetcher.fetch

    def noting(self, segment, part, rows, wanted, statistics):
        columns.update(map(".".join, wanted))
        return fetch(self, segment, part, rows, wanted, statistics)

    monkeypatch.setattr(Fetcher, "fetch", noting)
    return columns


def test_a_small_area_touches_few_shards_and_row_groups(points, fetched_columns):
    statistics = Statistics()
    found = rows_of(
        points, Meets("loc", rect(0.5, 0.5, 0.53, 0.53)), ONLY_ID, statistics=statistics
    )
    assert found
    assert statistics.shards < len(points.shards()) / 2
    assert statistics.rows_read < ROWS / 10
    assert fetched_columns == {"id", "lat", "lon"}


def test_a_column_that_an_index_answers_for_is_not_read(points, fetched_columns):
    assert len(rows_of(points, OneOf("hour", (8,)), ONLY_ID)) == ROWS / 100
    assert fetched_columns == {"id"}


def test_counting_by_indices_reads_no_column(points):
    statistics, asked = Statistics(), AllOf((Between("hour", 0, 9), OneOf("road", ("Road 0",))))
    batches = [
        batch
        for shard in points.shards(asked)
        for batch in points.read(shard, asked, pa.schema([]), statistics=statistics)
    ]
    assert sum(map(len, batches)) == sum(n % 100 <= 9 for n in range(0, ROWS, 30))
    assert statistics.row_groups == 0


def test_bytes_outside_the_needed_columns_and_row_groups_are_never_read(tmp_path):
    table = pa.table({"id": range(1000), "at": [{"a": n, "b": str(n)} for n in range(1000)]})
    write(tmp_path, table, ["id=range"], row_group_rows=20)
    for file in Database.open(tmp_path).files():
        data, footer = bytearray(file.read_bytes()), pq.read_metadata(file)
        for group in map(footer.row_group, range(footer.num_row_groups)):
            is_needed = group.column(0).statistics.min < 100
            for chunk in map(group.column, [2] if is_needed else [0, 1, 2]):
                start, size = chunk.data_page_offset, chunk.total_compressed_size
                data[start : start + size] = bytes(size)
        file.write_bytes(data)
    pruned = pa.schema({"at": pa.struct({"a": pa.int64()}), "id": pa.int64()})
    expected = [{"at": {"a": n}, "id": n} for n in range(50)]
    assert by_id(tmp_path, Between("id", 0, 49), pruned) == expected
    with pytest.raises(InputError, match="is damaged"):
        rows_of(tmp_path)


@pytest.mark.parametrize("percent", [1, 3, 10, 37])
def test_a_sample_is_fair_though_the_input_is_in_order(points, percent):
    rows = rows_of(points, sample=percent / 100)
    assert len(rows) == ROWS * percent / 100
    for name, width in [("lat", 1), ("lon", 1), ("hour", 100)]:
        counts, _ = np.histogram([row[name] for row in rows], bins=4, range=(0, width))
        assert np.abs(counts - len(rows) / 4).max() < 4 * np.sqrt(len(rows) / 4)


def test_a_shard_key_keeps_equal_values_together_across_appends(tmp_path):
    for kind in (pa.int64(), pa.int32()):
        table = pa.table({"id": pa.array(list(range(50)) * 2, kind)})
        write(tmp_path, table, shard_key="id", append=True)
    database = Database.open(tmp_path)
    for shard in database.shards():
        ids = pa.Table.from_batches(database.read(shard, None, ONLY_ID))["id"].to_pylist()
        assert {ids.count(each) for each in ids} == {4}
    assert len(database.shards(OneOf("id", (7,)))) == 1
    assert ids_of(database, OneOf("id", (7.0,))) == [7] * 4


def test_a_common_key_does_not_make_a_huge_shard(tmp_path):
    write(tmp_path, pa.table({"id": [0] * 5000}), ["id=range"], shard_rows=200)
    assert max(shard.rows for shard in Database.open(tmp_path).shards()) < 300


def test_a_write_holds_a_small_part_of_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_DEALT_AT_ONCE", 2**19)
    held, store = [], writing.write_segment

    def note(value):
        held.append(pa.total_allocated_bytes() + tracemalloc.get_traced_memory()[0])
        return value

    def write_segment(folder, manifest, parts, size):
        return store(folder, manifest, map(note, parts), size)

    monkeypatch.setattr(writing, "write_segment", write_segment)
    columns = ({name: np.arange(20_000) + n for name in "abcdefgh"} for n in range(25))
    tracemalloc.start()
    try:
        note(None)
        write(tmp_path, map(note, map(pa.record_batch, columns)), ["a=range"], shard_rows=20_000)
    finally:
        tracemalloc.stop()
    assert max(held) - held[0] < 25 * 20_000 * 64 / 4


def test_nested_records_and_every_plain_type_come_back_whole(tmp_path):
    plain = [True, 1.5, "a", b"\0", Decimal("1.50"), date(2024, 1, 1), time(1), timedelta(1)]
    nested = [[[1], [], None], {"a": [{"b": None}, None], "c": {"d": 1}}]
    columns = {f"c.{at}": pa.array([each, None]) for at, each in enumerate(plain + nested)}
    columns["map"] = pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8()))
    columns["coded"] = pa.array(["x", "y"]).dictionary_encode()
    table = pa.table(columns | {"id": [0, 1]})
    for at, value in enumerate(plain):
        write(tmp_path, table, [f"c.{at}=range"], shard_key=f"c.{at}")
        assert by_id(tmp_path, OneOf(f"c.{at}", (value,))) == table.to_pylist()[:1]
        assert ids_of(tmp_path, Between(f"c.{at}", value, value)) == [0]
    assert by_id(tmp_path) == table.to_pylist()
    bare = pa.schema({"id": pa.int64(), "c.9": pa.struct([])})
    assert by_id(tmp_path, None, bare) == [{"id": 0, "c.9": {}}, {"id": 1, "c.9": None}]


@pytest.mark.parametrize("asked", [OneOf("hour", (1, 2)), HasWords("road", "7")])
def test_text_can_be_read_as_a_dictionary(points, asked):
    plain = ONLY_ID.append(pa.field("road", pa.string()))
    coded = ONLY_ID.append(pa.field("road", pa.dictionary(pa.int32(), pa.string())))
    assert rows_of(points, asked, coded) == rows_of(points, asked, plain) != []


def test_other_programs_read_the_files(points):
    files = duckdb.read_parquet([str(file) for file in points.files()])
    assert files.aggregate("count(distinct id)").fetchall() == [(ROWS,)]


def test_a_pickled_snapshot_is_equal(points):
    assert pickle.loads(pickle.dumps(points)) == points


def test_values_complete_a_prefix(points):
    assert points.values("road", "road 2", limit=3) == ["Road 2", "Road 20", "Road 21"]
    assert points.values("hour", "9")[:2] == ["9", "90"]
    assert points.values("loc") == points.values("unknown") == []
