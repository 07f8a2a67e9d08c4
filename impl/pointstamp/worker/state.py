"""The keyed state store, which knows what has changed.

A table tracks nothing until its changes are first taken, since until then all of it is new. Each
entry belongs to its key's group, which is worked out only when the state moves between workers.
"""

from collections.abc import ItemsView, Iterator, MutableMapping, Sequence, ValuesView
from typing import Any, NamedTuple

from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch


class TableName(NamedTuple):
    time: Time | None
    name: str
    keys: tuple[str, ...] | None = None
    """The key columns, if it is a `ColumnTable`."""


class Changes(NamedTuple):
    """To apply these, empty the table if they are `whole`, then delete, and then write."""

    whole: bool
    deleted: list[Any]
    written: dict[Any, Any]


class KeyedTable(MutableMapping[Any, Any]):
    """A dictionary. Reading a value counts as changing it, as the reader may do so in place."""

    __slots__ = ("_deleted", "_touched", "entries")

    def __init__(self) -> None:
        self.entries: dict[Any, Any] = {}
        """For recovery, which must read without touching."""
        # A dictionary, so that new keys keep their order. With None, everything has changed.
        self._touched: dict[Any, None] | None = None
        self._deleted: list[Any] = []

    def __getitem__(self, key: Any) -> Any:
        value = self.entries[key]
        if self._touched is not None:
            self._touched[key] = None
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value
        if self._touched is not None:
            self._touched[key] = None

    def __delitem__(self, key: Any) -> None:
        del self.entries[key]
        self._note_deletion(key)

    def __contains__(self, key: Any) -> bool:
        return key in self.entries

    def __iter__(self) -> Iterator[Any]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return repr(self.entries)

    def get(self, key: Any, default: Any = None) -> Any:
        if self._touched is not None and key in self.entries:
            self._touched[key] = None
        return self.entries.get(key, default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if self._touched is not None:
            self._touched[key] = None
        return self.entries.setdefault(key, default)

    def items(self) -> ItemsView[Any, Any]:
        return self._touch_all().items()

    def values(self) -> ValuesView[Any]:
        return self._touch_all().values()

    def popitem(self) -> tuple[Any, Any]:
        key, value = self.entries.popitem()
        self._note_deletion(key)
        return key, value

    def clear(self) -> None:
        self._touch_all().clear()

    def take_changes(self) -> Changes:
        """What has changed since the last call. Once that is most of the table, all of it."""
        self.stop_tracking_if_futile()
        touched, deleted = self._touched, self._deleted
        self._touched, self._deleted = {}, []
        if touched is None:
            return Changes(True, [], self.entries)
        return Changes(False, deleted, {key: self.entries[key] for key in touched})

    def stop_tracking_if_futile(self) -> None:
        if self._touched is not None:
            changed = len(self._touched) + len(self._deleted)
            if 2 * changed > len(self.entries):
                self._touch_all()

    def _note_deletion(self, key: Any) -> None:
        if self._touched is not None:
            self._touched.pop(key, None)
            self._deleted.append(key)
            if len(self._deleted) > len(self.entries):
                self._touch_all()

    def _touch_all(self) -> dict[Any, Any]:
        self._touched, self._deleted = None, []
        return self.entries


class ColumnTable:
    """Arrow batches. They never change, so they are kept as a table whose keys count up."""

    def __init__(self, batches: KeyedTable) -> None:
        self.batches = batches

    def append(self, batch: Batch) -> None:
        self.batches[len(self.batches)] = batch

    def clear(self) -> None:
        self.batches.clear()

    def __iter__(self) -> Iterator[Batch]:
        entries = self.batches.entries
        return iter([entries[number] for number in range(len(entries))])

    def __len__(self) -> int:
        return len(self.batches)


class StateStore:
    """All the keyed state of one vertex on one worker."""

    def __init__(self) -> None:
        self._tables: dict[Time | None, dict[tuple[str, tuple[str, ...] | None], KeyedTable]] = {}
        self._times_taken: set[Time | None] = set()
        self._discarded: list[Time] = []

    def keyed(
        self, name: str, time: Time | None, keys: tuple[str, ...] | None = None
    ) -> KeyedTable:
        tables = self._tables.setdefault(time, {})
        if (name, keys) not in tables:
            tables[name, keys] = KeyedTable()
        table = tables[name, keys]
        table.stop_tracking_if_futile()
        return table

    def columns(self, name: str, keys: Sequence[str], time: Time | None) -> ColumnTable:
        return ColumnTable(self.keyed(name, time, tuple(keys)))

    def discard(self, time: Time) -> None:
        self._tables.pop(time, None)
        if time in self._times_taken:
            self._times_taken.remove(time)
            self._discarded.append(time)

    # For recovery

    def tables(self) -> Iterator[tuple[TableName, KeyedTable]]:
        for time, tables in self._tables.items():
            yield from ((TableName(time, *name), table) for name, table in tables.items())

    def table(
        self, time: Time | None, name: str, keys: tuple[str, ...] | None
    ) -> KeyedTable | ColumnTable:
        return self.keyed(name, time) if keys is None else self.columns(name, keys, time)

    def name_of(self, table: KeyedTable | ColumnTable) -> TableName:
        sought = table.batches if isinstance(table, ColumnTable) else table
        for name, candidate in self.tables():
            if candidate is sought:
                return name
        raise LookupError("it is a table that has been discarded")

    def take_discarded(self) -> list[Time]:
        """The times that were there at the last call, and have been discarded since."""
        discarded = self._discarded
        self._times_taken, self._discarded = set(self._tables), []
        return discarded
