import json
import time

from click.testing import CliRunner

import pointstamp as ps
from pointstamp.batches import as_rows
from pointstamp.cli.main import main
from pointstamp.runtime.codec import decode_batch
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.subscription import Subscription


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)
    return found


def command(*arguments):
    return CliRunner().invoke(main, ["streams", *map(str, arguments)])


def peers(stream, role):
    (listing,) = json.loads(command("list", stream, "--json").output)["streams"]
    return {each["name"]: (each["state"], each["backlog"]) for each in listing[role]}


class Arrivals(ps.Sink):
    def __init__(self):
        self.records = []

    def write(self, epoch, records):
        self.records += records


class Consumer:
    """A real subscription with no job behind it. It commits when it is told to."""

    def __init__(self, stream, name, saved=None, drops_duplicates=True):
        peer = StreamFolder(stream, create=True).peer("consumer", name)
        self.subscription = Subscription(peer, drops_duplicates, saved or {})
        self.records, self.watermarks, self.ended = [], [], []

    def poll(self):
        news = self.subscription.poll(0.01)
        for _, production in news.productions:
            if production.parcel.records:
                self.records += as_rows(decode_batch(production.parcel.body, ""))
            if production.parcel.watermark is not None:
                self.watermarks.append(production.parcel.watermark)
        self.ended += news.ended
        return self

    def take(self, count):
        until(lambda: len(self.poll().records) >= count)
        return self.records

    def commit(self):
        applied = self.subscription.applied()
        self.subscription.confirm(applied)
        return applied

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.subscription.close()
