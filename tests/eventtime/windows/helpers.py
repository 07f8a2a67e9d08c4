import os
import signal
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter

import pointstamp as ps
from tests.recovery.processes import Process

IS_THOROUGH = bool(os.environ.get("POINTSTAMP_TEST_WINDOWS"))
COLUMNS = {"key": str, "at": int, "value": int}
FORMS = ["rows", "folded columns", "columns"]


def flat(epochs):
    return sorted(map(tuple, chain.from_iterable(epochs.values())), key=repr)


def same(found, expected):
    """Compares as text, so that 1 is not 1.0."""
    assert list(map(repr, flat(found))) == sorted(repr(tuple(row)) for row in expected)


def keyed_as(form, events, column="key"):
    """By the first column. A `map` is what turns columns into rows."""
    return events.map(tuple).key_by(itemgetter(0)) if form == "rows" else events.key_by(column)


def counting(form, kind, **options):
    """A flow from `COLUMNS` whose output has each window's key, start, end and count."""
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at", late="late", **options)
    windows = keyed_as(form, events).window(kind)
    (windows.aggregate(value="count") if form == "columns" else windows.count()).output("windows")
    return flow


@contextmanager
def running(arguments, folder):
    """`pointstamp run`, which is killed with all its workers when the block ends."""
    job = Process(["-m", "pointstamp", "run", *arguments], folder)
    try:
        yield job
    finally:
        job.signal_all(signal.SIGKILL)
        job.wait()
