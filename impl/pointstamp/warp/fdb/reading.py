"""Reading one part: only the rows that the indices leave, and only the columns in use."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyroaring import BitMap

from pointstamp.warp.fdb import scanning
from pointstamp.warp.fdb.columns import batch_of, by_dotted_name, leaves, no_such_field, reshaped
from pointstamp.warp.fdb.conditions import Condition
from pointstamp.warp.fdb.fetching import Fetcher, Wanted
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.lookup import Lookup
from pointstamp.warp.fdb.manifest import Manifest, Segment, extents_name, index_name
from pointstamp.warp.fdb.stored_index import StoredIndex
from pointstamp.warp.statistics import Statistics


class Reader:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.fields = Fields(manifest.schema, manifest.indices)
        self._fetcher = Fetcher(folder, manifest)
        self._numbers = {(each.field, each.kind): at for at, each in enumerate(manifest.indices)}

    def parts_for(self, segment: Segment, condition: Condition) -> BitMap:
        def find(name: str, kinds: Sequence[str]) -> StoredIndex | None:
            at = self._index_number(name, kinds)
            if at is None:
                return None
            file = f"{self.folder}/{segment.name}/{extents_name(at)}"
            return StoredIndex.load(file, segment.extents[at])

        lookup = Lookup(len(segment.parts), self.fields, find, are_rows=False)
        return lookup.answer(condition).rows

    def index(
        self, segment: Segment, part: int, name: str, kinds: Sequence[str]
    ) -> StoredIndex | None:
        at = self._index_number(name, kinds)
        if at is None:
            return None
        file = f"{self.folder}/{segment.name}/{index_name(part, at)}"
        return StoredIndex.load(file, segment.parts[part].indices[at])

    def read(
        self,
        segment: Segment,
        part: int,
        condition: Condition | None,
        schema: pa.Schema,
        use_indices: bool,
        statistics: Statistics,
    ) -> Iterator[pa.RecordBatch]:
        count, candidates = segment.parts[part].rows, None
        if condition is not None and use_indices:
            lookup = Lookup(count, self.fields, lambda *key: self.index(segment, part, *key))
            rows, condition = lookup.answer(condition)
            if not rows:
                return
            candidates = np.frombuffer(rows.to_array(), np.uint32) if len(rows) < count else None
        tested = () if condition is None else scanning.columns_of(condition, self.fields)
        wanted = {**_columns_for(schema, self.fields), **{each.steps: False for each in tested}}
        for batch in self._fetcher.fetch(segment, part, candidates, wanted, statistics):
            mask = None if condition is None else scanning.matches(condition, batch, self.fields)
            found = batch.num_rows if mask is None else int(np.count_nonzero(mask))
            if found:
                arrays = [reshaped(batch.column(each.name), each.type) for each in schema]
                result = batch_of(arrays, schema, found)
                yield result if result.num_rows == found else result.filter(pa.array(mask))

    def _index_number(self, name: str, kinds: Sequence[str]) -> int | None:
        numbers = (self._numbers.get((name, kind)) for kind in kinds)
        return next((number for number in numbers if number is not None), None)


@lru_cache(maxsize=16)
def _columns_for(schema: pa.Schema, fields: Fields) -> Wanted:
    wanted = set(leaves(pa.struct(list(schema))))
    # Even a record without members can be missing, which any of its stored members tells.
    for name, column in by_dotted_name(schema).items():
        if name not in fields.stored:
            raise no_such_field(name, list(fields.stored))
        if column.type == pa.struct([]):
            wanted.add(next(leaves(fields.stored[name].type, column.steps)))
    coded = {(each.name,) for each in schema if pa.types.is_dictionary(each.type)}
    return {steps: steps in coded for steps in wanted}
