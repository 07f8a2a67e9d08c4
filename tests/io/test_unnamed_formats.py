"""Streams and files whose names give no format, and pipes whose writer starts again."""

import gzip
import os
import subprocess
import sys
from codecs import BOM_UTF8

import pytest

import pointstamp as ps
from pointstamp.batches import as_rows, schema_of
from pointstamp.io.paths import sink_for, source_for
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.source import Bookmark, SourceContext
from tests.io.drive import EDGES, read, saved, write


@pytest.fixture
def piped(tmp_path, monkeypatch):
    """Reads a pipe whose reads give just these chunks. Returns its rows, and each bookmark with
    the number of rows before it."""
    os.mkfifo(tmp_path / "pipe")

    def piped(chunks, columns=EDGES, bookmark=None, **options):
        monkeypatch.setattr(InputFile, "chunks", lambda *_: ((chunk, 0) for chunk in chunks))
        context = SourceContext("in", columns and schema_of(columns), bookmark=bookmark)
        rows, bookmarks = [], []
        for item in source_for(ps.File(tmp_path / "pipe", **options)).read(context):
            if isinstance(item, Bookmark):
                bookmarks.append((len(rows), item.value))
            else:
                rows += as_rows(item)
        return rows, bookmarks

    return piped


def bytewise(data):
    return [bytes([byte]) for byte in data]


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n3 4\n",
        "# src,dst\n1 2\n3 4\n",
        "src,dst\n1,2\n3,4",
        '\ufeff\r\nnote;"DST";Src\r\nx;2;1\r\ny;4;3\r\n',
        "src\tdst\n1\t2\n3\t4\n",
        '{"dst": 2, "src": 1}\n[3, 4]\n',
        "[1, 2]\n[3, 4]\n",
    ],
)
def test_the_first_line_shows_the_format_however_it_arrives(piped, text):
    assert piped([text.encode()])[0] == [(1, 2), (3, 4)]
    chunks = bytewise(text.encode())
    rows, bookmarks = piped(chunks)
    assert rows == [(1, 2), (3, 4)]
    for read_so_far, (before, bookmark) in enumerate(bookmarks[:-1], 1):
        assert rows[:before] + piped(chunks[read_so_far:], bookmark=bookmark)[0] == rows


def test_nothing_is_guessed_without_need_or_against_the_option(piped):
    assert piped([b'{"src": 1}\n'], None)[0] == ['{"src": 1}']
    assert piped([b"word\nb\n"], {"word": str})[0] == [("word",), ("b",)]
    assert piped([b"src\tdst\n"], {"src": str, "dst": str}, format="txt")[0] == [("src", "dst")]
    assert piped([b"a,b\n1,2\n"], None, format="csv")[0] == [{"a": "1", "b": "2"}]


def test_a_first_line_that_fits_nothing_names_the_option(piped):
    with pytest.raises(ps.InputError, match=r"line 1: .*format=csv"):
        piped([b"from,to\n1,2\n"])
    with pytest.raises(ps.InputError, match="unless the option format"):
        piped([], separator=":")


@pytest.mark.parametrize("opening", [b"", b"src,dst\n", BOM_UTF8 + b"Edges\nsrc,dst\n"])
@pytest.mark.parametrize("cut", [lambda data: [data], bytewise])
def test_a_writer_may_begin_again_however_the_reads_fall(piped, opening, cut):
    _, bookmarks = piped(cut(BOM_UTF8 + b"Edges\nsrc,dst\n1,2\n"), format="csv")
    before, bookmark = bookmarks[-2]  # The last is for the pipe's end.
    rows, bookmarks = piped(cut(opening + b"3,4\n"), bookmark=bookmark, format="csv")
    assert (before, rows) == (0, [(1, 2), (3, 4)])
    again, _ = piped(cut(opening + b"5,6\n"), bookmark=bookmarks[-2][1], format="csv")
    assert again == [(3, 4), (5, 6)]


@pytest.mark.parametrize(
    ("sent", "expected"), [(b"5\n", [(3, 45)]), (b"src,dst\n5,6\n", [(3, 4), (5, 6)])]
)
def test_an_unfinished_line_is_not_joined_to_a_fresh_beginning(piped, sent, expected):
    _, bookmarks = piped([b"src,dst\n3,4"], format="csv")
    assert piped([sent], bookmark=bookmarks[-2][1], format="csv")[0] == expected


def test_the_option_takes_the_place_of_an_ending(tmp_path):
    text = b"src,dst\n1,2\n"
    for name, data in {"edges": text, "edges.txt": text, "edges.gz": gzip.compress(text)}.items():
        assert read(ps.File(saved(tmp_path, name, data), format="csv"), EDGES) == [(1, 2)]
    write(ps.File(tmp_path / "out", format="tsv"), [(1, 2)], columns=EDGES)
    assert (tmp_path / "out").read_text() == "src\tdst\n1\t2\n"
    for bind in source_for, sink_for:
        with pytest.raises(ps.InputError, match="Parquet cannot"):
            bind(ps.File("-", format="parquet"))
    with pytest.raises(ps.InputError, match="option format must be"):
        ps.File("edges", format="xml")


def test_a_table_goes_through_a_shell_pipeline():
    command = "run window --input events=- --output totals=- --output-option totals.format=csv"
    done = subprocess.run(
        [sys.executable, "-m", "pointstamp", *command.split()],
        input="value,key,time\n5,007,1\n2,007,3\n",
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "key,start,end,count,sum\n007,0,10,2,7\n", done.stderr
