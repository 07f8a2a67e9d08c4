"""A stream as version 1 stored it. Every later release must read it, so never make it again."""

import datetime
import shutil
from pathlib import Path

import pointstamp as ps
from tests.streams.helpers import Consumer, peers

KEPT = Path(__file__).parent / "version_1"
NOON = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)


def test_a_kept_stream_is_read_and_added_to(tmp_path):
    stream = Path(shutil.copytree(KEPT, tmp_path / "s"))
    stream.chmod(0o700)
    assert peers(stream, "producers") == {"p": ("ended", 2)}
    with ps.Injector(f"stream://{stream}?name=p") as injector, Consumer(stream, "c") as consumer:
        assert injector.records == 3
        injector.send("new")
        record, columns, new = consumer.take(3)
    assert (record, columns, new) == (ps.Record("key", 2.5, NOON), (7,), "new")
    assert consumer.watermarks == [NOON]
