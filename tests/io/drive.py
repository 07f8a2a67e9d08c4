"""Drives sources and sinks as the runtime does, with threads for workers."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest

from pointstamp.batches import as_rows, schema_of
from pointstamp.errors import InputError
from pointstamp.io.paths import sink_for, source_for
from pointstamp.io.reading.bad_rows import are_dead_letters
from pointstamp.io.sink import SinkContext
from pointstamp.io.source import Advance, Bookmark, SourceContext

EDGES = {"src": int, "dst": int}


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def without_bookmarks(items):
    return (item for item in items if not isinstance(item, Bookmark))


def yielded(path, columns=None, readers=1, dead_letters=False, **options):
    """What each reader yields."""
    source = source_for(path)
    source = source.setting_aside() if dead_letters else source
    readers = readers if source.parallel else 1
    schema = schema_of(columns) if columns else None
    barrier, offered = threading.Barrier(readers, timeout=20), [None] * readers

    def run(reader):
        def all_gather(value):
            offered[reader] = value
            barrier.wait()
            values = list(offered)
            barrier.wait()
            return values

        context = SourceContext(
            "input", schema, reader=reader, readers=readers, all_gather=all_gather, **options
        )
        try:
            return list(without_bookmarks(pickle.loads(pickle.dumps(source)).read(context)))
        except threading.BrokenBarrierError:
            return None
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(readers) as pool:
        shares = list(pool.map(run, range(readers)))
    assert None not in shares, "the readers did not call all_gather equally often"
    return shares


def read_epochs(path, columns=None, **options):
    epochs = {}
    for share in yielded(path, columns, **options):
        epoch = 0
        for item in share:
            if isinstance(item, Advance):
                assert item.epoch > epoch
                epoch = item.epoch
            else:
                assert len(item)
                is_typed = columns and not are_dead_letters(item)
                assert not is_typed or item.schema.equals(schema_of(columns))
                epochs.setdefault(epoch, []).extend(as_rows(item))
    return epochs


def read(path, columns=None, **options):
    epochs = read_epochs(path, columns, **options)
    return [record for epoch in sorted(epochs) for record in epochs[epoch]]


def refusal(path, columns=None, **options):
    with pytest.raises(InputError) as caught:
        read(path, columns, **options)
    message = str(caught.value)
    assert str(path) in message
    assert len(message) < 300 + len(str(path))
    return message


class Writing:
    """An open sink."""

    def __init__(self, path, columns=None, bounded=True):
        self.sink = sink_for(path)
        self.sink.open(SinkContext("output", columns and tuple(columns), bounded))
        self._encode = pickle.loads(cloudpickle.dumps(self.sink.encoder()))

    def epoch(self, epoch, *batches):
        for batch in batches:
            self.sink.write(epoch, pickle.loads(pickle.dumps(self._encode(batch))))
        self.sink.complete(epoch)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        if error is None:
            self.sink.close()
        else:
            self.sink.abort()


def write(path, *batches, columns=None):
    with Writing(path, columns) as output:
        if batches:
            output.epoch(0, *batches)
    return path
