"""Which shard a row goes to, and which shards make a sample.

A sample must be fair, which asks for rows dealt at random. A selective query should touch few
shards, which asks for rows in order. So rows are dealt at random to a few strata, sized like coins
that can pay any percentage, and each stratum is cut into shards in the order of the first index.

With a shard key, its hash picks one of many equal strata, and each is one shard.
"""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pointstamp import InputError, row_hashes
from pointstamp.warp.fdb.comparisons import comparable, wanted_values
from pointstamp.warp.fdb.conditions import AllOf, AnyOf, Condition, OneOf
from pointstamp.warp.fdb.manifest import Manifest
from pointstamp.warp.geo.mercator import Floats, Integers

PERCENTAGES = [40, 20, 20, 10, 5, 2, 2, 1]
_FEWEST_KEYED_SHARDS = 10
_QUANTILES_PER_SHARD = 16


def new_strata(shard_key: str | None, rows: int, shard_rows: int) -> list[int]:
    if shard_key is None:
        return PERCENTAGES
    return [1] * max(_FEWEST_KEYED_SHARDS, math.ceil(rows / shard_rows))


def sampled_strata(strata: Sequence[int], sample: float) -> set[int]:
    """Those whose weights come nearest to the share. There is always one."""
    if not 0 < sample <= 1:
        raise InputError(f"a sample is a share above 0 and at most 1, not {sample}")
    left = max(round(sample * sum(strata)), 1)
    chosen = set()
    for stratum, weight in enumerate(strata):
        if weight <= left:
            chosen.add(stratum)
            left -= weight
    return chosen


def strata_for(condition: Condition, manifest: Manifest) -> set[int]:
    """Those that the condition's shard keys can be in."""
    everything = set(range(len(manifest.strata)))
    match condition:
        case OneOf(field) if field == manifest.shard_key:
            keys = wanted_values(condition, manifest.schema.field(field).type)
            return set(_hashed(keys, len(everything)).tolist())
        case AllOf(parts):
            return everything.intersection(*(strata_for(part, manifest) for part in parts))
        case AnyOf(parts):
            return {stratum for part in parts for stratum in strata_for(part, manifest)}
    return everything


def hashes(keys: pa.Array) -> Integers:
    return np.asarray(row_hashes(pa.record_batch([keys], ["key"]), ["key"])).astype(np.int64)


class Dealer:
    """Deals the rows of one write to buckets, of which each is within one stratum."""

    def __init__(self, manifest: Manifest, rows: int, shard_rows: int, some_keys: Floats) -> None:
        self._shard_key = manifest.shard_key
        self._weights = np.array(manifest.strata)
        shares = self._weights / self._weights.sum()
        self._counts = np.maximum(np.ceil(shares * rows / shard_rows), 1).astype(np.int64)
        if self._shard_key is not None:
            self._counts[:] = 1
        self._firsts = np.cumsum(self._counts) - self._counts
        self.strata: list[int] = np.repeat(np.arange(len(shares)), self._counts).tolist()
        """That of each bucket."""
        step = max(len(some_keys) // (_QUANTILES_PER_SHARD * int(self._counts.max())), 1)
        self._quantiles = np.sort(some_keys)[::step]
        self._random = np.random.default_rng([rows, len(manifest.segments)])

    def buckets(self, batch: pa.RecordBatch, cluster_keys: Floats) -> Integers:
        if self._shard_key is not None:
            return _hashed(comparable(batch.column(self._shard_key)), len(self.strata))
        lots = np.repeat(np.arange(len(self._weights)), self._weights)
        draws = np.resize(self._random.permutation(lots), batch.num_rows)
        strata = self._random.permutation(draws)
        if self._counts.max() == 1:
            return strata
        cuts = self._ranks(cluster_keys) * self._counts[strata]
        buckets: Integers = self._firsts[strata] + cuts.astype(np.int64)
        return buckets

    def _ranks(self, keys: Floats) -> Floats:
        """From 0 to below 1. A key so common that it spans quantiles is spread over them."""
        distinct, firsts, counts = np.unique(self._quantiles, return_index=True, return_counts=True)
        at = np.maximum(np.searchsorted(distinct, keys, "right") - 1, 0)
        ranks = firsts[at] + (counts[at] * self._random.random(len(keys))).astype(np.int64)
        result: Floats = ranks / len(self._quantiles)
        return result


def _hashed(keys: pa.Array, count: int) -> Integers:
    return hashes(keys) % count
