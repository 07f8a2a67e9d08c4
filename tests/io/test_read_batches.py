import pyarrow as pa
import pytest

import pointstamp as ps


def test_a_table_is_text_unless_columns_are_declared(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Code;Price\n007;1,250\n")
    assert [batch.to_pylist() for batch in ps.read_batches(path)] == [
        [{"Code": "007", "Price": "1,250"}]
    ]
    (batch,) = ps.read_batches(ps.File(path, decimal="comma"), {"price": pa.float64()})
    assert batch.to_pylist() == [{"price": 1.25}]
    with pytest.raises(ps.InputError, match="line 2"):
        list(ps.read_batches(path, {"price": pa.bool_()}))


def test_a_header_alone_gives_its_names(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n")
    (batch,) = ps.read_batches(tmp_path / "a.csv")
    assert (batch.schema.names, batch.num_rows) == (["a", "b"], 0)


def test_json_lines_give_lists_of_values(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": [1]}\n\n2\n')
    assert list(ps.read_batches(tmp_path / "a.jsonl")) == [[{"a": [1]}, 2]]


def test_the_option_missing_names_signs_for_numbers_and_times_but_not_for_text(tmp_path):
    (tmp_path / "a.csv").write_text("n,day,code\n-999,NA,NA\n7,2024-01-31,-999\n")
    columns = {"n": int, "day": pa.date32(), "code": str}
    file = ps.File(tmp_path / "a.csv", missing=["NA", "-999"])
    table = pa.Table.from_batches(ps.read_batches(file, columns))
    assert table["n"].to_pylist() == [None, 7]
    assert table["day"].is_null().to_pylist() == [True, False]
    assert table["code"].to_pylist() == ["NA", "-999"]
