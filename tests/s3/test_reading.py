import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.errors import CheckpointError, InputError, JobError
from pointstamp.io.paths import source_for
from pointstamp.io.s3 import ranges
from pointstamp.io.source import Position, SourceContext
from tests.io.drive import EDGES, read, read_epochs
from tests.s3 import proxy as faults

ROWS = [(number, number * 7919 % 10_007) for number in range(40_000)]


def delimited(separator, quote=""):
    lines = (f"{quote}{src}{quote}{separator}{dst}\n" for src, dst in [("src", "dst"), *ROWS])
    return "".join(lines)


def parquet():
    written = io.BytesIO()
    table = pa.table(dict(zip(EDGES, zip(*ROWS, strict=True), strict=True)))
    pq.write_table(table, written, row_group_size=9_000)
    return written.getvalue()


FILES = {
    "a.csv": lambda: delimited(",").encode(),
    "a b+é%20.tsv": lambda: delimited("\t").encode(),
    "quoted.csv": lambda: delimited(";", '"').encode(),
    "utf16.csv": lambda: delimited(",").encode("utf-16"),
    "a.csv.gz": lambda: gzip.compress(delimited(",").encode(), 1),
    "a.jsonl": lambda: "\n".join(json.dumps({"src": s, "dst": d}) for s, d in ROWS).encode(),
    "a.parquet": parquet,
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_read_by_several_readers_through_faults(place, proxy, name):
    url = place.put(name, FILES[name]())
    proxy.inject(faults.refuse(503, "SlowDown"), "GET", times=1)
    proxy.inject(faults.cut_short, "GET", times=2)
    epochs = read_epochs(url, EDGES, readers=3, epoch_size=15_000)
    expected = {epoch: ROWS[epoch * 15_000 :][:15_000] for epoch in range(3)}
    assert {epoch: sorted(rows) for epoch, rows in epochs.items()} == expected
    assert proxy.faults_made == 3


def test_readers_share_the_download(place, proxy):
    lines = [f"{number:099d}" for number in range(30_000)]
    url = place.put("a.txt", "\n".join(lines).encode())
    assert sorted(read(url, readers=4)) == lines
    spans = [each.headers["range"].removeprefix("bytes=").split("-") for each in proxy.seen("GET")]
    assert sum(int(last) - int(first) for first, last in spans) < 1.2 * 100 * len(lines)


def test_any_reads_and_seeks_give_what_a_file_would(place, monkeypatch):
    monkeypatch.setattr(ranges, "_SMALLEST_GET", 100)
    monkeypatch.setattr(ranges, "_LARGEST_GUESS", 400)
    chance = random.Random(1)
    data = chance.randbytes(6_000)
    (file,) = source_for(place.put("a.txt.gz", data)).files
    for expected in [], [range(start - 1, start + 700) for start in range(0, 6_000, 1_500)]:
        with file.opened(expected) as raw:
            assert b"".join(iter(lambda: raw.read(170), b"")) == data
            for _ in range(25):
                start, length = chance.randrange(6_100), chance.randrange(900)
                raw.seek(start)
                assert raw.read(length) == data[start : start + length]


def test_globs_and_prefixes(place, proxy):
    names = ["in/2.txt", "in/10.txt", "in/.3.txt", "in/_SUCCESS", "in/deep/4.txt", "odd/a[1].txt"]
    for name in [*names, "odd/a1.txt"]:
        place.put(name, name.encode())
    place.put("in/5.txt", b"")
    proxy.inject(faults.short_pages(2), "list-type")
    for pattern in "in/*.txt", "in/", "in", "i?/[12]*":
        assert read(place.url(pattern)) == ["in/2.txt", "in/10.txt"]
    assert read(place.url("in/**/*.txt")) == ["in/2.txt", "in/10.txt", "in/deep/4.txt"]
    assert read(place.url("odd/a[1].txt")) == ["odd/a[1].txt"]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("*.tsv", {}, "no object matches"),
        ("absent/", {}, "no object directly under"),
        ("*.*", {}, "several formats"),
        ("blob", {}, "cannot tell the format"),
        ("a.csv", {"follow": True}, "only a local file can be followed"),
        ("a.csv", {}, r"a\.csv, line 3: "),
        ("a.parquet", {}, "damaged, or not Parquet"),
        ("blob", {"format": "csv.gz"}, "gzip data is damaged"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(place, name, options, cause):
    for each in "a.csv", "a.parquet", "blob":
        place.put(each, b"src,dst\n1,2\nx,3\n")
    with pytest.raises(InputError, match=cause):
        read(ps.File(place.url(name), **options), EDGES)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_an_object_that_is_replaced_is_not_read(place, name):
    source = source_for(place.put(name, FILES[name]()))
    place.put(name, FILES[name]()[::-1])
    with pytest.raises(InputError, match="was replaced or deleted while it was read"):
        list(source.read(SourceContext("in")))


def test_an_outage_is_not_taken_for_damage(place, proxy, monkeypatch):
    monkeypatch.setenv("POINTSTAMP_S3_PATIENCE", "0")
    source = source_for(place.put("a.parquet", parquet()))
    proxy.inject(faults.hang_up)
    with pytest.raises(JobError, match="Gave up after 0 s"):
        list(source.read(SourceContext("in")))


def test_a_checkpoint_knows_its_objects_without_a_second_download(place, proxy):
    for number in 1, 2, 3:
        place.put(f"{number}.txt", b"line\n")
    source, proxy.requests = source_for(place.url("*.txt")), []
    evidence = source._evidence([Position({"extent": (1, 5)})], False, None)
    source._verify(evidence := json.loads(json.dumps(evidence)))
    assert proxy.requests == []
    place.put("3.txt", b"not yet read\n")
    source_for(place.url("*.txt"))._verify(evidence)
    place.put("2.txt", b"lime\n")
    with pytest.raises(CheckpointError, match=r"2\.txt has been replaced"):
        source_for(place.url("*.txt"))._verify(evidence)
