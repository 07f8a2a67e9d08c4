"""The first seeds of each reader's cases. `python -m tests.fuzz` runs more."""

import gzip
import random

import pytest

import pointstamp as ps
from pointstamp.streams import folder
from pointstamp.streams.parcels import parcel_of
from pointstamp_checker.traces import reading, validate
from tests.fuzz import judging
from tests.fuzz.readers import READERS

_SLOW = {"schedule_replay": 8, "trace_file": 8, "trace_lines": 8}


def outcomes(name, seeds, scratch):
    for seed in range(seeds):
        with judging.bounded():
            yield READERS[name](random.Random(seed), scratch)


@pytest.mark.parametrize("name", READERS)
def test_a_reader_is_right_or_says_what_is_wrong(name, tmp_path):
    assert set(outcomes(name, _SLOW.get(name, 30), tmp_path)) - {"read", "valid"}


def test_the_cases_notice_receipts_that_are_believed_without_their_checksum(tmp_path, monkeypatch):
    def gullible(content, kind):
        return folder.as_type(folder.parse(content.partition(b"\n")[0]), kind)

    monkeypatch.setattr(folder, "_unsealed", gullible)
    with pytest.raises(AssertionError):
        list(outcomes("stream_folder", 2000, tmp_path))


def test_a_hang_is_noticed(monkeypatch):
    monkeypatch.setattr(judging, "MOST_CPU_SECONDS", 0.01)
    with pytest.raises(judging.Hang), judging.bounded():
        while True:
            pass


def test_an_endless_line_of_a_trace_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LONGEST_LINE", 1000)
    (tmp_path / "trace.gz").write_bytes(gzip.compress(b" " * 2000))
    assert "line 1: it has more than 1,000 bytes" in str(validate(tmp_path / "trace.gz"))


@pytest.mark.parametrize("stamp", ["noon", 1.5])
def test_a_watermark_that_no_consumer_could_read_is_not_sent(stamp):
    with pytest.raises(ps.JobError, match="a watermark must be an integer or a datetime"):
        parcel_of([ps.Watermark(stamp)])
