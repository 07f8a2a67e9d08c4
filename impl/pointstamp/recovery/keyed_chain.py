"""Saves one worker's keyed state as a chain of objects, each with what changed since the last.

The chain is kept short without ever writing all the state at once. A *sweep* lists the keys, and
each checkpoint then writes some of them again. When none is left, every entry is in an object from
the sweep's start on, and the older ones are dropped.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from pointstamp.recovery.frames import Frame, optional_time_of, size_of, time_of
from pointstamp.recovery.resident import Resident
from pointstamp.worker.state import Changes, KeyedTable, TableName

# A sweep begins when the chain has this many objects, or twice as many entries as are live.
_SWEEP_FROM_OBJECTS = 64
# A checkpoint sweeps 1.5 bytes for each that changed, and this share of the state besides.
_SWEEP_PER_CHANGE = 1.5
_SWEEP_SHARE = 1 / 128
_LEAST_SWEEP_BYTES = 64 << 10
# A crash abandons a sweep, so only this bounds the chain of a job that keeps crashing.
_MOST_OBJECTS = 512

# Other threads cannot run while one frame is pickled, and the heartbeat is such a thread.
_ENTRIES_PER_FRAME = 1 << 16


class KeyedChain:
    def __init__(self, residents: Mapping[str, Resident]) -> None:
        self.objects: list[str] = []
        self._residents = residents
        self._sizes: list[tuple[int, int]] = []
        """The bytes and the entries of each object."""
        self._unswept: dict[tuple[str, TableName], list[Any]] = {}
        self._swept_from: int | None = None

    @property
    def size(self) -> int:
        return sum(size for size, _ in self._sizes)

    def extend(self, name: str) -> list[Frame]:
        """The frames of the next object, which joins the chain as `name` if there are any."""
        discards: list[Frame] = [
            (("discard", stage, time), b"")
            for stage, resident in self._residents.items()
            for time in resident.context.store.take_discarded()
        ]
        tables = dict(self._tables())
        changes = {place: table.take_changes() for place, table in tables.items()}
        written = [frame for place in tables for frame in self._frames(place, changes[place])]

        live = sum(map(len, tables.values()))
        partial = [place for place in tables if not changes[place].whole]
        if not any(tables[place] for place in partial) or self._wants_sweep(live):
            self._swept_from = len(self.objects)
            self._unswept = {place: list(reversed(tables[place].entries)) for place in partial}
        self._unswept = {place: self._unswept[place] for place in partial if place in self._unswept}
        swept = list(self._sweep(tables, self._allowance(live, size_of(written))))

        frames = [*discards, *swept, *written] if live else []
        if frames:
            self._append(name, frames)
        if self._swept_from is not None and not self._unswept:
            del self.objects[: self._swept_from], self._sizes[: self._swept_from]
            self._swept_from = None
        return frames

    def load(self, name: str, frames: list[Frame], stages: Iterable[str]) -> None:
        """Apply the next object of a stored chain, to the vertices of these stages."""
        wanted = set(stages)
        for (kind, stage, time, *rest), body in frames:
            if stage not in wanted:
                continue
            resident = self._residents[stage]
            if kind == "discard":
                resident.context.store.discard(time_of(time))
                continue
            table_name, keys, whole, _ = rest
            keys = None if keys is None else tuple(keys)
            entries = resident.context.store.keyed(table_name, optional_time_of(time), keys).entries
            deleted, written = resident.pickling.loads(body)
            if whole:
                entries.clear()
            for key in deleted:
                entries.pop(key, None)
            entries.update(written)
        self._append(name, frames)

    def mark_saved(self) -> None:
        """What the vertices hold now is what the chain holds."""
        for resident in self._residents.values():
            resident.context.store.take_discarded()
        for _, table in self._tables():
            table.take_changes()

    def forget(self) -> None:
        """Start a new chain. This is only for tables whose changes have never been taken."""
        self.objects, self._sizes = [], []

    def _tables(self) -> Iterator[tuple[tuple[str, TableName], KeyedTable]]:
        for stage, resident in self._residents.items():
            yield from (((stage, name), table) for name, table in resident.context.store.tables())

    def _append(self, name: str, frames: list[Frame]) -> None:
        self.objects.append(name)
        entries = sum(label[-1] for label, _ in frames if label[0] == "table")
        self._sizes.append((size_of(frames), entries))

    def _stored_entries(self) -> int:
        return sum(entries for _, entries in self._sizes)

    def _wants_sweep(self, live: int) -> bool:
        is_long = len(self.objects) >= _SWEEP_FROM_OBJECTS
        return self._swept_from is None and (is_long or self._stored_entries() > 2 * live)

    def _allowance(self, live: int, changed_bytes: int) -> float:
        if len(self.objects) >= _MOST_OBJECTS:
            return float("inf")
        live_bytes = self.size * min(live / max(self._stored_entries(), 1), 1)
        return max(
            _LEAST_SWEEP_BYTES, _SWEEP_PER_CHANGE * changed_bytes + _SWEEP_SHARE * live_bytes
        )

    def _sweep(
        self, tables: Mapping[tuple[str, TableName], KeyedTable], allowance: float
    ) -> Iterator[Frame]:
        for place, keys in list(self._unswept.items()):
            entries, count = tables[place].entries, 1
            while keys and allowance > 0:
                taken = reversed(keys[-count:])
                written = {key: entries[key] for key in taken if key in entries}
                del keys[-count:]
                frames = list(self._frames(place, Changes(False, [], written)))
                yield from frames
                size = size_of(frames)
                allowance -= size
                # Sizes are not known beforehand, so the steps grow only as far as they would fit.
                count = max(1, int(count * min(2, allowance / (size + 1))))
            if not keys:
                del self._unswept[place]

    def _frames(self, place: tuple[str, TableName], changes: Changes) -> Iterator[Frame]:
        stage, name = place
        whole, deleted, written = changes
        if not (whole or deleted or written):
            return
        items = iter(written.items())
        for start in range(0, max(len(written), 1), _ENTRIES_PER_FRAME):
            is_one_frame = len(written) <= _ENTRIES_PER_FRAME
            some = written if is_one_frame else dict(islice(items, _ENTRIES_PER_FRAME))
            gone = [] if start else deleted
            label = "table", stage, *name, whole and not start, len(some) + len(gone)
            yield label, self._residents[stage].pickling.dumps((gone, some))
