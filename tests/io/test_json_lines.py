import datetime

import pyarrow as pa
import pytest

from tests.io.drive import EDGES, read, refusal, saved


@pytest.mark.usefixtures("any_block_size")
def test_a_top_level_array_is_a_tuple(tmp_path):
    text = '\ufeff[1, [2]]\r\n\n {"a": [3]} \n"x\u2028y"\n  \nnull\n12345678901234567890123'
    expected = [(1, [2]), {"a": [3]}, "x\u2028y", None, 12345678901234567890123]
    assert read(saved(tmp_path, "a.jsonl", text)) == expected


def test_declared_columns_come_from_arrays_or_objects(tmp_path):
    text = '[1, 2]\n{"dst": 4, "extra": 0, "src": 3}\n["5", 6.0]\n[null, 9007199254740993]\n'
    expected = [(1, 2), (3, 4), (5, 6), (None, 9007199254740993)]
    assert read(saved(tmp_path, "a.jsonl", text), EDGES) == expected


def test_other_declared_types(tmp_path):
    columns = {"f": float, "s": str, "d": datetime.date, "l": pa.list_(pa.int32())}
    path = saved(tmp_path, "a.jsonl", '[1, "007", "2024-01-31", [1]]\n[0.5, 7, null, []]\n')
    assert read(path, columns) == [
        (1.0, "007", datetime.date(2024, 1, 31), [1]),
        (0.5, "7", None, []),
    ]


def test_one_column_comes_from_bare_values(tmp_path):
    assert read(saved(tmp_path, "a.jsonl", "1\n[2]\n"), {"n": int}) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[5, 6", "not one JSON value"),
        ("[5, 6],[7, 8]", "Extra data at character 7"),
        ("[5, 1.5]", "column 'dst' holds 1.5, which is not an integer"),
        ("[5, true]", "column 'dst' holds True"),
        ("[5, 9223372036854775808]", "not an integer (int64)"),
        ('[5, "\\ud800"]', "not an integer"),
        ("[5, 6, 7]", "expected 2 values"),
        ('{"src": 5}', "there is no key 'dst'; there are: 'src'"),
        ('{"src": 5, "dst": 6, "dst": 7}', "repeats the key 'dst'"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param("9" * 10_000, "too many digits", id="long"),
    ],
)
def test_a_bad_line_is_named(line, cause, tmp_path):
    message = refusal(saved(tmp_path, "a.jsonl", f"[1, 2]\n\n{line}\n[3, 4]\n"), EDGES)
    assert "line 3: " in message
    assert cause in message


def test_a_json_document_is_told_from_json_lines(tmp_path):
    path = saved(tmp_path, "a.jsonl", '[\n  {"src": 1, "dst": 2}\n]\n')
    assert "each record on one line" in refusal(path, EDGES)
