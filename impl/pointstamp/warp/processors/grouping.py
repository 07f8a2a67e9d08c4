"""`aggregate` in two steps: partial states where the rows are, merged where a key's states meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from pointstamp.warp.plan import Aggregate, Measure
from pointstamp.warp.processors.aggregates import AGGREGATES
from pointstamp.warp.processors.aggregates.function import State
from pointstamp.warp.processors.batches import Batches, coalesced, empty_batch, folded
from pointstamp.warp.processors.groups import Groups, group
from pointstamp.warp.processors.steps import KEY, Task


@dataclass(frozen=True)
class Grouping:
    """A batch of states has a record for each measure, and then the keys as one record."""

    keys: tuple[str, ...]
    measures: tuple[Measure, ...]
    source: pa.Schema
    result: pa.Schema

    @staticmethod
    def of(stage: Aggregate) -> "Grouping":
        return Grouping(stage.keys, stage.measures, stage.source.schema, stage.schema)

    def partial(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keys = [batch[name] for name in self.keys]
        groups = group(keys, len(batch))
        states = []
        with np.errstate(all="ignore"):
            for measure in self.measures:
                if measure.column is None:
                    rows = groups, pa.nulls(0)
                else:
                    rows = groups.without_missing(batch[measure.column])
                states.append(AGGREGATES[measure.function].partial(*rows))
        return _batch_of_states(groups, keys, states)

    def merge(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keys, states = self._parts(batch)
        groups = group(keys, len(batch))
        if groups.count == len(batch):
            return batch
        with np.errstate(all="ignore"):
            merged = [
                AGGREGATES[measure.function].merge(groups, state)
                for measure, state in zip(self.measures, states, strict=True)
            ]
        return _batch_of_states(groups, keys, merged)

    def finish(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keys, states = self._parts(batch)
        values = [
            AGGREGATES[measure.function].finish(state)
            for measure, state in zip(self.measures, states, strict=True)
        ]
        return pa.record_batch([*keys, *values], schema=self.result)

    def _parts(self, batch: pa.RecordBatch) -> tuple[list[pa.Array], list[State]]:
        records = [column.flatten() for column in batch.columns]
        return records.pop() if self.keys else [], records


@dataclass(frozen=True)
class PartialAggregate:
    grouping: Grouping

    def run(self, batches: Batches, task: Task) -> Batches:
        batches = coalesced(batches)
        if not self.grouping.keys:  # The one group exists even if there are no rows.
            batches = chain([next(batches, empty_batch(self.grouping.source))], batches)
        return folded(map(self.grouping.partial, batches), self.grouping.merge, is_partial=True)

    def __str__(self) -> str:
        return "partial aggregate"


@dataclass(frozen=True)
class FinalAggregate:
    grouping: Grouping

    def run(self, batches: Batches, task: Task) -> Batches:
        return map(self.grouping.finish, folded(batches, self.grouping.merge, is_partial=False))

    def __str__(self) -> str:
        return "final aggregate"


def _batch_of_states(
    groups: Groups, keys: Sequence[pa.Array], states: Sequence[State]
) -> pa.RecordBatch:
    columns = {str(number): _record(state) for number, state in enumerate(states)}
    if keys:
        examples = groups.examples()
        columns[KEY] = _record([_decoded(key.take(examples)) for key in keys])
    return pa.record_batch(columns)


def _decoded(keys: pa.Array) -> pa.Array:
    return keys.dictionary_decode() if pa.types.is_dictionary(keys.type) else keys


def _record(columns: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(columns, [str(number) for number in range(len(columns))])
