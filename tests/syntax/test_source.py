import pytest

from pointstamp.syntax.source import MAX_BYTES, ProgramError, Source

TEXT = 'name = "café";\nnext;\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "program"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert Source.read(path).text == TEXT


def test_a_missing_or_overlong_file_is_refused_by_name(tmp_path):
    with pytest.raises(ProgramError, match=r"there is no file .*absent"):
        Source.read(tmp_path / "absent")
    (tmp_path / "long").write_bytes(b" " * (MAX_BYTES + 1))
    with pytest.raises(ProgramError, match="long is too long"):
        Source.read(tmp_path / "long")


def test_the_caret_stays_under_its_word_after_tabs_and_wide_characters():
    source = Source.of("\t漢\x1b oops", "p")
    assert str(source.span(4, 8).error("no")) == "p:1:5: no\n   漢  oops\n       ^^^^"


def test_a_long_line_is_shown_only_around_the_place():
    message = str(Source.of("a" * 5000 + "!" + "b" * 5000).span(5000, 5001).error("no"))
    _, line, caret = message.split("\n")
    assert len(line) < 130
    assert line[caret.index("^")] == "!"
