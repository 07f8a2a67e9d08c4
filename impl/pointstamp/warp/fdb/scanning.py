"""The meaning of a condition: which rows of a batch meet it, found without any index."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.support.arrays import Mask, flags
from pointstamp.warp.fdb import places
from pointstamp.warp.fdb.columns import Column
from pointstamp.warp.fdb.comparisons import are_above_low, are_below_high, comparable, wanted_values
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
from pointstamp.warp.fdb.words import split_words, words_of
from pointstamp.warp.geo.mercator import Integers


def matches(condition: Condition, batch: pa.RecordBatch, fields: Fields) -> Mask:
    match condition:
        case AllOf(parts):
            found = np.ones(batch.num_rows, bool)
            for part in parts:
                found &= matches(part, batch, fields)
            return found
        case AnyOf(parts):
            return ~matches(AllOf(tuple(map(Not, parts))), batch, fields)
        case Not(part):
            return ~matches(part, batch, fields)
        case Meets(name, area):
            return _marked(places.rows_that_meet(fields.place(name), batch, area), batch.num_rows)
    field = fields.text if isinstance(condition, HasWords) else fields.value
    values, rows = field(condition.field).elements(batch)
    holds = _holds(condition, values)
    return holds if rows is None else _marked(rows[holds], batch.num_rows)


def columns_of(condition: Condition, fields: Fields) -> Iterator[Column]:
    match condition:
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from columns_of(part, fields)
        case Not(part):
            yield from columns_of(part, fields)
        case Meets(name):
            yield from fields.place(name).needed_columns
        case _:
            yield from fields.value(condition.field).columns


def _holds(condition: OneOf | Between | HasWords, values: pa.Array) -> Mask:
    if isinstance(condition, HasWords):
        words, positions = split_words(values)
        assert positions is not None
        found = flags(values.is_valid())
        for word in set(words_of(condition.text)):
            found = found & _marked(positions[flags(pc.equal(words, word))], len(values))
        return found
    keys, kind = comparable(values), values.type
    if isinstance(condition, Between):
        return are_above_low(keys, condition, kind) & are_below_high(keys, condition, kind)
    wanted = wanted_values(condition, kind)
    return flags(pc.equal(keys, wanted[0]) if len(wanted) == 1 else pc.is_in(keys, wanted))


def _marked(rows: Integers, count: int) -> Mask:
    mask = np.zeros(count, bool)
    mask[rows] = True
    return mask
