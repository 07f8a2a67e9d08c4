import errno
import io
import os
import stat
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pointstamp.errors import InputError, JobError
from tests.io.drive import Writing, read, saved, write

NAMES = ["a.txt", "a.csv.gz", "a.parquet"]


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_job_leaves_the_old_file_and_nothing_else(name, tmp_path):
    path = saved(tmp_path, name, "old")
    output = Writing(path)
    output.epoch(0, ["new"])
    output.sink.abort()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("bounded", [True, False])
def test_a_job_that_fails_before_any_output_changes_nothing(name, bounded, tmp_path):
    old = saved(tmp_path, f"old-{name}", "old")
    for path in (old, tmp_path / name):
        Writing(path, ["a"], bounded).sink.abort()
    assert (old.read_text(), list(tmp_path.iterdir())) == ("old", [old])


@pytest.mark.parametrize("bounded", [True, False])
@pytest.mark.parametrize("records", [[], ["new"]])
def test_replacing_keeps_links_and_permissions(bounded, records, tmp_path):
    path = saved(tmp_path, "real", "old and long\n")
    path.chmod(0o640)
    link = tmp_path / "link.txt"
    link.symlink_to("real")
    with Writing(link, bounded=bounded) as output:
        output.epoch(0, records)
    assert path.read_text().split() == records
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert sorted(tmp_path.iterdir()) == [link, path]


def test_complete_epochs_can_be_tailed(tmp_path):
    plain, zipped = tmp_path / "a.txt", tmp_path / "a.txt.gz"
    with Writing(plain) as first, Writing(zipped) as second:
        first.epoch(0, ["a"])
        second.epoch(0, ["a"])
        assert (
            plain.read_bytes() == zlib.decompressobj(31).decompress(zipped.read_bytes()) == b"a\n"
        )


def test_an_interrupted_gzip_file_still_opens(tmp_path):
    output = Writing(tmp_path / "a.txt.gz", bounded=False)
    output.epoch(0, ["a"])
    output.sink.abort()
    assert read(tmp_path / "a.txt.gz") == ["a"]


@pytest.mark.parametrize("name", ["absent/a.txt", "absent/a.parquet", "file/a.txt", "file/"])
def test_a_path_that_cannot_be_written_is_refused_on_opening(name, tmp_path):
    saved(tmp_path, "file", "")
    with pytest.raises(InputError, match=f"cannot write .*{name}"):
        Writing(f"{tmp_path}/{name}")


@pytest.mark.parametrize("name", ["pipe", "pipe.parquet"])
def test_a_pipe_is_written_and_never_replaced(name, tmp_path):
    path = tmp_path / name
    os.mkfifo(path)
    with ThreadPoolExecutor(1) as pool, Writing(path) as output:
        arriving = pool.submit(path.read_bytes)
        output.epoch(0, ["a"])
    if name == "pipe":
        assert arriving.result() == b"a\n"
    else:
        assert pq.read_table(pa.BufferReader(arriving.result())).to_pydict() == {"value": ["a"]}
    assert path.is_fifo()


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_is_reported_and_loses_nothing(name, tmp_path, monkeypatch):
    def full(descriptor, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved(tmp_path, name, "old")
    with monkeypatch.context() as patch, pytest.raises(JobError, match=f"{name}: No space left"):
        patch.setattr(os, "write", full)
        write(path, ["new"])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_closed_standard_output_is_left_to_the_command(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with io.TextIOWrapper(io.FileIO(writing, "w")) as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        with pytest.raises(BrokenPipeError):
            write("-", ["a"])
