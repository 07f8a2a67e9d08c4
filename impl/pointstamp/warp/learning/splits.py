"""Dividing rows into training, validation and test sets, by a hash of a key."""

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.processors.keys import hashes

SPLITS = ("train", "validation", "test")
DEFAULT_SHARES = (0.8, 0.1)


def splits_of(keys: pa.Array, train: float, validation: float) -> pa.Array:
    """A key's set depends on nothing but the key, so no trip or user is ever in two."""
    if not (train >= 0 and validation >= 0 and train + validation <= 1):
        raise InputError("the shares of training and validation must be from 0 to 1 together")
    bits = hashes([keys])
    # The finaliser of SplitMix64, so that keys which count upwards are scattered.
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    fractions = (bits >> np.uint64(11)) / 2**53
    return pa.array(SPLITS).take(np.searchsorted([train, train + validation], fractions, "right"))
