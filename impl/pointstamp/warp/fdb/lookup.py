"""Answering a condition from indices: the rows that may meet it, and what is left to test."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyroaring import BitMap

from pointstamp.support.arrays import Mask, flags
from pointstamp.warp.fdb.comparisons import are_above_low, are_below_high, wanted_values
from pointstamp.warp.fdb.conditions import (
    AllOf,
    AnyOf,
    Between,
    Condition,
    HasWords,
    Meets,
    Not,
    OneOf,
)
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.stored_index import StoredIndex
from pointstamp.warp.fdb.words import words_of
from pointstamp.warp.geo.areas import Area
from pointstamp.warp.geo.mercator import Integers

_KINDS_FOR = {
    OneOf: ("tag", "range"),
    Between: ("range", "tag"),
    HasWords: ("text",),
    Meets: ("location", "area"),
}
_key_ranges: WeakKeyDictionary[Area, tuple[Integers, Integers]] = WeakKeyDictionary()


class Answer(NamedTuple):
    rows: BitMap
    remainder: Condition | None
    """What the rows must still be tested for."""


class Lookup:
    """Looks up the rows of a part, or with `are_rows` false, the parts of a segment."""

    def __init__(
        self,
        count: int,
        fields: Fields,
        find_index: Callable[[str, Sequence[str]], StoredIndex | None],
        are_rows: bool = True,
    ) -> None:
        self._everything = BitMap(range(count))
        self._fields = fields
        self._find_index = find_index
        self._are_rows = are_rows

    def answer(self, condition: Condition) -> Answer:
        match condition:
            case AllOf(parts):
                return self._all_of(parts)
            case AnyOf(parts):
                answers = [self.answer(part) for part in parts]
                rows = BitMap.union(BitMap(), BitMap(), *(each.rows for each in answers))
                is_exact = all(each.remainder is None for each in answers)
                return Answer(rows, None if is_exact else condition)
            case Not(part):
                rows, remainder = self.answer(part)
                if remainder is None:
                    return Answer(self._everything - rows, None)
                return Answer(self._everything, condition)
        bins = self._find_index(condition.field, _KINDS_FOR[type(condition)])
        if bins is None:
            return Answer(self._everything, condition)
        if isinstance(condition, HasWords):
            return self._has_words(condition, bins)
        if not len(bins.lows):
            return Answer(BitMap(), None)
        touched, is_exact = self._touched(condition, bins)
        if isinstance(condition, Meets) and touched.all():
            return Answer(self._everything, condition)  # Joining every bin would narrow nothing.
        rows = bins.rows_in(touched)
        return Answer(rows, None if (is_exact and self._are_rows) or not rows else condition)

    def _all_of(self, parts: Sequence[Condition]) -> Answer:
        rows, remainders = self._everything, []
        for part in parts:
            answer = self.answer(part)
            rows = rows & answer.rows
            if not rows:
                return Answer(rows, None)
            if answer.remainder is not None:
                remainders.append(answer.remainder)
        return Answer(rows, AllOf(tuple(remainders)) if remainders else None)

    def _has_words(self, condition: HasWords, bins: StoredIndex) -> Answer:
        words = set(words_of(condition.text))
        if not words or not self._are_rows:
            return Answer(self._everything, condition)
        rows = self._everything
        for word in words:
            rows = rows & bins.rows_in(flags(pc.equal(bins.lows, word)))
        # The words must all be in one element.
        is_exact = len(words) == 1 or not self._fields.value(condition.field).is_repeated
        return Answer(rows, None if is_exact else condition)

    def _touched(self, condition: OneOf | Between | Meets, bins: StoredIndex) -> tuple[Mask, bool]:
        """The bins that may hold a match, and whether they hold nothing else."""
        lows, highs = bins.lows, bins.highs
        if isinstance(condition, Meets):
            starts, ends = _ranges_of(condition.area)
            begun = np.searchsorted(starts, highs.to_numpy(), "right")
            return begun > np.searchsorted(ends, lows.to_numpy(), "right"), False
        kind = self._fields.value(condition.field).type
        if isinstance(condition, Between):
            touched = are_above_low(highs, condition, kind) & are_below_high(lows, condition, kind)
            inside = are_above_low(lows, condition, kind) & are_below_high(highs, condition, kind)
            return touched, bool((touched == inside).all())
        wanted = wanted_values(condition, kind)
        if lows.equals(highs):
            if len(wanted) == 1 and pa.types.is_integer(lows.type):  # NumPy's calls cost less.
                return lows.to_numpy() == wanted.to_numpy(), True
            return flags(pc.is_in(lows, wanted)), True
        values, low, high = (each.to_numpy(zero_copy_only=False) for each in (wanted, lows, highs))
        touched = np.searchsorted(values, high, "right") > np.searchsorted(values, low)
        return touched, np.array_equal(low[touched], high[touched])


def _ranges_of(area: Area) -> tuple[Integers, Integers]:
    if area not in _key_ranges:
        _key_ranges[area] = area.tree.ranges()[:2]
    return _key_ranges[area]
