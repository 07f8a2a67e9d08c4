"""The linear operators. What they do to a change depends on no other, so they keep no state."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import DIFF, Changes, Names, Row, as_list, in_best_form, picker
from pointstamp.incremental.checks import admitted, checked_row

Step = Callable[[Changes], Changes]
InBulk = Callable[[pa.RecordBatch], Any]


def admitting(columns: Names, has_diffs: bool) -> Step:
    def admit(records: Any) -> Changes:
        return admitted(records, columns, has_diffs)

    return admit


def selecting(positions: list[int], columns: Names) -> Step:
    """The last position is the diff's."""
    pick = picker(positions)

    def select(changes: Changes) -> Changes:
        if isinstance(changes, list):
            return list(map(pick, changes))
        return changes.select(positions).rename_columns([*columns, DIFF])

    return select


def negate(changes: Changes) -> Changes:
    if isinstance(changes, list):
        return [(*change[:-1], -change[-1]) for change in changes]
    return kernels.negated(changes)


def mapping(function: Callable[..., Row], columns: Names, in_bulk: InBulk | None) -> Step:
    one_by_one = flat_mapping(lambda *fields: [function(*fields)], columns)

    def map_rows(changes: Changes) -> Changes:
        if in_bulk is None or isinstance(changes, list):
            return one_by_one(changes)
        results = in_bulk(changes.drop_columns([DIFF]))
        if isinstance(results, Mapping):
            results = [results[name] for name in columns if name in results]
        arrays = [_as_array(values, changes) for values in results]
        if len(arrays) != len(columns):
            raise ps.JobError(f"in_bulk must give an array for each of {', '.join(columns)}")
        batch = pa.record_batch([*arrays, changes[DIFF]], names=[*columns, DIFF])
        return admitted(batch, columns, has_diffs=True)

    return map_rows


def flat_mapping(function: Callable[..., Iterable[Row]], columns: Names) -> Step:
    def rows_for(*fields: Any) -> list[Row]:
        return [checked_row(row, columns) for row in function(*fields)]

    def flat_map_rows(changes: Changes) -> Changes:
        results = _each(rows_for, as_list(changes))
        mapped = [(*row, change[-1]) for change, rows in results for row in rows]
        return in_best_form(mapped, columns)

    return flat_map_rows


def filtering(predicate: Callable[..., object], in_bulk: InBulk | None) -> Step:
    def filter_rows(changes: Changes) -> Changes:
        if isinstance(changes, list):
            return [change for change, is_kept in _each(predicate, changes) if is_kept]
        if in_bulk:
            return changes.filter(_as_array(in_bulk(changes.drop_columns([DIFF])), changes))
        return changes.filter([bool(is_kept) for _, is_kept in _each(predicate, as_list(changes))])

    return filter_rows


def _each(function: Callable[..., Any], changes: list[Row]) -> Iterator[tuple[Row, Any]]:
    for change in changes:
        try:
            result = function(*change[:-1])
        except Exception as error:
            error.add_note(f"The row was {change[:-1]!r:.500}")
            raise
        yield change, result


def _as_array(values: Any, changes: Changes) -> pa.Array:
    array = values if isinstance(values, pa.Array) else pa.array(values)
    if len(array) != len(changes):
        raise ps.JobError(f"in_bulk gave {len(array)} values for {len(changes)} rows")
    return array
