import gzip

import pytest

import pointstamp as ps
from pointstamp.io import globs
from pointstamp.io.paths import source_for
from tests.io.drive import EDGES, read, refusal, saved


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize("last", ["plain", "gzip"])
def test_each_file_has_its_own_header_and_they_are_read_in_order(last, tmp_path):
    (tmp_path / "sub").mkdir()
    saved(tmp_path, "2.csv", "src,dst\n1,2")
    saved(tmp_path, "3.csv", "")
    saved(tmp_path, "10.csv", "\ufeffTitle\nDST;SRC\n4;3\n")
    saved(tmp_path, ".hidden.csv", "junk\n")
    if last == "gzip":
        saved(tmp_path, "sub/1.csv.gz", gzip.compress(b"src,dst\n5,6\n"))
    else:
        saved(tmp_path, "sub/1.csv", "src,dst\n5,6\n")
    pattern = tmp_path / "**/*.csv*"
    assert read(pattern, EDGES, readers=3, epoch_size=1) == [(1, 2), (3, 4), (5, 6)]
    assert [file.path.name for file in source_for(pattern).files][:3] == [
        "2.csv",
        "3.csv",
        "10.csv",
    ]


def test_a_name_with_brackets_is_a_file_if_there_is_one(tmp_path):
    saved(tmp_path, "a1.txt", "pattern\n")
    assert read(tmp_path / "a[1].txt") == ["pattern"]
    assert read(saved(tmp_path, "a[1].txt", "literal\n")) == ["literal"]


def test_a_pattern_must_match_files_of_one_format(tmp_path):
    assert "no file matches" in refusal(tmp_path / "*")
    saved(tmp_path, "a.txt", "")
    saved(tmp_path, "a.csv", "")
    assert "several formats: .csv, .txt" in refusal(tmp_path / "*")


@pytest.mark.parametrize("begin", [ps.run, ps.start])
def test_a_job_does_not_read_its_own_output(begin, tmp_path):
    saved(tmp_path, "a.txt", "a\n")
    with pytest.raises(ps.InputError, match="would read the output 'counts'"):
        begin("wordcount", {"lines": tmp_path / "**/*.txt"}, {"counts": tmp_path / "out.txt"})


def test_a_url_is_no_pattern_so_no_refusal_shows_its_password():
    url = "kafka://user:secret@127.0.0.1:1/topic?format=text"
    assert not globs.is_glob(url)
    globs.refuse_reading_outputs({"in": url}, {"out": url})
