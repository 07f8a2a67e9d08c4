"""The aggregates of a window: the parts that a cell has for each, and the result that they give.

They are not those of `group_by`: windows overlap and are revised, so even float sums are exact.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.errors import JobError
from pointstamp.eventtime.windows.columns import sums
from pointstamp.eventtime.windows.columns.ranges import Ranges
from pointstamp.support.arrays import Integers, Mask, canonical_keys, flags

Parts: TypeAlias = dict[str, Any]
"""Columns by name. Those that are added up are NumPy's, and are left out where all are 0."""

Results: TypeAlias = list[tuple[Mask | None, pa.Array]]
"""Columns of different types, each with the rows for which it holds, or None for all."""

EXTREME = "extreme"
"""Begins the name of a part that stays an Arrow array."""
_FLOAT_EXTREME = EXTREME + " float"
_LIMB, _SCALE = "limb ", "scale "


@dataclass(frozen=True)
class Measure(ABC):
    name: str
    column: str
    function: str
    is_open: bool
    """Whether the column may have integers in one batch and floats in the next. What is whole
    then counts as an integer, so that no result depends on where batches are cut."""

    @abstractmethod
    def parts(self, values: pa.Array) -> Parts:
        """For cells of one row each."""

    @abstractmethod
    def merged(self, parts: Parts, ranges: Ranges) -> Parts: ...

    @abstractmethod
    def results(self, parts: Parts, rows: Integers) -> Results:
        """`rows` says how many each cell stands for."""


class Count(Measure):
    def parts(self, values: pa.Array) -> Parts:
        return _counts(nulls=flags(values.is_null())) if values.null_count else {}

    def merged(self, parts: Parts, ranges: Ranges) -> Parts:
        return {name: ranges.sums(part) for name, part in parts.items()}

    def results(self, parts: Parts, rows: Integers) -> Results:
        return [(None, pa.array(rows - parts.get("nulls", 0)))]


class Extreme(Measure):
    """``min`` or ``max``. As in Arrow, NaN counts only where there is nothing else."""

    def parts(self, values: pa.Array) -> Parts:
        if pa.types.is_nested(values.type):
            raise JobError(f"cannot take the {self.function} of {self.column!r}, a {values.type}")
        if not (self.is_open and pa.types.is_floating(values.type)):
            return {EXTREME: canonical_keys(values)}
        # The two are kept apart, since floats cannot hold all the integers of other batches.
        is_whole = _is_whole(values.to_numpy(zero_copy_only=False))
        integers = pc.if_else(is_whole, values, None).cast(pa.int64())
        return {EXTREME: integers, _FLOAT_EXTREME: pc.if_else(is_whole, None, values)}

    def merged(self, parts: Parts, ranges: Ranges) -> Parts:
        return {name: self._best(values, ranges) for name, values in parts.items()}

    def results(self, parts: Parts, rows: Integers) -> Results:
        if _FLOAT_EXTREME not in parts:
            return [(None, parts[EXTREME])]
        integers, floats = parts[EXTREME], parts[_FLOAT_EXTREME]
        beats = pc.less if self.function == "min" else pc.greater_equal
        is_better = beats(floats, integers.cast(pa.float64(), safe=False)).fill_null(True)
        is_float = flags(pc.and_(is_better, floats.is_valid()))
        return [(~is_float, integers), (is_float, floats)]

    def _best(self, values: pa.Array, ranges: Ranges) -> pa.Array:
        if pa.types.is_int64(values.type) and not values.null_count:
            flip = 0 if self.function == "min" else -1  # Flipping all bits reverses the order.
            return pa.array(ranges.minima(values.to_numpy() ^ flip) ^ flip)
        direction = "ascending" if self.function == "min" else "descending"
        best_first = pc.array_sort_indices(values, order=direction).to_numpy()
        ranks = np.empty(len(values), np.int64)
        ranks[best_first] = np.arange(len(values))
        return values.take(best_first[ranges.minima(ranks)])


