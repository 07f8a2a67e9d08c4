"""The keyed state store, which is divided by key group and knows what has changed.

A table tracks nothing until its changes are first taken, since until then all of it is new.
"""

from collections.abc import ItemsView, Iterator, MutableMapping, Sequence, ValuesView
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pointstamp.batches import table_of
from pointstamp.keys import key_groups, row_groups
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

TableName = tuple[Time | None, str]


class KeyedChanges(NamedTuple):
    """What happened to one key group of a `KeyedTable`."""

    written: dict[Any, Any]
    deleted: list[Any]


class ColumnChanges(NamedTuple):
    """The rows that a `ColumnTable` gained, by key group, and whether it lost all others."""

    cleared: bool
    appended: dict[int, pa.Table]


class StateChanges(NamedTuple):
    """To apply these, drop the tables of the `discarded` times first."""

    discarded: set[Time]
    keyed: dict[TableName, dict[int, KeyedChanges]]
    columns: dict[TableName, ColumnChanges]


class KeyedTable(MutableMapping[Any, Any]):
    """A dictionary. Reading a value counts as changing it, as the reader may do so in place."""

    __slots__ = ("_entries", "_touched")

    def __init__(self) -> None:
        self._entries: dict[Any, Any] = {}
        self._touched: set[Any] | None = None

    def __getitem__(self, key: Any) -> Any:
        value = self._entries[key]
        if self._touched is not None:
            self._touched.add(key)
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        self._entries[key] = value
        if self._touched is not None:
            self._touched.add(key)

    def __delitem__(self, key: Any) -> None:
        del self._entries[key]
        if self._touched is not None:
            self._touched.add(key)

    def __contains__(self, key: Any) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self._entries)

    def get(self, key: Any, default: Any = None) -> Any:
        if self._touched is not None and key in self._entries:
            self._touched.add(key)
        return self._entries.get(key, default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if self._touched is not None:
            self._touched.add(key)
        return self._entries.setdefault(key, default)

    def items(self) -> ItemsView[Any, Any]:
        return self._touch_all().items()

    def values(self) -> ValuesView[Any]:
        return self._touch_all().values()

    def popitem(self) -> tuple[Any, Any]:
        key, value = self._entries.popitem()
        if self._touched is not None:
            self._touched.add(key)
        return key, value

    def clear(self) -> None:
        self._touch_all().clear()

    def take_changes(self) -> dict[int, KeyedChanges]:
        """What has changed since the last call, by key group."""
        keys = list(self._entries if self._touched is None else self._touched)
        self._touched = set()
        changes: dict[int, KeyedChanges] = {}
        for key, group in zip(keys, key_groups(keys).tolist(), strict=True):
            if group not in changes:
                changes[group] = KeyedChanges({}, [])
            if key in self._entries:
                changes[group].written[key] = self._entries[key]
            else:
                changes[group].deleted.append(key)
        return changes

    def _touch_all(self) -> dict[Any, Any]:
        if self._touched is not None:
            self._touched.update(self._entries)
        return self._entries


class ColumnTable:
    """Arrow batches. They never change, so it is enough to know which ones are new."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = tuple(keys)
        self._batches: list[Batch] = []
        self._taken = 0
        self._cleared = False

    def append(self, batch: Batch) -> None:
        self._batches.append(batch)

    def clear(self) -> None:
        self._cleared |= self._taken > 0
        self._batches, self._taken = [], 0

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches)

    def __len__(self) -> int:
        return len(self._batches)

    def take_changes(self) -> ColumnChanges:
        """What has changed since the last call."""
        parts: dict[int, list[Batch]] = {}
        for batch in self._batches[self._taken :]:
            groups = row_groups(batch, self._keys)
            ordered = batch.take(np.argsort(groups, kind="stable"))
            start = 0
            for group, rows in zip(*np.unique(groups, return_counts=True), strict=True):
                parts.setdefault(int(group), []).append(ordered.slice(start, rows))
                start += rows
        changes = ColumnChanges(self._cleared, {g: table_of(part) for g, part in parts.items()})
        self._taken, self._cleared = len(self._batches), False
        return changes


class StateStore:
    """All the keyed state of one vertex on one worker."""

    def __init__(self) -> None:
        self._tables: dict[Time | None, dict[str, Any]] = {}
        self._times_taken: set[Time | None] = set()
        self._discarded: set[Time] = set()

    def keyed(self, name: str, time: Time | None) -> KeyedTable:
        tables = self._tables.setdefault(time, {})
        if name not in tables:
            tables[name] = KeyedTable()
        table: KeyedTable = tables[name]
        return table

    def columns(self, name: str, keys: Sequence[str], time: Time | None) -> ColumnTable:
        tables = self._tables.setdefault(time, {})
        if name not in tables:
            tables[name] = ColumnTable(keys)
        table: ColumnTable = tables[name]
        return table

    def discard(self, time: Time) -> None:
        self._tables.pop(time, None)
        if time in self._times_taken:
            self._discarded.add(time)

    def take_changes(self) -> StateChanges:
        """What has changed since the last call. The first call returns everything."""
        changes = StateChanges(self._discarded, {}, {})
        for time, tables in self._tables.items():
            for name, table in tables.items():
                if isinstance(table, KeyedTable):
                    changes.keyed[time, name] = table.take_changes()
                else:
                    changes.columns[time, name] = table.take_changes()
        self._times_taken, self._discarded = set(self._tables), set()
        return changes
