"""`sub_flow`: each row looks its partners up in a data set."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.warp.fdb.columns import reshaped
from pointstamp.warp.fdb.conditions import AllOf, AnyOf, Condition, OneOf
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.scanning import columns_of, matches
from pointstamp.warp.plan import Scan, SubFlow
from pointstamp.warp.processors.batches import WORTHWHILE_ROWS, Batches, joined
from pointstamp.warp.processors.joins import paired
from pointstamp.warp.processors.scanning import found_rows
from pointstamp.warp.processors.steps import Task

_CONDITIONS_AT_ONCE = 512
_MOST_HELD_ROWS = 4 * WORTHWHILE_ROWS


@dataclass(frozen=True)
class LookUp:
    """Neighbouring rows share one read of the data set. The rows keep their order."""

    right: Scan
    conditions: Callable[[pa.RecordBatch], list[Condition]]
    schema: pa.Schema
    use_indices: bool

    @staticmethod
    def of(stage: SubFlow, use_indices: bool) -> "LookUp":
        return LookUp(stage.right, stage.conditions, stage.schema, use_indices)

    def run(self, batches: Batches, task: Task) -> Batches:
        for batch in batches:
            conditions = self.conditions(batch)
            start, distinct = 0, set()
            for row, condition in enumerate(conditions, 1):
                distinct.add(condition)
                if len(distinct) == _CONDITIONS_AT_ONCE or row == len(conditions):
                    yield from self._join(batch[start:row], conditions[start:row], task)
                    start, distinct = row, set()

    def _join(self, left: pa.RecordBatch, conditions: Sequence[Condition], task: Task) -> Batches:
        distinct = list(dict.fromkeys(conditions))
        fields = Fields(self.right.database.schema, self.right.database.manifest.indices)
        held, rows = [], 0
        for found in found_rows(self._scan_for(distinct, fields), self.use_indices, task):
            if len(left) == 1:
                partners = self._narrowed(found)
                yield paired(left.take(np.zeros(len(found), np.int64)), partners, self.schema)
                continue
            held.append(found)
            rows += len(found)
            if rows > _MOST_HELD_ROWS:
                held.clear()
                half = len(left) // 2
                yield from self._join(left[:half], conditions[:half], task)
                yield from self._join(left[half:], conditions[half:], task)
                return
        if held:
            found = joined(held)
            partners = {each: np.flatnonzero(matches(each, found, fields)) for each in distinct}
            yield from self._pairs(left, self._narrowed(found), [partners[c] for c in conditions])

    def _pairs(self, left: pa.RecordBatch, right: pa.RecordBatch, partners: list[Any]) -> Batches:
        start = pairs = 0
        for row, numbers in enumerate(partners, 1):
            pairs += len(numbers)
            if pairs and (pairs >= WORTHWHILE_ROWS or row == len(partners)):
                owners = np.repeat(np.arange(start, row), list(map(len, partners[start:row])))
                others = np.concatenate(partners[start:row])
                yield paired(left.take(owners), right.take(others), self.schema)
                start, pairs = row, 0

    def _scan_for(self, conditions: Iterable[Condition], fields: Fields) -> Scan:
        """It finds the partners of them all, with the fields that tell whose each one is."""
        union, scan = _union(conditions), self.right
        stored = scan.database.schema
        types = {field.name: field.type for field in scan.schema}
        types |= {
            each.steps[0]: stored.field(each.steps[0]).type for each in columns_of(union, fields)
        }
        condition = union if scan.condition is None else AllOf((scan.condition, union))
        return replace(scan, schema=pa.schema(types), condition=condition)

    def _narrowed(self, found: pa.RecordBatch) -> pa.RecordBatch:
        schema = self.right.schema
        return pa.record_batch([reshaped(found[f.name], f.type) for f in schema], schema=schema)

    def __str__(self) -> str:
        return f"look each row up in {self.right.database.path.name}"


def _union(conditions: Iterable[Condition]) -> Condition:
    """Values of one field become one condition, which costs one look at its index."""
    values: dict[str, list[Any]] = defaultdict(list)
    others: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, OneOf):
            values[condition.field] += condition.values
        else:
            others.append(condition)
    return AnyOf((*(OneOf(field, tuple(each)) for field, each in values.items()), *others))
