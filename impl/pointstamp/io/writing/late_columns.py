"""The columns of a table of late rows. They are the input's, whichever rows turn out late."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pointstamp.errors import InputError
from pointstamp.io.reading.columns import folded, whole_row_names
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.source import Source, SourceContext
from pointstamp_spec.vertex import Batch


@dataclass(frozen=True)
class LateColumns:
    schema: pa.Schema
    declared: tuple[str, ...]
    is_complete: bool
    """If not, as for a pipe, the schema has only the declared columns."""

    def fit(self, batch: Batch) -> Batch:
        """The rows with all these columns, and any others that they have."""
        if isinstance(batch, list):
            empty = dict.fromkeys(self.schema.names)
            rows = map(self._as_dictionary, batch)
            return [empty | row if self.is_complete else row | empty | row for row in rows]
        if not self.is_complete or batch.schema.names == self.schema.names:
            return batch
        columns = {name: pa.nulls(len(batch)) for name in self.schema.names}
        names = _as_known(batch.schema.names, self.schema.names)
        return pa.record_batch(columns | dict(zip(names, batch.columns, strict=True)))

    def _as_dictionary(self, row: Any) -> dict[str, Any]:
        if isinstance(row, dict):
            return row
        values = row if isinstance(row, tuple | list) else [row]
        return dict(zip(self.declared, values, strict=True))


def late_columns(source: Source | None, context: SourceContext) -> LateColumns:
    """For an input that declares columns and has `late_as_read`."""
    assert context._intake and context._intake.columns
    declared = tuple(context._intake.columns)
    schemas = None
    with suppress(InputError):  # A reader will meet the same fault, and say where.
        schemas = source._columns(context) if source else None
    kinds: dict[str, pa.DataType] = {}
    for schema in schemas or ():
        names = schema.names
        # JSON has no types to give, and its names are exact.
        if set(schema.types) != {pa.null()}:
            with suppress(MalformedError):
                names = _as_known(whole_row_names(names, declared), list(kinds))
        for name, kind in zip(names, schema.types, strict=True):
            kinds.setdefault(name, kind.value_type if pa.types.is_dictionary(kind) else kind)
    for name in declared:
        kinds.setdefault(name, pa.null())
    return LateColumns(pa.schema(kinds), declared, is_complete=schemas is not None)


def _as_known(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """One file's names, as an earlier file spelled them."""
    own, exact = set(names), set(known)
    spellings = {folded(name): name for name in reversed(known) if name not in own}
    return [name if name in exact else spellings.pop(folded(name), name) for name in names]
