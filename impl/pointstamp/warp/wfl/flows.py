"""Flows, as a query builds them. A flow's plan is made from the end, to carry only what is used.

Those of `flatten`, `aggregate` and the joins are beside their operators.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import pyarrow as pa

from pointstamp.warp import plan as stages
from pointstamp.warp.fdb.conditions import AllOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.datasets import virtual_fields
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.indexing import Lookup
from pointstamp.warp.wfl.pruning import (
    EVERYTHING,
    Need,
    pruned_fields,
    pruned_formula,
    with_earlier_fields,
)
from pointstamp.warp.wfl.terms import Record, Variable, VirtualFields
from pointstamp.warp.wfl.transforms import NO_FIELDS, Filter, Mapper


class Flow(ABC):
    """Rows that a query describes. None is computed until its plan is run."""

    @property
    @abstractmethod
    def row_type(self) -> pa.StructType: ...

    @abstractmethod
    def stage(self, need: Need) -> stages.Stage:
        """A stage that has at least the fields that are needed."""

    @property
    def sources(self) -> tuple["Flow", ...]:
        return ()

    @property
    def virtual(self) -> VirtualFields:
        return {}

    @property
    def is_ordered(self) -> bool:
        """If not, the first rows are those that sort first."""
        return all(source.is_ordered for source in self.sources)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(self.row_type)

    @property
    def size(self) -> int:
        return 1 + sum(source.size for source in self.sources)

    @property
    def depends_on_outer_row(self) -> bool:
        """Whether it only makes sense inside a `sub_flow`."""
        return any(source.depends_on_outer_row for source in self.sources)

    @property
    def first_field(self) -> Need:
        """What is carried when nothing is needed, since most stages cannot do without a column."""
        return frozenset({(self.row_type.field(0).name,)})

    def plan(self) -> stages.Stage:
        return self.stage(EVERYTHING)

    def row(self) -> Variable:
        return Variable(self.row_type, self.virtual)

    def schema_for(self, need: Need) -> pa.Schema:
        fields = pruned_fields(self.row_type, need)
        return pa.schema(fields) if fields else NO_FIELDS


@dataclass(frozen=True, eq=False)
class Stored(Flow):
    database: Database
    type_: pa.StructType
    lookups: tuple[Lookup, ...] = ()
    sample: float = 1.0

    @property
    def depends_on_outer_row(self) -> bool:
        return any(lookup.variables for lookup in self.lookups)

    @property
    def row_type(self) -> pa.StructType:
        return self.type_

    @property
    def virtual(self) -> VirtualFields:
        return virtual_fields(self.database)

    def stage(self, need: Need) -> stages.Scan:
        parts = tuple(lookup.condition() for lookup in self.lookups)
        condition = AllOf(parts) if len(parts) > 1 else next(iter(parts), None)
        schema = pa.schema(pruned_fields(self.type_, need))
        return stages.Scan(schema, self.database, condition, self.sample)


@dataclass(frozen=True, eq=False)
class Held(Flow):
    table: pa.Table
    virtual_fields: VirtualFields | None = None

    @property
    def row_type(self) -> pa.StructType:
        return pa.struct(self.table.schema)

    @property
    def virtual(self) -> VirtualFields:
        return self.virtual_fields or {}

    def stage(self, need: Need) -> stages.Stage:
        fields = pruned_fields(self.row_type, need or self.first_field)
        columns = [
            pa.chunked_array(
                [converted(chunk, field.type) for chunk in self.table[field.name].chunks],
                field.type,
            )
            for field in fields
        ]
        table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
        return stages.Rows(table.schema, table)


@dataclass(frozen=True, eq=False)
class Derived(Flow, ABC):
    """Unless a subclass says otherwise, its rows are some of its source's."""

    source: Flow

    @property
    def sources(self) -> tuple[Flow, ...]:
        return (self.source,)

    @property
    def row_type(self) -> pa.StructType:
        return self.source.row_type

    @property
    def virtual(self) -> VirtualFields:
        return self.source.virtual


@dataclass(frozen=True, eq=False)
class Filtered(Derived):
    test: Formula

    @property
    def depends_on_outer_row(self) -> bool:
        return self.test.uses_other_rows or self.source.depends_on_outer_row

    def stage(self, need: Need) -> stages.Stage:
        test, uses = pruned_formula(self.test)
        schema, source = self.schema_for(need), self.source.stage(need | uses)
        copies = tuple((name, name) for name in schema.names if name in source.schema.names)
        function = Filter(test, schema)
        return stages.Transform(schema, source, "filter", function, copies, test.is_costly)


@dataclass(frozen=True, eq=False)
class Mapped(Derived):
    formula: Formula

    @property
    def depends_on_outer_row(self) -> bool:
        return self.formula.uses_other_rows or self.source.depends_on_outer_row

    @property
    def row_type(self) -> pa.StructType:
        return self.formula.body.type

    @property
    def virtual(self) -> VirtualFields:
        return self.formula.body.virtual

    def stage(self, need: Need) -> stages.Stage:
        formula, uses = pruned_formula(self.formula, need)
        schema = self.schema_for(need)
        copies = tuple(formula.copies.items()) if isinstance(formula.body, Record) else ()
        source, function = self.source.stage(uses), Mapper(formula, schema)
        return stages.Transform(schema, source, "map", function, copies, formula.is_costly)


@dataclass(frozen=True, eq=False)
class Keyed(Derived, ABC):
    """Ties on the key are broken by the whole row, however little of it is used later."""

    key: Formula

    def _source_and_key(self, need: Need) -> tuple[stages.Stage, Formula]:
        key, uses = pruned_formula(self.key)
        alike = set(key.copies.values())
        differing = frozenset(path for path in need if not alike.intersection(path[:1]))
        deciding = with_earlier_fields(self.row_type, differing)
        return self.source.stage(deciding | uses or self.first_field), key


@dataclass(frozen=True, eq=False)
class Sorted(Keyed):
    is_descending: bool

    @property
    def is_ordered(self) -> bool:
        return True

    def stage(self, need: Need) -> stages.Stage:
        source, key = self._source_and_key(need)
        return stages.Sort(source.schema, source, key, self.is_descending)


@dataclass(frozen=True, eq=False)
class Unique(Keyed):
    @property
    def is_ordered(self) -> bool:
        return False

    def stage(self, need: Need) -> stages.Stage:
        source, key = self._source_and_key(need)
        return stages.Distinct(source.schema, source, key)


@dataclass(frozen=True, eq=False)
class Limited(Derived):
    count: int

    @property
    def is_ordered(self) -> bool:
        return True

    def stage(self, need: Need) -> stages.Stage:
        if not self.source.is_ordered:
            need = with_earlier_fields(self.row_type, need)
        source = self.source.stage(need or self.first_field)
        return stages.Limit(source.schema, source, self.count)
