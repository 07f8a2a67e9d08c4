import csv
import gzip
import io
import json
import pickle

import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.errors import CheckpointError, InputError, JobError
from pointstamp.io.paths import sink_for
from pointstamp.io.sink import SinkContext
from tests.io.drive import Writing
from tests.s3 import proxy as faults

ENDINGS = ["csv", "jsonl.gz", "parquet"]


def rows(*numbers):
    return [{"n": number} for number in numbers]


def numbers_in(name, data):
    if name.endswith(".parquet"):
        return pq.read_table(io.BytesIO(data))["n"].to_pylist()
    lines = (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()
    parsed = csv.DictReader(lines) if name.endswith(".csv") else map(json.loads, lines)
    return [int(row["n"]) for row in parsed]


def contents(place):
    return {name: numbers_in(name, place.get(name)) for name in place.names()}


def shown(place):
    return [name for name in place.names() if not name.startswith(".")]


# Without checkpoints


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_object_replaces_the_old_one_at_the_end(place, proxy, ending):
    url = place.put(f"out.{ending}", b"old")
    proxy.inject(faults.lose_the_answer, "PUT", times=1)
    with Writing(url) as output:
        output.epoch(0, rows(1), rows(2))
        output.epoch(3, rows(3))
        assert place.get(f"out.{ending}") == b"old"
    assert contents(place) == {f"out.{ending}": [1, 2, 3]}
    assert place.unfinished_uploads() == []


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_part_appears_when_its_epoch_is_complete(place, ending):
    with Writing(ps.File(place.url(), format=ending)) as output:
        output.epoch(0, rows(1), rows(2))
        assert place.names() == [f"part-00000000.{ending}"]
        output.epoch(3, rows(3))
    assert contents(place) == {f"part-00000000.{ending}": [1, 2], f"part-00000003.{ending}": [3]}


def test_old_parts_stay_until_a_bounded_job_has_succeeded(place):
    place.put("part-00000007.csv", b"n\n7\n")
    place.put("other.csv", b"n\n8\n")
    with pytest.raises(KeyError), Writing(place.url()) as output:
        output.epoch(0, rows(1))
        raise KeyError
    assert place.names() == ["other.csv", "part-00000007.csv"]
    with Writing(place.url()) as output:
        output.epoch(0, rows(1))
        output.epoch(1, rows(2))
    expected = {"other.csv": [8], "part-00000000.jsonl": [1], "part-00000001.jsonl": [2]}
    assert contents(place) == expected


def test_an_empty_output_has_its_header(place):
    with Writing(place.url("out.csv"), columns=["n"]):
        pass
    assert place.get("out.csv") == b"n\n"


# With checkpoints


class Run:
    """A sink, as one run of a job drives it."""

    def __init__(self, url, saved=None, job="1a"):
        self.sink = sink_for(url, "exactly once")
        saved = pickle.loads(pickle.dumps(saved))
        self.sink.open(SinkContext("out", job=job, exactly_once=True, saved=saved))
        if saved:
            self.sink.commit(saved)

    def prepare(self, epoch, numbers, completes=False, is_last=False):
        self.sink.write(epoch, self.sink.encoder()(rows(*numbers)))
        if completes:
            self.sink.complete(epoch)
        return self.sink.prepare(is_last)

    def publish(self, *step, **options):
        self.sink.commit(transaction := self.prepare(*step, **options))
        return transaction


STEPS = [(0, [1]), (0, [2]), (0, [3], True), (2, [4]), (2, [5], True, True)]


def target(place, ending, has_parts):
    """Its URL, and what `STEPS` leave there."""
    if has_parts:
        parts = {f"part-00000000.{ending}": [1, 2, 3], f"part-00000002.{ending}": [4, 5]}
        return ps.File(place.url(), format=ending), parts
    return place.url(f"out.{ending}"), {f"out.{ending}": [1, 2, 3, 4, 5]}


@pytest.mark.parametrize("has_parts", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_each_transaction_may_be_repeated_by_any_run_at_any_time(place, ending, has_parts):
    url, expected = target(place, ending, has_parts)
    run, history = Run(url), []
    for step in STEPS:
        assert set(shown(place)) < set(expected)
        history.append((run, run.prepare(*step)))
        run = Run(url, saved=history[-1][1])
    for zombie, transaction in history:
        zombie.sink.commit(transaction)
        assert contents(place) == expected


@pytest.mark.parametrize("has_parts", [False, True])
def test_a_run_may_die_at_any_request_of_the_last_commit(place, proxy, monkeypatch, has_parts):
    monkeypatch.setenv("POINTSTAMP_S3_PATIENCE", "0")
    for allowed in range(20):
        place.prefix = f"{place.prefix[:12]}-{allowed}/"
        url, expected = target(place, "csv", has_parts)
        run = Run(url)
        for step in STEPS[:-1]:
            run.publish(*step)
        last = run.prepare(*STEPS[-1])
        proxy.inject(lambda request, forward: forward(request), times=allowed)
        proxy.inject(faults.hang_up)
        try:
            run.sink.commit(last)
        except JobError:
            proxy.heal()
            Run(url, saved=last)
            assert contents(place) == expected
        else:
            assert allowed > 3
            return
    pytest.fail("the commit never ended")


def test_a_zombie_whose_pieces_are_taken_away_does_no_harm(place, proxy):
    url, expected = target(place, "csv", has_parts=False)
    zombie = Run(url)
    for step in STEPS[:-1]:
        zombie.publish(*step)
    last = zombie.prepare(*STEPS[-1])

    def overtake(request, forward):
        Run(url, saved=last)
        return forward(request)

    proxy.inject(overtake, "GET", "partial-0000000000000000", times=1)
    zombie.sink.commit(last)
    assert (contents(place), proxy.faults_made) == (expected, 1)


@pytest.mark.parametrize("name", ["out.csv", "part-00000004.csv"])
def test_a_new_job_replaces_nothing(place, name):
    url = place.put(name, b"theirs")
    with pytest.raises(InputError, match="is there already"):
        Run(place.url() if name.startswith("part") else url)


def test_an_object_that_another_writes_meanwhile_is_kept_and_so_are_the_pieces(place):
    run = Run(url := place.url("out.csv"))
    place.put("out.csv", b"theirs")
    run.publish(0, [1])
    last = run.prepare(0, [2], is_last=True)
    with pytest.raises(JobError, match="something else has written"):
        run.sink.commit(last)
    with pytest.raises(CheckpointError, match="not the object that it wrote"):
        Run(url, saved=last)
    assert place.get("out.csv") == b"theirs"
    place.delete("out.csv")
    Run(url, saved=last)
    assert contents(place) == {"out.csv": [1, 2]}


def test_a_place_that_does_not_fit_the_checkpoint_is_refused(place):
    run = Run(url := place.url("out.csv"))
    first, _, third = (run.publish(0, [number]) for number in (1, 2, 3))
    with pytest.raises(CheckpointError, match="more than the checkpoint accounts for"):
        Run(url, saved=first)
    with pytest.raises(CheckpointError, match="0 bytes are left of the 6"):
        Run(place.url("other.csv"), saved=third)
    place.delete(place.names()[1])
    with pytest.raises(CheckpointError, match="4 bytes are left of the 6"):
        Run(url, saved=third)


def test_a_reader_may_take_parts_away(place):
    run = Run(place.url())
    published = run.sink._remainder(run.publish(0, [1], completes=True))
    place.delete("part-00000000.jsonl")
    with pytest.raises(CheckpointError, match="another folder"):
        Run(place.url("elsewhere/"), saved=published)
    Run(place.url(), saved=published).publish(1, [2], completes=True)
    assert contents(place) == {"part-00000001.jsonl": [2]}
