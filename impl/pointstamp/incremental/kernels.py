"""What the column paths of the operators do to Arrow batches of changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp.incremental.changes import DIFF, Columns, NotColumnar, greatest_diff
from pointstamp.incremental.sorting import equal_rows


def concatenated(batches: Sequence[Columns]) -> Columns:
    """There must be at least one batch, though it may be empty."""
    filled = [batch for batch in batches if len(batch)] or batches[:1]
    if any(batch.schema != filled[0].schema for batch in filled):
        raise NotColumnar
    try:
        return filled[0] if len(filled) == 1 else pa.concat_batches(filled)
    except pa.ArrowInvalid:  # There is over 2 GB of text.
        raise NotColumnar from None


def consolidated(batch: Columns) -> Columns:
    """One change for each row, and none for a row whose diffs add up to zero."""
    if not len(batch):
        return batch
    require_to_fit(greatest_diff(batch) * len(batch))
    place = batch.schema.get_field_index(DIFF)
    fields = batch.remove_column(place).columns
    order, starts = equal_rows(fields, len(batch))
    totals = batch[DIFF].to_numpy()[order]
    if len(starts) < len(batch):
        order, totals = order[starts], np.add.reduceat(totals, starts)
    if not (is_left := totals != 0).all():
        order, totals = order[is_left], totals[is_left]
    columns = [column.take(order) for column in fields]
    columns.insert(place, pa.array(totals))
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def aggregated(batch: Columns, keys: Sequence[str], column: str, function: str) -> Columns:
    """The keys, and then `column` with the function of each key's values."""
    if not len(batch):
        return batch.select([*keys, column])
    # Arrow would read a name that starts with a dot as a path, so the columns go by number.
    table = pa.Table.from_batches([batch.select([*keys, column])])
    numbers = [str(number) for number in range(len(keys))]
    groups = table.rename_columns([*numbers, "value"]).group_by(numbers, use_threads=False)
    result = groups.aggregate([("value", function)]).select([*numbers, f"value_{function}"])
    return concatenated(result.rename_columns([*keys, column]).to_batches())


def where(batch: Columns, mask: NDArray[np.bool_]) -> Columns:
    """The rows that the mask chooses. If that is all of them, nothing is copied."""
    return batch if mask.all() else batch.filter(pa.array(mask))


def with_diffs(batch: Columns, diffs: Any) -> Columns:
    """The batch with these diffs, in place of any that it has."""
    fields = batch.drop_columns([DIFF]) if DIFF in batch.schema.names else batch
    return fields.append_column(DIFF, pa.array(diffs, pa.int64()))


def once_each(batch: Columns) -> Columns:
    return with_diffs(batch, np.ones(len(batch), np.int64))


def negated(batch: Columns) -> Columns:
    return with_diffs(batch, -batch[DIFF].to_numpy())


def are_equal(left: pa.Array, right: pa.Array) -> NDArray[np.bool_]:
    """Cell by cell. As in Python, None equals None."""
    equal = pc.equal(left, right)
    if equal.null_count:
        equal = pc.coalesce(equal, pc.and_(left.is_null(), right.is_null()))
    mask: NDArray[np.bool_] = equal.to_numpy(zero_copy_only=False)
    return mask


def require_to_fit(magnitude: int) -> None:
    """Arrow's integers wrap round in silence, where Python's grow."""
    if magnitude >= 2**63:
        raise NotColumnar
