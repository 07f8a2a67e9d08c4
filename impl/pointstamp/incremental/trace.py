"""Traces: all the changes that a collection has had, indexed by key.

A trace is a log-structured merge tree in its operator's keyed state. Single changes go into a
dictionary, where they cancel at once. When that has grown, it is *frozen* into a run. Bulk changes
become a run directly. Runs stand on a stack, and those on top are merged, cancelling what they can,
until each is several times the size of the one above. So there are few runs to search, a change is
merged only a few times, and a checkpoint writes only the runs and the keys that are new.
"""

from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Columns,
    Counts,
    NotColumnar,
    Row,
    Shape,
    add_to,
    as_columns,
    as_list,
)
from pointstamp.incremental.rounds import RoundColumns, Rounds
from pointstamp.incremental.run import Hashes, Run
from pointstamp.incremental.sorting import Positions

FREEZE_AT = 4096
"""How many changes the dictionary may hold."""

_GROWTH = 4

History: TypeAlias = list[tuple[Row, Rounds, Any]]
"""A key's changes, each as a row, its rounds and its diff. Some may cancel."""


class Found(NamedTuple):
    """Changes from one run."""

    asked: Positions
    """For each, which of the hashes that were looked up is that of its key."""
    changes: Columns
    rounds: RoundColumns


class Trace:
    def __init__(self, owner: ps.Vertex, name: str, shape: Shape, depth: int) -> None:
        self._owner = owner
        self._name = name
        self._shape = shape
        self._round_names = [f"{DIFF}@{loop}" for loop in range(depth)]
        self._names = [*shape.columns, DIFF, *self._round_names]
        self._height = 0
        """How many places of the stack are in use."""
        self._loose = 0
        """How many changes the dictionary holds."""
        self._stuck_at = 0
        """How many it held when it last could not be frozen."""
        self._runs: list[Run] | None = None
        """The stack, ready to be searched. It is made from the keyed state when first needed."""

    # One key at a time

    def history(self, key: Any) -> History:
        runs = self._stack()
        loose = self._dictionary().get(key)
        history = [(row, rounds, diff) for (row, rounds), diff in loose.items()] if loose else []
        if not runs:
            return history
        key_hash, key_of, width = ps.key_hash(key), self._shape.key_of, len(self._shape.columns)
        for run in runs:
            if found := run.find(key_hash):
                rows, rounds = _tuples(found[:width]), _tuples(found[width + 1 :])
                changes = zip(rows, rounds, found[width], strict=False)
                history += [change for change in changes if key_of(change[0]) == key]
        return history

    def size_of(self, key: Any) -> int:
        """At least the length of its `history`, without reading that."""
        size = len(self._dictionary().get(key, ()))
        if runs := self._stack():
            key_hash = ps.key_hash(key)
            size += sum(run.count(key_hash) for run in runs)
        return size

    def add(self, key: Any, changes: Counts, rounds: Rounds) -> None:
        dictionary = self._dictionary()
        loose = dictionary.setdefault(key, {})
        self._loose -= len(loose)
        for row, diff in changes.items():
            add_to(loose, (row, rounds), diff)
        self._loose += len(loose)
        if not loose:
            del dictionary[key]

    def tidy(self) -> None:
        """Call this after adding."""
        if self._loose >= FREEZE_AT:
            with suppress(NotColumnar):
                self._freeze()

    # Many keys at once

    def find_all(self, hashes: Hashes) -> list[Found]:
        """The changes of every key that has one of these hashes."""
        self._freeze()
        found = []
        for run in self._stack():
            asked, batch = run.find_all(hashes)
            if len(batch):
                rounds = [batch[name].to_numpy() for name in self._round_names]
                found.append(Found(asked, batch.drop_columns(self._round_names), rounds))
        return found

    def add_all(self, changes: Columns, rounds: Rounds) -> None:
        if len(changes):
            for name, round_ in zip(self._round_names, rounds, strict=True):
                changes = changes.append_column(name, pa.array(np.full(len(changes), round_)))
            self._push(changes)

    # Recovery. The changes themselves are keyed state, which the engine saves and moves.

    def checkpoint(self) -> tuple[int, int, int]:
        return self._height, self._loose, self._stuck_at

    def restore(self, value: tuple[int, int, int]) -> None:
        self._height, self._loose, self._stuck_at = value
        self._runs = None

    def inherit(self, earlier: "Trace") -> None:
        self._height = max(self._height, earlier._height)
        self._loose = sum(map(len, self._dictionary().values()))
        self._runs = None

    # The stack

    def _stack(self) -> list[Run]:
        if self._runs is None:
            places = [list(self._place(level)) for level in range(self._height)]
            stored = [batch for batches in places for batch in batches]
            is_stack = all(len(batches) == 1 for batches in places)
            if is_stack and all(batch.schema == stored[0].schema for batch in stored):
                self._runs = [self._load(level, batch) for level, batch in enumerate(stored)]
            else:  # Keys have moved, and these are pieces of other workers' stacks.
                self._runs = []
                self._cut_to(0)
                for batch in stored:
                    self._push(batch)
        return self._runs

    def _load(self, level: int, batch: Columns) -> Run:
        run = Run(batch, self._shape.keys)
        self._store(level, run)  # Its columns may be another operator's, and the loaded ones go.
        return run

    def _push(self, batch: Columns) -> None:
        runs = self._stack()
        if runs and batch.schema != runs[0].batch.schema:
            self._thaw(batch)
            return
        level, size = len(runs), len(batch)
        while level and len(runs[level - 1]) < _GROWTH * size:
            level -= 1
            size += len(runs[level])
        if merging := [run.batch for run in runs[level:]]:
            try:
                batch = kernels.consolidated(kernels.concatenated([*merging, batch]))
            except NotColumnar:
                level = len(runs)
        self._cut_to(level)
        if len(batch):
            runs.append(Run(batch, self._shape.keys))
            self._store(level, runs[level])
            self._height += 1

    def _cut_to(self, height: int) -> None:
        del self._stack()[height:]
        for level in range(height, self._height):
            self._place(level).clear()
        self._height = height

    def _store(self, level: int, run: Run) -> None:
        place = self._place(level)
        place.clear()
        place.append(run.batch)

    def _freeze(self) -> None:
        runs, dictionary = self._stack(), self._dictionary()
        if not dictionary:
            return
        # To try again at once would cost the whole dictionary for each change.
        if self._stuck_at // 2 < self._loose < self._stuck_at * 2:
            raise NotColumnar
        self._stuck_at = self._loose
        changes = [
            (*row, diff, *rounds)
            for loose in dictionary.values()
            for (row, rounds), diff in loose.items()
        ]
        schema = runs[0].batch.schema if runs else None
        batch = as_columns(changes, self._names, schema)
        if schema and batch.schema != schema:
            raise NotColumnar
        dictionary.clear()
        self._loose = self._stuck_at = 0
        self._push(batch)

    def _thaw(self, batch: Columns) -> None:
        width = len(self._shape.columns)
        for change in as_list(batch):
            row, diff, rounds = change[:width], change[width], change[width + 1 :]
            self.add(self._shape.key_of(row), {row: diff}, rounds)

    def _dictionary(self) -> Any:
        return self._owner.context.keyed_state(self._name)

    def _place(self, level: int) -> Any:
        return self._owner.context.column_state(f"{self._name} run {level}", self._shape.keys)


def _tuples(columns: list[list[Any]]) -> Any:
    return zip(*columns, strict=True) if columns else repeat(())
