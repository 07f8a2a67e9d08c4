import gzip

import pytest

from pointstamp.io.reading.input_file import LONGEST_LINE
from tests.io.drive import EDGES, read, refusal, saved, yielded

LINES = ["héllo wörld", "", "a\rb\x0bc\x0cd\x85e\u2028f", "\ufeff # not a comment ", "last"]


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("name", ["a.txt", "a.log.gz"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(("end", "last_end"), [("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "")])
def test_lines_end_only_at_lf_or_crlf(name, mark, end, last_end, tmp_path):
    content = (mark + end.join(LINES) + last_end).encode()
    path = saved(tmp_path, name, gzip.compress(content) if name.endswith("gz") else content)
    assert read(path) == LINES
    assert read(path, prefers_arrow=True) == [(line,) for line in LINES]


def test_as_arrow_text_is_one_column_named_line(tmp_path):
    [[batch]] = yielded(saved(tmp_path, "a.txt", "a\nb\n"), prefers_arrow=True)
    batch.validate(full=True)
    assert batch.to_pydict() == {"line": ["a", "b"]}


@pytest.mark.usefixtures("any_block_size")
def test_declared_columns_are_split_on_white_space(tmp_path):
    text = "# from\tto\n\n  1 \t 2  extra 9\r\n   # indented\n-3\t+4 # why\n \n007 8"
    assert read(saved(tmp_path, "a.txt", text), EDGES) == [(1, 2), (-3, 4), (7, 8)]


def test_a_hash_within_a_field_starts_no_comment(tmp_path):
    path = saved(tmp_path, "a.txt", "C# 007\n")
    assert read(path, {"language": str, "code": str}) == [("C#", "007")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"5", "expected 2 fields ('src', 'dst'), found 1"),
        (b"5 #6", "found 1"),
        (b"5 1.5", "column 'dst' holds '1.5', which is not an integer"),
        (b"5 \xe9", "byte 0xe9 is not UTF-8"),
        (b"5 6\r7 8", "CR alone"),
    ],
)
def test_a_bad_line_is_named(line, cause, tmp_path):
    message = refusal(saved(tmp_path, "a.txt", b"# edges\n1 2\n\n" + line + b"\n3 4\n"), EDGES)
    assert "line 4: " in message
    assert cause in message


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_line_may_reach_the_limit_but_not_pass_it(name, tmp_path):
    def with_line_of(length):
        content = b"a\n" + b"x" * (length - 1) + b"\nb\n"
        return saved(tmp_path, name, gzip.compress(content, 1) if name.endswith("gz") else content)

    assert list(map(len, read(with_line_of(LONGEST_LINE)))) == [1, LONGEST_LINE - 1, 1]
    for length in (LONGEST_LINE + 1, LONGEST_LINE + (1 << 20)):
        assert "line 2: the line is longer than the limit" in refusal(with_line_of(length))


def test_the_book_reads_as_python_reads_it(data):
    path = data / "text/moby-dick.txt.gz"
    assert read(path) == gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]


def test_a_graph_with_a_third_field_has_its_published_size(data):
    edges = read(data / "snap/CollegeMsg.txt.gz", EDGES)
    assert (len(edges), len(set(edges))) == (59_835, 20_296)
