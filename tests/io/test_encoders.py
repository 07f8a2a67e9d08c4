import csv
import dataclasses
import datetime
import decimal
import gzip
import random
from collections import namedtuple

import numpy as np
import pyarrow as pa
import pytest

from pointstamp.batches import as_rows
from pointstamp.errors import JobError
from tests.io.drive import read, write

Pair = namedtuple("Pair", "word n")


@dataclasses.dataclass
class Counted:
    word: str
    n: int


@pytest.mark.parametrize(
    ("name", "batch", "columns", "text"),
    [
        ("a.csv", [("a", 1)], ["w", "c"], "w,c\na,1\n"),
        ("a.csv", [("a", 1)], None, "column1,column2\na,1\n"),
        ("a.csv", [Pair("a", 1)], None, "word,n\na,1\n"),
        ("a.csv", [Counted("a", 1)], None, "word,n\na,1\n"),
        ("a.csv", [{"w": "a"}, {"c": 1, "w": "b"}], None, "w,c\na,\nb,1\n"),
        ("a.csv", ["a", "", None, " "], None, 'value\na\n""\n""\n" "\n'),
        ("a.csv", [("k", (1, "x"))], ["a,b", "c"], '"a,b",c\nk,"[1, ""x""]"\n'),
        ("a.csv", pa.record_batch({"x": ["a"], "y": [1]}), None, "x,y\na,1\n"),
        ("a.csv", pa.record_batch({"x": ["a"], "y": [1]}), ["w", "c"], "w,c\na,1\n"),
        ("a.csv", pa.record_batch({"x": ["a"], "y": [1]}), ["y", "x"], "y,x\n1,a\n"),
        ("a.csv", [], ["w", "c"], "w,c\n"),
        ("a.csv", [], None, ""),
        ("a.tsv", [("a,b", 1.0, True, None)], "wxyz", "w\tx\ty\tz\na,b\t1.0\ttrue\t\n"),
        ("a.csv", [(np.int64(1), np.float64(0.5), 2**70)], "abc", f"a,b,c\n1,0.5,{2**70}\n"),
        ("a.txt", ["a b", "", 7, ("x", 1), ("y z",)], None, "a b\n\n7\nx 1\ny z\n"),
        ("a.jsonl", [("é", 1), {"a": None}, "x\n"], None, '["é", 1]\n{"a": null}\n"x\\n"\n'),
        (
            "a.jsonl",
            [datetime.datetime.fromisoformat("2024-01-01T01:00+01:00")],
            None,
            '"2024-01-01T00:00:00Z"\n',
        ),
    ],
)
def test_the_text_of_each_format(name, batch, columns, text, tmp_path):
    assert write(tmp_path / name, batch, columns=columns).read_bytes().decode() == text
    zipped = write(tmp_path / f"{name}.gz", batch, columns=columns).read_bytes()
    assert zipped
    assert gzip.decompress(zipped).decode() == text


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "txt"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [0, -1, 2**63 - 1], "b": pa.array([1, 2, 3], pa.uint8())},
        {"a": [0, None, 2]},
        {"a": [0, 1.0, 1e-7], "b": [True, False, True], "c": ["", "x,y", 'é"']},
        {"a": [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)] * 3, "b": [[1], [], [2]]},
        {"a": [decimal.Decimal("1.50")] * 3, "b": pa.array(["x", "y", "x"]).dictionary_encode()},
    ],
)
def test_rows_and_arrow_give_the_same_text(ending, columns, tmp_path):
    batch = pa.record_batch(columns)[1:]
    from_arrow = write(tmp_path / f"arrow.{ending}", batch)
    from_rows = write(tmp_path / f"rows.{ending}", as_rows(batch), columns=list(columns))
    assert from_arrow.read_bytes() == from_rows.read_bytes() != b""


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_any_text_survives_for_python_and_for_us(width, name, delimiter, tmp_path):
    chance = random.Random(width)

    def text():
        return "".join(chance.choices('a,"\r\n\t é\\', k=chance.randrange(4)))

    rows = [{key: text() for key in ["a;", "b", "c"][:width]} for _ in range(500)]
    path = write(tmp_path / name, rows)
    with path.open(newline="", encoding="utf-8") as file:
        assert list(csv.DictReader(file, delimiter=delimiter)) == rows
    assert read(path) == rows


def test_later_dictionaries_follow_the_header(tmp_path):
    path = write(tmp_path / "a.csv", [{"a": 1, "b": 2}], [{"b": 'x\n"', "a": 3}], [{"b": 4}])
    assert path.read_text() == 'a,b\n1,2\n3,"x\n"""\n,4\n'


def test_a_column_that_the_header_lacks_is_refused(tmp_path):
    with pytest.raises(JobError, match=r"record \{'c': 3\}.*declare them"):
        write(tmp_path / "a.csv", [{"a": 1}], [{"c": 3}])


@pytest.mark.parametrize(
    ("name", "record", "cause"),
    [
        ("a.csv", (1, 2, 3), "expected 2 fields"),
        ("a.csv", "ab", "found 1"),
        ("a.csv", {"a": 1, "z": 2}, "'z' is not among the columns"),
        ("a.csv", (1, {2}), "type set"),
        ("a.csv", (1, "\ud800"), "not UTF-8"),
        ("a.txt", "a\nb", "line break"),
        ("a.txt", ("a b", 1), "white space"),
        ("a.txt", {"a": 1}, "use .jsonl"),
        ("a.jsonl", (1, float("nan")), "no NaN"),
        ("a.jsonl", b"\xff", "can't decode"),
        ("a.jsonl", {(1, 2): 3}, "keys must be"),
    ],
)
def test_a_record_that_does_not_fit_is_named(name, record, cause, tmp_path):
    with pytest.raises(JobError, match=cause) as caught:
        write(tmp_path / name, [(1, 2)] * 5 + [record, (3, 4)], columns="ab")
    assert f"the record {record!r} to {tmp_path / name}" in str(caught.value)


def test_on_standard_output_a_string_is_a_line_and_the_rest_is_json(capsys):
    write("-", ["a b", ("a", 1), {"n": 2}], pa.record_batch({"n": [3]}))
    assert capsys.readouterr().out == 'a b\n["a", 1]\n{"n": 2}\n[3]\n'


def test_columns_of_times_and_integers_are_written_as_their_values_are(tmp_path):
    noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
    rows = [(noon, 2**63 - 1), (None, -1), (noon.replace(microsecond=5), None), (noon, 0)]
    columns = pa.record_batch(list(map(pa.array, zip(*rows, strict=True))), names=["at", "n"])
    write(tmp_path / "a.csv", columns, columns[1:2], [(None, 2**63)], columns=["at", "n"])
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "at,n",
        f"2024-01-01T12:00:00Z,{2**63 - 1}",
        ",-1",
        "2024-01-01T12:00:00.000005Z,",
        "2024-01-01T12:00:00Z,0",
        ",-1",
        f",{2**63}",
    ]
