"""Separators, encodings, line ends, titles and headers."""

import codecs
import csv
import gzip
import io
import os
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp import File, InputError
from pointstamp.io.options import file_from_text
from pointstamp.io.paths import sink_for, source_for
from tests.io.drive import EDGES, read, refusal, saved

ROWS = [["id", "città"], ["1", "Zürich"], ["2", 'Köln; "Süd",\nNord'], ["3", "€"]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]

pytestmark = pytest.mark.usefixtures("any_block_size")


def written(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def piped(folder, name, content):
    os.mkfifo(folder / name)
    threading.Thread(target=saved, args=(folder, name, content), daemon=True).start()
    return folder / name


def zipped(folder, name, content):
    content = content.encode() if isinstance(content, str) else content
    return saved(folder, f"{name}.gz", gzip.compress(content))


@pytest.mark.parametrize("store", [saved, zipped, piped])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_the_file_settles_its_separator_and_encoding(store, separator, encoding, tmp_path):
    content = written(delimiter=separator).encode(encoding)
    assert read(store(tmp_path, "a.csv", content)) == RECORDS


@pytest.mark.parametrize("store", [saved, piped])
def test_lines_may_all_end_in_cr(store, tmp_path):
    text = written(lineterminator="\r", quoting=csv.QUOTE_ALL)
    assert read(store(tmp_path, "a.csv", text)) == RECORDS
    assert read(store(tmp_path, "a.txt", "1 2\r3 4\r"), EDGES) == [(1, 2), (3, 4)]
    assert read(store(tmp_path, "a.jsonl", "[1]\r[2]\r")) == [(1,), (2,)]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "gb18030", "utf-16-le", "utf-16-be"])
def test_an_encoding_without_a_mark_needs_its_option(encoding, tmp_path):
    path = saved(tmp_path, "a.csv", written().encode(encoding))
    assert f"encoding={encoding if 'utf' in encoding else ''}" in refusal(path)
    assert read(File(path, encoding=encoding)) == RECORDS


def test_a_mark_outranks_the_option(tmp_path):
    path = saved(tmp_path, "a.txt", codecs.BOM_UTF16_BE + "é\n".encode("utf-16-be"))
    assert read(File(path, encoding="cp1252")) == ["é"]


def test_a_byte_that_the_encoding_lacks_is_placed(tmp_path):
    path = saved(tmp_path, "a.txt", b"\xe9\n\x81\n")
    assert "line 2: byte 0x81 is not text in" in refusal(File(path, encoding="cp1252"))
    path = saved(tmp_path, "a.txt", "a\nb".encode("utf-16")[:-1])
    assert "line 2: byte 0x62 is not text in" in refusal(path)


@pytest.mark.parametrize("store", [saved, zipped, piped])
@pytest.mark.parametrize(
    "text",
    [
        "Edges, as of today\n\nsrc,dst,note\n1,2,\n3,4,\n",
        'The "big" graph\nby Ops\nSRC; Dst \n1;2\n;\n3;4',
        "Report,,\n,,\nsrc,dst,\n1,2,\n3,4,\n",
        "sep=:\nsrc:dst\n1:2\n3:4\n",
        '"src", "dst", "note"\n"1", "2", "a, b"\n3, 4, c\n',
    ],
)
def test_declared_names_find_the_header(store, text, tmp_path):
    assert read(store(tmp_path, "a.csv", text), EDGES, readers=2, epoch_size=1) == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "Report\n\na,b\n1,2\n",
        "Report\n\na;b\n1;2\n",
        "Report,\nMay,\n,\na,b\n1,2\n",
        "a ,b ,\n1,2,\n",
        "sep=;\na;b\n1;2\n",
    ],
)
def test_without_declared_names_a_blank_row_sets_a_title_apart(text, tmp_path):
    assert read(saved(tmp_path, "a.csv", text)) == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize(
    ("text", "columns", "line"),
    [
        ("Report\na;b;c\n1;2;3\n", None, 2),
        ("By,Ops\nOn,Monday\n\na,b,c\n1,2,3\n", None, 4),
        ("x,y,z\n7,8,9\na,b,c\n1,2,3\n", dict.fromkeys("abc", str), 3),
    ],
)
def test_a_doubtful_header_needs_its_option(text, columns, line, tmp_path):
    path = saved(tmp_path, "a.csv", text)
    assert f"header-line={line}" in refusal(path, columns)
    [record] = read(File(path, header_line=line), columns)
    assert record in [("1", "2", "3"), {"a": "1", "b": "2", "c": "3"}]
    assert "no line 9" in refusal(File(path, header_line=9), columns)


def test_a_doubtful_separator_needs_its_option(tmp_path):
    path = saved(tmp_path, "a.csv", "item;price, net\ntea;1,5\n")
    assert "separator=comma or separator=semicolon" in refusal(path)
    assert read(File(path, separator="semicolon")) == [{"item": "tea", "price, net": "1,5"}]
    assert read(path, {"item": str}) == [("tea",)]


def test_a_footer_does_not_make_a_title_the_header(tmp_path):
    path = saved(tmp_path, "a.csv", "Report\n\nname;2024\na;1\nb;2\nEnd of report\n")
    assert "header-line=3" in refusal(path)


def test_a_lone_column_may_hold_other_separators(tmp_path):
    path = saved(tmp_path, "a.csv", "tags\na;b\n\nc|d\ne\n")
    assert read(path) == [{"tags": "a;b"}, {"tags": "c|d"}, {"tags": "e"}]


def test_lines_above_the_header_count_in_messages(tmp_path):
    path = saved(tmp_path, "a.csv", "Title\n\nsrc;to\n1;2\n")
    assert "line 3: there is no column 'dst'; there are: 'src', 'to'" in refusal(path, EDGES)
    path = saved(tmp_path, "a.csv", "Title\n\nsrc;dst\n1;x\n")
    assert "line 4: column 'dst'" in refusal(path, EDGES)


def test_an_exact_name_is_preferred_to_one_in_another_case(tmp_path):
    path = saved(tmp_path, "a.csv", "N,n,CITTA\u0300\n1,2,3\n")
    assert read(path, {"n": int, "N": int, "città": int}) == [(2, 1, 3)]
    pq.write_table(pa.table({"DST": [2], "Src": [1]}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", EDGES) == [(1, 2)]


@pytest.mark.parametrize("separator", "^]\\.*- ")
def test_any_sign_can_be_the_separator(separator, tmp_path):
    path = saved(tmp_path, "a.csv", written(delimiter=separator))
    assert read(File(path, separator=separator)) == RECORDS


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("encoding", "klingon"),
        ("encoding", "hex"),
        ("separator", "ab"),
        ("separator", '"'),
        ("header-line", "0"),
        ("decimal", "dot"),
        ("dates", "%d/%m"),
        ("follow", "maybe"),
        ("colour", "red"),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(InputError, match=option):
        file_from_text("a.csv", {option: value})


def test_an_option_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="separator does not apply"):
        source_for(File(saved(tmp_path, "a.jsonl", ""), separator=";"))
    with pytest.raises(InputError, match="escape-formulas does not apply"):
        sink_for(File(tmp_path / "a.jsonl", escape_formulas=True))
