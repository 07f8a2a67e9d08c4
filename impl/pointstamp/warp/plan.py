"""A query's plan: what WFL is compiled to, and what both engines execute.

Every stage knows the schema of its result. Plans are sent to workers by cloudpickle.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pyarrow as pa

from pointstamp.warp.fdb.conditions import Condition
from pointstamp.warp.fdb.database import Database

Formula: TypeAlias = Callable[[pa.RecordBatch], pa.Array]
"""A value for each row."""


@dataclass(frozen=True)
class Stage:
    schema: pa.Schema


@dataclass(frozen=True)
class Scan(Stage):
    """The rows of a data set that meet a condition, with only the fields of `schema`."""

    database: Database
    condition: Condition | None = None
    sample: float = 1.0
    """The share of the shards to read."""


@dataclass(frozen=True)
class Rows(Stage):
    """Rows that are at hand, such as those of a variable."""

    table: pa.Table


@dataclass(frozen=True)
class Transform(Stage):
    """`map`, `filter` or `flatten`: what becomes of a row does not depend on other rows."""

    source: Stage
    kind: str
    function: Callable[[pa.RecordBatch], pa.RecordBatch]
    copies: tuple[tuple[str, str], ...] = ()
    """Each column that is a mere copy, and that of which. It lets a shard key be followed."""
    is_costly: bool = False
    """Whether even a few rows are worth dividing among the workers."""


@dataclass(frozen=True)
class Measure:
    name: str
    function: str
    """A key of `processors.aggregates.AGGREGATES`."""
    column: str | None


@dataclass(frozen=True)
class Aggregate(Stage):
    """A row for each group: its keys, and then its measures. Without keys there is one group."""

    source: Stage
    keys: tuple[str, ...]
    measures: tuple[Measure, ...]


@dataclass(frozen=True)
class Distinct(Stage):
    """Of the rows with the same key, the one that sorts first."""

    source: Stage
    key: Formula


@dataclass(frozen=True)
class Sort(Stage):
    """Missing keys come last, and ties are broken by the rows themselves."""

    source: Stage
    key: Formula
    is_descending: bool


@dataclass(frozen=True)
class Limit(Stage):
    source: Stage
    count: int


@dataclass(frozen=True)
class Join(Stage):
    """For each pair with equal keys, a row of two records, `left` and `right`."""

    left: Stage
    right: Stage
    left_key: Formula
    right_key: Formula
    strategy: Literal["hash", "broadcast"]


@dataclass(frozen=True)
class SubFlow(Stage):
    """An index join: as `Join`, but each row on the left looks its partners up in `right`."""

    left: Stage
    right: Scan
    conditions: Callable[[pa.RecordBatch], list[Condition]]
    """One for each row."""
