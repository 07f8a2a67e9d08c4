"""Outputs on S3 in mid-run: their transactions, pieces and marks, in a stand-in for a bucket."""

import json
from base64 import b64decode, b64encode
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from pointstamp.io.paths import sink_for
from pointstamp.io.s3 import committed_sink, destination
from pointstamp.io.s3.bucket import Entry
from pointstamp.io.sink import SinkContext
from pointstamp.recovery import pickling

URLS = {"object": "s3://bucket/out.csv", "parts": "s3://bucket/parts.parquet/"}


class Bucket:
    def __init__(self, objects):
        self.objects = objects

    def url(self, key):
        return f"s3://bucket/{key}"

    def get(self, key):
        return b64decode(self.objects[key]["data"]) if key in self.objects else None

    def find(self, key):
        found = self.objects.get(key)
        return found and Entry(key, len(self.get(key)), "", found["writer"])

    def entries(self, prefix):
        return [self.find(key) for key in sorted(self.objects) if key.startswith(prefix)]

    def delete(self, key):
        self.objects.pop(key, None)

    def put_if_absent(self, key, content, writer):
        data = b64encode(content.read(0, content.size)).decode()
        return self.objects.setdefault(key, {"data": data, "writer": writer})["writer"] == writer


@contextmanager
def _in_place_of_s3(bucket):
    with (
        patch.object(destination, "Bucket", lambda name: bucket),
        patch.object(committed_sink, "put_if_absent", Bucket.put_if_absent),
        patch.object(committed_sink, "require_conditional_writes"),
    ):
        yield bucket


def _opened(url, saved=None):
    sink = sink_for(url, "exactly once")
    sink.open(SinkContext("out", ("n",), job="1a", exactly_once=True, saved=saved))
    return sink


def _write(sink, epoch, number):
    sink.write(epoch, sink.encoder()([(number,)]))


def interrupt():
    with _in_place_of_s3(Bucket({})) as bucket:
        for name, url in URLS.items():
            sink = _opened(url)
            _write(sink, 0, 1)
            sink.complete(0)
            _write(sink, 1, 2)
            sink.commit(sink.prepare(False))
            _write(sink, 1, 3)
            Path(f"{name}.pickle").write_bytes(pickling.dumps(sink.prepare(False)))
    Path("objects.json").write_text(json.dumps(bucket.objects, indent=1))


def resume():
    """Returns what the bucket holds at the end."""
    with _in_place_of_s3(Bucket(json.loads(Path("objects.json").read_text()))) as bucket:
        for name, url in URLS.items():
            saved = pickling.loads(Path(f"{name}.pickle").read_bytes(), "it")
            sink = _opened(url, saved)
            sink.commit(saved)
            _write(sink, 1, 4)
            sink.complete(1)
            sink.commit(sink.prepare(True))
    return {key: bucket.get(key) for key in bucket.objects}
