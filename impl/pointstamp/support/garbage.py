"""Spending less time in the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 50_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that makes many objects and few cycles of garbage, as imports and checks do."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
