from itertools import chain

import pointstamp as ps

COLUMNS = {"key": str, "at": int, "value": int}
FORMS = ["rows", "columns"]


def flat(epochs):
    return sorted(map(tuple, chain.from_iterable(epochs.values())), key=repr)


def same(found, expected):
    """Compares as text, so that 1 is not 1.0."""
    assert list(map(repr, flat(found))) == sorted(repr(tuple(row)) for row in expected)


def counting(form, kind, **options):
    """A flow from `COLUMNS` whose output has each window's key, start, end and count."""
    flow = ps.Dataflow()
    windows = flow.events("events", COLUMNS, time="at", **options).key_by("key").window(kind)
    (windows.count() if form == "rows" else windows.aggregate(value="count")).output("windows")
    return flow
