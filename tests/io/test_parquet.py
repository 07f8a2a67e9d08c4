import datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp.errors import JobError
from tests.io.drive import EDGES, Writing, read, refusal, saved, write, yielded


def stored(folder, **columns):
    pq.write_table(pa.table(columns), folder / "a.parquet", row_group_size=3)
    return folder / "a.parquet"


def rows_in(path):
    with duckdb.connect() as database:
        return database.execute("select * from read_parquet(?)", [str(path)]).fetchall()


def test_rows_are_dictionaries_arrow_or_the_declared_columns(tmp_path):
    word = pa.array(["a"]).dictionary_encode()
    path = stored(tmp_path, dst=pa.array([2], pa.int8()), word=word, src=[1.0])
    assert read(path) == [{"dst": 2, "word": "a", "src": 1.0}]
    assert read(path, EDGES) == [(1, 2)]
    [[batch]] = yielded(path, prefers_arrow=True)
    assert batch.schema.types == [pa.int8(), pa.string(), pa.float64()]


def test_a_large_row_group_comes_in_batches(tmp_path):
    pq.write_table(pa.table({"n": range(200_000)}), tmp_path / "a.parquet")
    [batches] = yielded(tmp_path / "a.parquet", {"n": int})
    assert sum(map(len, batches)) == 200_000
    assert max(map(len, batches)) < 100_000


def test_a_value_that_would_change_is_refused_with_its_row(tmp_path):
    path = stored(tmp_path, n=[0.0, 1.0, 2.0, 3.0, 4.5], t=[datetime.datetime(2024, 1, 1, 12)] * 5)
    assert "row 5: column 'n' holds 4.5" in refusal(path, {"n": int}, readers=2)
    assert "row 1: column 'n'" in refusal(path, {"n": bool})
    assert "row 1: column 't'" in refusal(path, {"t": datetime.date})
    assert "there is no column 'src'" in refusal(path, EDGES)


def test_text_that_is_not_utf8_is_refused(tmp_path):
    path = stored(tmp_path, word=pa.array([b"a", b"\xff"]).view(pa.string()))
    assert "row 2: " in refusal(path, prefers_arrow=True)


def test_damage_is_refused(tmp_path):
    whole = write(tmp_path / "whole.parquet", list(range(5000))).read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for content in (whole[:-20], flipped, b"a,b\n1,2\n"):
        assert "is damaged, or not Parquet" in refusal(saved(tmp_path, "a.parquet", content))


def test_types_widen_to_suit_every_batch(tmp_path):
    arrow = pa.record_batch(
        {"a": pa.array([4], pa.int8()), "b": pa.array(["y"]).dictionary_encode()}
    )
    batches = [(None, None)], [(1, None)], [(2.5, "x")], arrow
    path = write(tmp_path / "a.parquet", *batches, columns=["a", "b"])
    assert pq.read_schema(path) == pa.schema({"a": pa.float64(), "b": pa.string()})
    assert rows_in(path) == [(None, None), (1.0, None), (2.5, "x"), (4.0, "y")]


def test_later_dictionaries_may_bring_new_columns(tmp_path):
    path = write(tmp_path / "a.parquet", [{"a": 1, "l": []}], [{"b": "x", "l": [2], "a": 3}])
    assert rows_in(path) == [(1, [], None), (3, [2], "x")]


@pytest.mark.parametrize(
    ("first", "odd"),
    [
        (1, "one"),
        (0.5, True),
        (0.5, 2**53 + 1),
        (1, 2**70),
        (1, range(2)),
        (datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 12)),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_values_that_no_type_holds_are_refused(first, odd, together, tmp_path):
    batches = [[first, odd]] if together else [[first], [odd]]
    with pytest.raises(JobError, match="cannot write the record") as caught:
        write(tmp_path / "a.parquet", *batches)
    assert repr(odd) in str(caught.value)
    assert list(tmp_path.iterdir()) == []


def test_the_file_appears_only_at_the_end(tmp_path):
    path = tmp_path / "a.parquet"
    with Writing(path, bounded=False) as output:
        output.epoch(0, list(range(140_000)))
        output.epoch(1, [140_000])
        assert not path.exists()
    assert rows_in(path) == [(n,) for n in range(140_001)]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("columns", "names"), [(None, ["value"]), (["a", "b"], ["a", "b"])])
def test_an_empty_output_is_a_valid_file(columns, names, tmp_path):
    path = write(tmp_path / "a.parquet", columns=columns)
    assert (rows_in(path), pq.read_schema(path).names) == ([], names)
    assert read(path, EDGES) == []
