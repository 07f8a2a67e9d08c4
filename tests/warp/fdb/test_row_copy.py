import os

import pyarrow as pa
import pytest

from pointstamp import InputError
from pointstamp.warp import Statistics
from pointstamp.warp.fdb.conditions import AllOf, Between, HasWords, Meets, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.geo.areas import rect
from tests.warp.fdb.reading import by_id, ids_of

ROWS = [
    {
        "id": n,
        "time": n * 37 % 2000,
        "kind": f"kind {n % 101}",
        "note": f"word{n % 97} and more" if n % 5 else None,
        "at": {"lat": n * 61 % 2000 / 100, "lon": 1.5},
        "stops": [{"name": f"stop {n % 89}", "wait": n / 7}] * (n % 3),
    }
    for n in range(2000)
]
INDICES = ["id=range", "time=range", "kind=tag", "note=text", "at=location", "stops.name=tag"]
SCATTERED = {
    "range": (Between("time", 500, 519), lambda row: 500 <= row["time"] <= 519),
    "tag": (OneOf("kind", ("kind 7",)), lambda row: row["kind"] == "kind 7"),
    "text": (HasWords("note", "word7"), lambda row: row["note"] == "word7 and more"),
    "location": (Meets("at", rect(5, 1, 5.2, 2)), lambda row: 5 <= row["at"]["lat"] <= 5.2),
    "repeated": (OneOf("stops.name", ("stop 7",)), lambda r: r["stops"] and r["id"] % 89 == 7),
    "two": (
        AllOf((Between("time", 0, 199), Between("kind", "kind 1", "kind 19"))),
        lambda row: row["time"] <= 199 and "kind 1" <= row["kind"] <= "kind 19",
    ),
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copied")
    write(folder, pa.Table.from_pylist(ROWS), INDICES, row_group_rows=16)
    return Database.open(folder)


@pytest.mark.parametrize("index", SCATTERED)
def test_rows_that_any_index_picks_are_read_without_their_neighbours(database, index):
    condition, holds = SCATTERED[index]
    statistics, expected = Statistics(), list(filter(holds, ROWS))
    assert by_id(database, condition, statistics=statistics) == expected != []
    assert statistics.rows_read < 5 * len(expected)


def test_rows_that_lie_together_come_from_parquet(database):
    statistics = Statistics()
    assert ids_of(database, Between("id", 0, 999), statistics=statistics) == list(range(1000))
    assert statistics.row_groups > 1000 / 16


def test_taken_rows_are_pruned_as_asked(database):
    schema = pa.schema({"stops": pa.list_(pa.struct({"wait": pa.float64()})), "id": pa.int64()})
    condition, holds = SCATTERED["repeated"]
    expected = pa.Table.from_pylist(list(filter(holds, ROWS)), schema).to_pylist()
    assert by_id(database, condition, schema) == expected


@pytest.mark.parametrize(
    ("indices", "row_copies", "is_copied"),
    [
        (["id=range"], None, False),
        (["at=location"], None, False),
        (["id=range", "kind=tag"], None, True),
        (["note=text"], None, True),
        (["stops.name=tag"], None, True),
        (["id=range", "kind=tag"], False, False),
        (["id=range"], True, True),
    ],
)
def test_disk_is_spent_only_where_it_helps(tmp_path, indices, row_copies, is_copied):
    table = pa.Table.from_pylist(ROWS[:10])
    write(tmp_path, table, indices, row_group_rows=1, row_copies=row_copies)
    assert any(tmp_path.glob("*/*.rows")) == is_copied


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize("harm", ["flip", "cut", "empty", "remove"])
def test_a_damaged_row_copy_is_named(tmp_path, harm, was_read):
    table = pa.table({"id": range(40), "same": [0] * 40})
    write(tmp_path, table, ["same=tag", "id=tag"], shard_key="same", row_group_rows=20)
    if was_read:
        assert ids_of(tmp_path, OneOf("id", (7,))) == [7]
    (file,) = tmp_path.glob("*/*.rows")
    data = file.read_bytes()
    file.write_bytes({"flip": b"\xff" + data[1:], "cut": data[:20]}.get(harm, b""))
    file.unlink() if harm == "remove" else os.utime(file, (1, 1))
    with pytest.raises(InputError, match=file.name):
        ids_of(tmp_path, OneOf("id", (7,)))
