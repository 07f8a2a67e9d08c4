"""The phases of a query as Beam transforms: a `ParDo` for each, and a grouping for each exchange.

A runner may be anywhere, so results come back as files in a folder that both sides can reach.
"""

import dataclasses
import pickle
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any
from unittest import mock

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.metrics import Metrics, MetricsFilter

from pointstamp import InputError
from pointstamp.warp.engines.shipping import ship
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.processors.routes import CLIENT, EVERYONE, Parcel, To
from pointstamp.warp.processors.steps import Task
from pointstamp.warp.statistics import Statistics

_NAMESPACE = "pointstamp.warp"
_SKIPPED = "pointstamp.skipped"
_MOST_READERS = 256
_LENGTH_BYTES = 8
_MILLION = 1_000_000
_BUILDING = threading.Lock()


@dataclasses.dataclass(frozen=True)
class Spool:
    """The folder of one run. Tasks do nothing once its file `wanted` is gone."""

    folder: str

    def open(self) -> None:
        if set(self.folder) & set("*?["):
            raise InputError(f"Beam would read *, ? and [ as a pattern in the folder {self.folder}")
        try:
            FileSystems.create(self._path("wanted")).close()
        except (OSError, ValueError) as error:
            raise InputError(f"Beam cannot write to the folder {self.folder}: {error}") from None

    def is_wanted(self) -> bool:
        return bool(FileSystems.exists(self._path("wanted")))

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        """A runner may run a task twice, even at once. A file gets its name once it is whole."""
        draft = self._path(f"draft-{uuid.uuid4()}")
        with closing(FileSystems.create(draft)) as file:
            for piece in pieces:
                file.write(len(piece).to_bytes(_LENGTH_BYTES))
                file.write(piece)
        FileSystems.rename([draft], [self._path(name)])

    def read(self, prefix: str) -> Iterator[bytes]:
        for path in self._paths(prefix):
            with closing(FileSystems.open(path)) as file:
                while length := file.read(_LENGTH_BYTES):
                    yield file.read(int.from_bytes(length))

    def remove(self) -> None:
        FileSystems.delete(self._paths(""))
        if FileSystems.exists(self.folder):  # An object store has no folders.
            FileSystems.delete([self.folder])

    def _path(self, name: str) -> str:
        return str(FileSystems.join(self.folder, name))

    def _paths(self, prefix: str) -> list[str]:
        (match,) = FileSystems.match([self._path(f"{prefix}*")])
        return sorted(each.path for each in match.metadata_list)


def add_phases(pipeline: Any, phases: Sequence[Phase], spool: Spool) -> None:
    # In a notebook, Beam would number the labels by cell, and for that it needs pandas and more.
    unlabelled = mock.patch.object(beam.pipeline, "alter_label_if_ipython", create=True)
    with _BUILDING, unlabelled:
        _add_phases(pipeline, phases, spool)


def _add_phases(pipeline: Any, phases: Sequence[Phase], spool: Spool) -> None:
    sent: list[Any] = []
    start = pipeline | beam.Impulse()
    for number, phase in enumerate(phases):
        shares = [share for share in phase.shares(_MOST_READERS) if share]
        jobs = start | f"Parts {number}" >> beam.FlatMap(_jobs_of_shares, shares or [[]])
        if len(shares) > 1:  # A runner would otherwise read them all on one worker.
            jobs = jobs | f"Spread {number}" >> beam.Reshuffle()
        if phase.exchanged:
            senders = {str(each): sent[each] for each in phase.exchanged}
            buckets = senders | f"Exchange {number}" >> beam.CoGroupByKey()
            filled = buckets | f"Buckets {number}" >> beam.MapTuple(_job_of_bucket)
            jobs = (jobs, filled) | f"Jobs {number}" >> beam.Flatten()
        sides = [beam.pvalue.AsIter(sent[each]) for each in phase.broadcast]
        run = beam.ParDo(_RunPhase(ship([phase]), spool), *sides)
        sent.append(jobs | f"Phase {number}" >> run.with_output_types(Parcel))


def has_skipped_tasks(result: Any) -> bool:
    counters = result.metrics().query(MetricsFilter().with_namespace(_SKIPPED))["counters"]
    return any(counter.result for counter in counters)


def statistics_of(result: Any) -> Statistics:
    counters = result.metrics().query(MetricsFilter().with_namespace(_NAMESPACE))["counters"]
    statistics = Statistics()
    for counter in counters:
        statistics += Statistics(**{counter.key.metric.name: counter.result})
    statistics.cpu_seconds /= _MILLION
    return statistics


def _jobs_of_shares(_: bytes, shares: list[list[int]]) -> Any:
    return [(parts, {}) for parts in shares]


def _job_of_bucket(bucket: int, received: Any) -> Any:
    return [bucket], received


class _RunPhase(beam.DoFn):  # type: ignore[misc]
    def __init__(self, shipped: bytes, spool: Spool) -> None:
        self._shipped = shipped
        self._spool = spool

    def setup(self) -> None:
        self._phase: Phase = pickle.loads(self._shipped)[0]
        self._memo: dict[int, Any] = {}

    def process(self, job: Any, *sides: Any) -> Iterator[Parcel]:
        if not self._spool.is_wanted():
            Metrics.counter(_SKIPPED, "tasks").inc()
            return
        parts, received = job
        everywhere = dict(zip(self._phase.broadcast, sides, strict=True))

        def inbox(phase: int, bucket: int) -> Any:
            if bucket == EVERYONE:
                return (packed for _, packed in everywhere[phase])
            return received[str(phase)]

        task = Task(inbox, Statistics(), memo=self._memo)
        name = str(parts[0]) if parts else "none"
        try:
            parcels = self._phase.parcels(parts, task)
            if self._phase.route == To(CLIENT):
                self._spool.write(f"rows-{name}", (packed for _, packed in parcels))
            else:
                yield from parcels
        except InputError as error:  # Trying again would not help, as it might with other errors.
            self._spool.write(f"error-{uuid.uuid4()}", [str(error).encode()])
        task.statistics.cpu_seconds = round(task.statistics.cpu_seconds * _MILLION)
        for counter, value in dataclasses.asdict(task.statistics).items():
            Metrics.counter(_NAMESPACE, counter).inc(int(value))
