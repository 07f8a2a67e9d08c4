import gzip
import os

import pytest

from pointstamp.errors import InputError
from pointstamp.io.paths import sink_for, source_for
from tests.io.drive import EDGES, Writing, read, saved


@pytest.mark.parametrize("choose", [source_for, sink_for])
def test_a_url_is_refused_without_showing_its_password(choose):
    with pytest.raises(InputError, match="gopher://") as caught:
        choose("gopher://user:hunter2@host/a.csv")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("url", ["sqlite:///hunter2.db", "postgresql://user:hunter2@host/db"])
def test_a_table_is_not_an_input(url):
    with pytest.raises(InputError, match="can be an output, but not an input") as caught:
        source_for(f"{url}?table=t")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:///a.db", "names no table"),
        ("sqlite:///a.db?table=", "names no table"),
        ("sqlite:///a.db?table=a&table=b", "more than once"),
        ("sqlite:///a.db?table=a&password=hunter2", "no other option"),
        ("sqlite:///a.db?table=%ff", "not UTF-8"),
        ("sqlite:///a%00.db?table=a", "NUL"),
        ("sqlite:///a.db?table=Pointstamp_Commits", "pointstamp's own"),
        ("sqlite://a.db?table=a", "sqlite:///relative.db"),
        ("sqlite://user:hunter2@host/a.db?table=a", "sqlite:///relative.db"),
        ("sqlite:///:memory:?table=a", "names a file"),
        ("mysql://user:hunter2@host/db?table=a", "mysql:// URLs are not supported"),
    ],
)
def test_a_bad_url_of_a_table_is_refused_with_the_cause(url, cause):
    with pytest.raises(InputError, match=cause) as caught:
        sink_for(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("choose", [source_for, sink_for])
@pytest.mark.parametrize("name", ["a.xlsx", "a", "a.gz", "a.parquet.gz"])
def test_an_unknown_ending_is_refused_with_the_known_ones(choose, name, tmp_path):
    with pytest.raises(InputError, match=r"cannot tell the format.*\.jsonl"):
        choose(saved(tmp_path, name, "1\n"))


def test_a_missing_file_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        source_for(tmp_path / "absent.csv")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write anything")
def test_permissions_are_checked_at_once(tmp_path):
    path = saved(tmp_path, "a.txt", "old\n")
    path.chmod(0)
    with pytest.raises(InputError, match="Permission denied"):
        source_for(path)
    with pytest.raises(InputError, match="Permission denied"):
        Writing(path)


def test_a_folder_is_not_taken_for_a_file(tmp_path):
    saved(tmp_path, "a.csv", "a\n")
    with pytest.raises(InputError, match="holds no parts"):
        source_for(tmp_path)
    with pytest.raises(InputError, match="end the path with /"):
        sink_for(tmp_path)


def test_endings_may_be_in_upper_case(tmp_path):
    assert read(saved(tmp_path, "A.CSV.GZ", gzip.compress(b"src,dst\n1,2\n")), EDGES) == [(1, 2)]


@pytest.mark.parametrize("ending", ["txt", "csv", "tsv", "jsonl", "parquet", "csv.gz"])
@pytest.mark.parametrize("columns", [None, EDGES])
def test_an_empty_file_has_no_records(ending, columns, tmp_path):
    assert read(saved(tmp_path, f"a.{ending}", b""), columns, readers=2, epoch_size=3) == []


@pytest.mark.parametrize(
    ("name", "content", "parallel"),
    [
        ("a.txt", b'"a"\n', True),
        ("a.jsonl", b'"a"\n', True),
        ("a.csv", b"a\n1\n", True),
        ("a.csv", b"a\n" * 200_000 + b'"1"\n', False),
        ("a.txt.gz", gzip.compress(b"a\n"), False),
    ],
    ids=["text", "json", "csv", "quoted csv", "gzip"],
)
def test_only_files_with_known_record_ends_are_parallel(name, content, parallel, tmp_path):
    source = source_for(saved(tmp_path, name, content))
    assert (source.parallel, source.bounded) == (parallel, True)
