"""A `.wfl` program as a dataflow of its own, which can be checkpointed, checked and explored.

Each phase is a vertex. A record is (bucket or shard, sender, packed batch), and those of the input
`shards` have no batch: they say what is to be read.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from pointstamp import Dataflow, InputError, Stream, Time, Vertex
from pointstamp.support.ipc import unpack
from pointstamp.syntax.source import Source
from pointstamp.warp.catalogue import Catalogue
from pointstamp.warp.engines import in_process
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.plan import Stage
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.processors.planner import phases_of
from pointstamp.warp.processors.steps import Task
from pointstamp.warp.python_values import python_rows
from pointstamp.warp.statistics import Statistics
from pointstamp.warp.wfl.interpreter import Interpreter

Record = tuple[int, int, bytes]

_NO_PART = -9
"""For the task that each phase runs even if it has nothing to read."""


def load(path: Path, params: Mapping[str, Any] | None = None) -> Dataflow:
    """Each parameter is a data set's folder. The output `result` has the last statement's rows."""
    host = _Loader(Catalogue(params or {}))
    interpreter = Interpreter(host)
    query = interpreter.evaluate(Source.read(path))
    if query is None:
        raise InputError(f"{path} ends with no query, so it has nothing to put out")
    plan = query.plan()
    if unused := set(params or {}) - set(host.opened):
        raise InputError(f"{path} reads no data set called {min(unused)!r}")
    phases = phases_of(plan)
    tasks = [
        (part, number, b"")
        for number, phase in enumerate(phases)
        for part in phase.shares(1)[0] or [_NO_PART]
    ]
    flow = Dataflow()
    shards = flow.input("shards", default=[tasks], sample=[tasks])
    # With this in their names, no vertex takes up the checkpoint of other data or another query.
    files = [
        str(file.relative_to(each.path)) for each in host.opened.values() for file in each.files()
    ]
    version = zlib.crc32(repr([*interpreter.texts, files]).encode())
    sent: list[Stream[Any]] = []
    for number, phase in enumerate(phases):
        own = shards.filter(partial(_is_for, number)).concat(*(sent[n] for n in phase.exchanged))
        sides = [sent[each].broadcast() for each in phase.broadcast]
        vertex = partial(_Runner, phase, number)
        name = f"phase-{number}-{version:08x}"
        sent.append(own.exchange(_bucket_of).apply(vertex, *sides, name=name))
    sent[-1].flat_map(_rows_of).output("result", columns=plan.schema.names)
    return flow


class _Loader:
    """The host while a program is read. What it collects on the way is computed at once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.opened: dict[str, Database] = {}

    def names(self) -> Sequence[str]:
        return list(self._catalogue)

    def open(self, name: str) -> Database:
        return self.opened.setdefault(name, self._catalogue.open(name))

    def run(self, plan: Stage) -> pa.Table:
        return in_process.run(plan)

    def save(self, plan: Stage, name: str, indices: Sequence[str]) -> int:
        raise InputError("a flow writes no file of its own: bind its output `result` instead")

    def export(self, plan: Stage, path: Path, format: str, makes_folder: bool = False) -> int:
        return self.save(plan, str(path), ())


class _Runner(Vertex):
    """Its phase is no part of its state, so it is neither saved nor compared."""

    def __init__(self, phase: Phase, number: int) -> None:
        self.phase: Callable[[], Phase] = lambda: phase
        self.number = number
        self.broadcast: dict[Time, list[Record]] = {}

    def checkpoint(self) -> Any:
        return self.broadcast

    def restore(self, value: Any) -> None:
        self.broadcast = value

    def on_recv(self, port: int, record: Record, time: Time) -> None:
        part, _, packed = record
        if port:
            self.broadcast.setdefault(time, []).append(record)
        elif packed or self.phase().broadcast:
            self.context.keyed_state("waiting", time).setdefault(part, []).append(record)
        else:
            self._run(part, [], {}, time)
            return
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        everywhere = self.broadcast.pop(time, [])
        memo: dict[int, Any] = {}
        waiting = self.context.keyed_state("waiting", time)
        for part in sorted(waiting):
            # Sorted, so that even the rounding of floats is the same under every schedule.
            self._run(part, sorted([*waiting[part], *everywhere]), memo, time)
        self.context.discard_state(time)

    def _run(self, part: int, received: list[Record], memo: dict[int, Any], time: Time) -> None:
        def inbox(sender: int, bucket: int) -> Iterator[bytes]:
            return (record[2] for record in received if record[:2] == (bucket, sender))

        parts = [] if part == _NO_PART else [part]
        for bucket, packed in self.phase().parcels(parts, Task(inbox, Statistics(), memo=memo)):
            self.send_by(0, (bucket, self.number, packed), time)


def _is_for(number: int, record: Record) -> bool:
    return record[1] == number


def _bucket_of(record: Record) -> int:
    return record[0]


def _rows_of(record: Record) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in python_rows(unpack(record[2]))]