class Sum(Count):
    """``sum`` or ``mean``."""

    def parts(self, values: pa.Array) -> Parts:
        parts, kind = super().parts(values), values.type
        if pa.types.is_floating(kind):
            numbers = values.cast(pa.float64()).fill_null(0).to_numpy()
            limbs = sums.limbs_of_floats(np.where(np.isfinite(numbers), numbers, 0))
            floats = ~_is_whole(numbers) if self.is_open else np.ones(len(values), np.bool_)
            # NaN counts as both infinities.
            parts |= _counts(floats=floats, above=~(numbers < np.inf), below=~(numbers > -np.inf))
        elif pa.types.is_decimal(kind):
            # Another batch may have integers, or another scale, so each has limbs of its own.
            limbs = sums.limbs_of_integers(values.fill_null(0))
            parts[f"{_SCALE}{kind.scale}"] = np.ones(len(values), np.int64)
            return parts | _named(limbs, _limbs_at(kind.scale))
        elif pa.types.is_integer(kind):
            limbs = sums.limbs_of_integers(values.fill_null(0) if values.null_count else values)
        elif pa.types.is_boolean(kind) or pa.types.is_null(kind):
            return self.parts(values.cast(pa.int64()))
        else:
            what = "text" if pa.types.is_string(kind) else f"of type {kind}"
            raise JobError(f"cannot take the {self.function} of {self.column!r}, which is {what}")
        return parts | _named(limbs)

    def merged(self, parts: Parts, ranges: Ranges) -> Parts:
        merged = super().merged({n: part for n, part in parts.items() if _LIMB not in n}, ranges)
        for prefix in (_LIMB, *map(_limbs_at, _numbered(parts, _SCALE))):
            merged |= _named(sums.added(_numbered(parts, prefix), ranges), prefix)
        return merged

    def results(self, parts: Parts, rows: Integers) -> Results:
        limbs, counts = _numbered(parts, _LIMB), rows - parts.get("nulls", 0)
        is_null, is_mean = counts == 0, self.function == "mean"
        scales = _numbered(parts, _SCALE)
        if list(limbs) == [0] and "floats" not in parts and not scales:
            if not is_mean:
                return [(None, pa.array(limbs[0], mask=is_null if is_null.any() else None))]
            if sums.fits_in_float(limbs[0]):
                return [(None, pa.array(limbs[0] / np.maximum(counts, 1), mask=is_null))]

        numerators, denominator = _totals(parts, len(rows))
        if is_mean:
            divisors = np.maximum(counts, 1).astype(object) * denominator
            return [(None, self._floats(numerators, divisors, parts, is_null))]
        is_float = parts.get("floats", np.zeros(len(rows))) > 0
        floats = self._floats(np.where(is_float, numerators, 0), denominator, parts, is_null)
        if is_float.all():
            return [(None, floats)]
        results: Results = [(is_float, floats)]
        is_integer = ~is_float
        for scale in sorted(scales, reverse=True):
            # A window's sum has the finest scale among its values.
            is_decimal, places = is_integer & (scales[scale] > 0), max(scale, 0)
            digits = np.where(is_decimal, numerators, 0) * 10**places // denominator
            results.append((is_decimal, self._decimals(digits, places, is_null)))
            is_integer = is_integer & ~is_decimal
        integers = np.where(is_integer, numerators, 0) // denominator
        is_wide = (integers < -(2**63)) | (integers >= 2**63)
        if is_wide.any() and not self.is_open:
            raise JobError(f"the sum {self.name!r} does not fit in a 64-bit integer")
        narrow = pa.array(np.where(is_wide, 0, integers).astype(np.int64), mask=is_null)
        results.append((is_integer & ~is_wide, narrow))
        if is_wide.any():
            results.append((is_wide, self._decimals(integers, 0, is_null)))
        return results

    def _floats(self, numerators: Any, divisors: Any, parts: Parts, is_null: Mask) -> pa.Array:
        none = np.zeros(len(is_null))
        above, below = parts.get("above", none) > 0, parts.get("below", none) > 0
        try:
            floats = (np.where(above | below, 0, numerators) / divisors).astype(np.float64)
        except OverflowError:
            raise JobError(f"the sum {self.name!r} does not fit in a float") from None
        floats[above], floats[below], floats[above & below] = np.inf, -np.inf, np.nan
        return pa.array(floats, mask=is_null)

    def _decimals(self, integers: Any, scale: int, is_null: Mask) -> pa.Array:
        if np.abs(integers).max() >= 10**38:
            raise JobError(f"the sum {self.name!r} does not fit in 38 digits")
        decimals = [Decimal(f"{integer}E{-scale}") for integer in integers]
        return pa.array(decimals, pa.decimal128(38, scale), mask=is_null)


MEASURES: dict[str, type[Measure]] = {
    "count": Count,
    "sum": Sum,
    "mean": Sum,
    "min": Extreme,
    "max": Extreme,
}


def _is_whole(numbers: Any) -> Mask:
    is_whole: Mask = (np.trunc(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
    return is_whole


def _counts(**masks: Mask) -> Parts:
    return {name: mask.astype(np.int64) for name, mask in masks.items() if mask.any()}


def _limbs_at(scale: int) -> str:
    return f"decimal {scale} {_LIMB}"


def _totals(parts: Parts, rows: int) -> tuple[Any, int]:
    """The exact sums of values of all types: their numerators, and one denominator."""
    numerators, denominator = sums.as_fractions(_numbered(parts, _LIMB), rows)
    if not (scales := _numbered(parts, _SCALE)):
        return numerators, denominator
    finest = max(0, *scales)
    numerators *= 10**finest
    for scale in scales:
        digits, _ = sums.as_fractions(_numbered(parts, _limbs_at(scale)), rows)
        numerators += digits * (denominator * 10 ** (finest - scale))
    return numerators, denominator * 10**finest


def _named(limbs: sums.Limbs, prefix: str = _LIMB) -> Parts:
    return {f"{prefix}{number}": limb for number, limb in limbs.items()}


def _numbered(parts: Mapping[str, Any], prefix: str) -> dict[int, Any]:
    chosen = (name for name in parts if name.startswith(prefix))
    return {int(name.removeprefix(prefix)): parts[name] for name in chosen}
