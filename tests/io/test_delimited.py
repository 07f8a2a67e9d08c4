import csv
import datetime
import io
import json
import random

import pytest

from pointstamp.io.reading.input_file import LONGEST_LINE
from tests.io.drive import EDGES, read, refusal, saved, yielded


@pytest.mark.usefixtures("any_block_size")
def test_csv_spectrum(data):
    paths = sorted((data / "csv-spectrum/csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((data / f"csv-spectrum/json/{path.stem}.json").read_bytes())
        assert read(path) == expected, path.name


@pytest.mark.parametrize("seed", range(40))
def test_what_python_writes_reads_back(seed, tmp_path, set_block_size):
    chance = random.Random(seed)
    set_block_size(chance.choice([3, 17, 200]))
    alphabet = chance.choice(["ab é\ufeff", 'a,"\t', 'a,"\r\n\t é'])
    name, delimiter = chance.choice([("a.csv", ","), ("a.tsv", "\t")])
    rows = [
        {
            key: "x" * (key == "b") + "".join(chance.choices(alphabet, k=chance.randrange(5)))
            for key in "abc"
        }
        for _ in range(20)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, "abc", delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    assert read(saved(tmp_path, name, text.getvalue()), readers=2, epoch_size=1) == rows


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    "text",
    [
        "src,dst\n1,2\n3,4\n",
        "\ufeffsrc,dst\r\n1,2\r\n3,4",
        '\ufeff"src","dst"\r\n"1","2"\r\n\r\n"3","4"',
        "\n\nsrc,dst\n\n1,2\n  \n3,4\n\n\n",
        "src,dst\r\r\n1,2\r\r\n3,4\r\r\n",
        ",\nsrc,dst\n1,2\n,\n3,4\n , \r\n,,\n",
        "src, dst\n1, 2\n+3 ,4\n",
        "dst,,note,note,src\n2,,a,5' 6\",1\n4,,0x,,3\n",
    ],
)
def test_untidy_files_give_the_clean_result(text, tmp_path):
    assert read(saved(tmp_path, "a.csv", text), EDGES) == [(1, 2), (3, 4)]


@pytest.mark.usefixtures("any_block_size")
def test_a_blank_row_is_a_record_only_with_quotes(tmp_path):
    path = saved(tmp_path, "a.tsv", 'a\tb\n\t\n""\t\n"\n\t\n"\t1\n \t \n\t2\n')
    assert read(path, {"a": str}) == [("",), ("\n\t\n",), ("",)]


def test_a_space_after_the_separator_is_padding_if_the_header_has_it_too(tmp_path):
    columns = {"a": str, "b": str, "c": str}
    assert read(saved(tmp_path, "a.csv", "a, b,c\n1, 2, 3\n"), columns) == [("1", "2", " 3")]
    path = saved(tmp_path, "a.csv", 'a, b,c\n1, "2",3\n')
    assert "line 2: a space comes before an opening quote" in refusal(path, columns)


def test_text_is_never_reinterpreted(tmp_path):
    values = ["007", "NA", "null", "", "1e3", " true "]
    path = saved(tmp_path, "a.csv", "code,n\n" + "".join(f"{value},1\n" for value in values))
    assert [row["code"] for row in read(path)] == values
    assert read(path, {"code": str}) == [(value,) for value in values]
    [[batch]] = yielded(path, prefers_arrow=True)
    assert batch.to_pydict() == {"code": values, "n": ["1"] * len(values)}


def test_declared_types_are_parsed(tmp_path):
    columns = {"i": int, "f": float, "b": bool, "d": datetime.date, "t": datetime.datetime}
    text = """i,f,b,d,t
-1,1e3,TRUE,2024-01-31,2024-01-01T01:00:00+01:00
2,.5,0,2024-01-31,2024-01-01 00:00:00
3,2,false,2024-01-31,2024-01-01T00:00:00Z
"",,,,
"""
    day, instant = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    assert read(saved(tmp_path, "a.csv", text), columns) == [
        (-1, 1000.0, True, day, instant),
        (2, 0.5, False, day, instant),
        (3, 2.0, False, day, instant),
        (None,) * 5,
    ]


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"5", "this row has 1 field, but the header has 2: '5'"),
        (b"5,6,7", "this row has 3"),
        (b"5,1.5", "column 'dst' holds '1.5', which is not an integer"),
        (b"NA,6", "column 'src' holds 'NA'"),
        (b"5,0xFFFFFFFFFFFFFFFF", "not an integer"),
        (b"5,9223372036854775808", "not an integer (int64)"),
        (b"5,\xff", "byte 0xff is not UTF-8"),
        (b"5,6\r7,8", "CR alone"),
        (b'5,"6', "a quote in this row is never closed"),
        (b'5,"6"7', "text follows a closing quote"),
    ],
)
def test_a_bad_row_is_named(row, cause, tmp_path):
    path = saved(tmp_path, "a.csv", b"\nsrc,dst\n1,2\n\n" + row + b"\n3,4\n")
    message = refusal(path, EDGES, readers=3)
    assert "line 5: " in message
    assert cause in message


@pytest.mark.usefixtures("any_block_size")
def test_line_numbers_count_quoted_line_breaks(tmp_path):
    path = saved(tmp_path, "a.csv", '"a\nb",n\n"x\n\ny",1\n"z\n",oops\nw,worse\n')
    assert "line 6: column 'n' holds 'oops'" in refusal(path, {"n": int})


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("src,to", EDGES, "there is no column 'dst'; there are: 'src', 'to'"),
        ("src,dst,dst", EDGES, "2 columns are named 'dst'"),
        ("a,a", None, "2 columns are named 'a'"),
        ("Report,,,Total", None, "2 columns have no name"),
        ("Src,SRC,dst", EDGES, "2 columns are named 'src'"),
        ('"src,dst', EDGES, "a quote in this row is never closed"),
        ('"src"x,dst', EDGES, "text follows a closing quote"),
        pytest.param("a," * 20_000 + "a", None, "the header has more than the limit", id="wide"),
    ],
)
def test_a_bad_header_is_named(header, columns, cause, tmp_path):
    assert f"line 1: {cause}" in refusal(saved(tmp_path, "a.csv", header + "\n"), columns)


def test_a_runaway_quote_is_refused_at_the_limit(tmp_path):
    path = saved(tmp_path, "a.csv", b'a,b\n1,"2\n' + b"3,4\n" * (LONGEST_LINE // 3))
    assert "line 2: a quote in this row is not closed within" in refusal(path, prefers_arrow=True)
