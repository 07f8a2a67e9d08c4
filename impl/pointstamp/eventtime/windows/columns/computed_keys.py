"""Keys that a function has given to rows, carried in hidden columns so that the rows stay Arrow."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.eventtime.forms import HIDDEN, as_list, visible
from pointstamp.keys import key_hashes
from pointstamp.operators.steps import apply_to_each
from pointstamp.runtime.shipping import pickle_records

KEY_HASH = HIDDEN + "hash of key"
"""An integer is its own hash, so a row that is routed by this goes where its key's state is."""
_KEY = HIDDEN + "computed key"


def with_keys(function: Callable[[Any], Any], batch: pa.RecordBatch) -> pa.RecordBatch:
    rows = zip(*map(as_list, visible(batch).columns), strict=True)
    keys = apply_to_each(function, list(rows))
    hashes = pa.array(key_hashes(keys).view(np.int64))
    return batch.append_column(KEY_HASH, hashes).append_column(_KEY, _as_column(keys))


def computed_keys(batch: pa.RecordBatch) -> list[Any]:
    column = batch.column(_KEY)
    keys = as_list(column)
    return list(map(pickle.loads, keys)) if column.type == pa.large_binary() else keys


def _as_column(keys: list[Any]) -> pa.Array:
    """Arrow would not give other keys back as they were, so those are pickled."""
    kinds = set(map(type, keys))
    with suppress(OverflowError, UnicodeEncodeError):
        if kinds == {int}:
            return pa.array(keys, pa.int64())
        if kinds == {str}:
            return pa.array(keys, pa.string())
    return pa.array(list(map(pickle_records, keys)), pa.large_binary())
