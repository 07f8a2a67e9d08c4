"""A table: what its declaration may say, its columns, and its rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pointstamp.river.expressions.types import FLOAT, INT, Scalar, Type
from pointstamp.river.sawzall import aggregators, sketches
from pointstamp.river.sawzall.aggregators import Aggregator, Row
from pointstamp.river.sawzall.times import as_datetime
from pointstamp.river.sawzall.types import TIME, Member, Tuple, is_flat
from pointstamp.syntax.source import Span, suggestion


@dataclass(frozen=True)
class Kind:
    aggregator: type[Aggregator] | None
    sizes: range | None = None
    weighted: bool = False
    approximate: bool = False


_SIZES = range(1, 1_000_001)
KINDS = {
    "collection": Kind(None),
    "sum": Kind(aggregators.Sum),
    "maximum": Kind(aggregators.Maximum, _SIZES, weighted=True),
    "minimum": Kind(aggregators.Minimum, _SIZES, weighted=True),
    "set": Kind(aggregators.Set, _SIZES),
    "sample": Kind(aggregators.Sample, _SIZES),
    "top": Kind(sketches.Top, range(1, 10_001), weighted=True, approximate=True),
    "unique": Kind(sketches.Unique, _SIZES, approximate=True),
    "quantile": Kind(sketches.Quantile, range(2, 10_002), approximate=True),
}


@dataclass(frozen=True)
class Table:
    """An index or a value is held as a tuple, unless it has just one column."""

    name: str
    kind: str
    size: int | None
    indices: tuple[Member, ...]
    value: Member
    weight: Member | None
    span: Span

    @cached_property
    def fields(self) -> tuple[Member, ...]:
        """The value's columns."""
        return self.value.type.members if isinstance(self.value.type, Tuple) else (self.value,)

    @cached_property
    def aggregator(self) -> Aggregator | None:
        types = tuple(field.type for field in self.fields)
        is_count = self.kind == "sum" and types == (INT,)
        chosen = aggregators.IntegerSum if is_count else KINDS[self.kind].aggregator
        return chosen(self.size or 0, types) if chosen else None

    @cached_property
    def index_columns(self) -> tuple[str, ...]:
        return _names(self.indices, "index")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (
            *self.index_columns,
            *_names(self._reported, "value"),
            *_names([self.weight] if self.weight else [], "weight"),
            *(self.aggregator.reports if self.aggregator else ()),
        )

    def rows(self, entries: Iterable[tuple[Any, Sequence[Row]]]) -> list[Row]:
        """The output's records, from each index with its aggregator's rows."""
        one_index, one_value = len(self.indices) == 1, len(self._reported) == 1
        rows = [
            ((index,) if one_index else index) + (row if one_value else row[0] + row[1:])
            for index, own_rows in entries
            for row in own_rows
        ]
        members = [*self.indices, *self._reported, *filter(None, [self.weight])]
        times = {at for at, member in enumerate(members) if member.type == TIME}
        if not times:
            return rows
        return [
            tuple(as_datetime(cell) if at in times else cell for at, cell in enumerate(row))
            for row in rows
        ]

    @property
    def _reported(self) -> tuple[Member, ...]:
        return (Member("distinct", INT),) if self.kind == "unique" else self.fields


def fault_in(table: Table) -> str | None:
    """Why a declaration is wrong."""
    if table.kind not in KINDS:
        return f"there is no kind of table {table.kind!r}{suggestion(table.kind, KINDS)}"
    kind = KINDS[table.kind]
    if kind.approximate:
        sketches.datasketches()  # Its absence must not first show in the middle of a job.
    if kind.sizes is None and table.size is not None:
        return f"a {table.kind} table takes no size"
    if kind.sizes is not None and (table.size or 0) not in kind.sizes:
        limits = f"from {kind.sizes[0]} to {kind.sizes[-1]:,}"
        return f"a {table.kind} table needs a size {limits}, as in {table.kind}(10)"
    if kind.weighted != (table.weight is not None):
        return f"a {table.kind} table {'needs a' if kind.weighted else 'takes no'} weight"
    if fault := _fault_in_types(table):
        return fault
    if twice := [name for name, count in Counter(table.columns).items() if count > 1]:
        return f"this table would have two columns named {twice[0]!r}"
    return None


def _fault_in_types(table: Table) -> str | None:
    numbers: tuple[Type, ...] = (INT, FLOAT)
    value = table.value.type
    for member in filter(None, [*table.indices, table.weight]):
        if not isinstance(member.type, Scalar):
            return f"an index or a weight cannot be of type {member.type}"
    if not is_flat(value):
        return f"a table holds basic values or tuples of them, not {value}"
    if table.kind == "sum" and any(field.type not in numbers for field in table.fields):
        return f"a sum table holds numbers or tuples of them, not {value}"
    if table.kind == "quantile" and value not in numbers:
        return f"a quantile table holds numbers, not {value}"
    if table.kind == "top" and table.weight and table.weight.type != INT:
        return "the weight of a top table is an int"
    return None


def _names(members: Sequence[Member], default: str) -> tuple[str, ...]:
    return tuple(
        member.name or (default if len(members) == 1 else f"{default}{number}")
        for number, member in enumerate(members, 1)
    )
