"""What one process of a job was seen to do, against which its own figures are checked.

The supervisor times checkpoints and bounds its memory by those figures, and reports them to users.
"""

import math
from base64 import b64decode
from typing import NamedTuple

from pointstamp.batches import as_rows
from pointstamp.recovery.input_log import InputLog
from pointstamp.recovery.inspection import inspect_store
from pointstamp.recovery.outbox import Outbox
from pointstamp.runtime.codec import encode_batch
from pointstamp.runtime.outputs import Collector
from pointstamp.worker.effects import Complete, Effect, Emit, Saved
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.drills.life.job import Job
from pointstamp_spec.program import Feeding


class Place(NamedTuple):
    """How far a logged input has got."""

    records: int = 0
    records_in_epoch: int = 0
    epoch: int = 0
    is_closed: bool = False

    @classmethod
    def of(cls, log: InputLog) -> "Place":
        return cls(log.records, log.records_in_epoch, log.epoch, log.is_closed)

    def after(self, feedings: list[Feeding]) -> "Place":
        records = sum(len(feeding.batch) for feeding in feedings)
        epoch = feedings[0].next_epoch if feedings else self.epoch
        in_epoch = self.records_in_epoch + records if epoch in (None, self.epoch) else 0
        return Place(self.records + records, in_epoch, epoch or self.epoch, epoch is None)


class _Emitted(NamedTuple):
    worker: int
    output: str
    epoch: int
    size: int


class Accounts:
    def __init__(self, job: Job, drill: Drill) -> None:
        self._job, self._drill = job, drill
        job.watch, job.watch_input = self._note, self._note_input
        self.places: dict[str, Place] = {}
        self._input_bytes = dict.fromkeys(job.keeper.logs, 0)
        self.begin_run()

    def begin_run(self) -> None:
        self._emitted: list[_Emitted] = []
        """Since the last commit."""
        self._uncut: list[_Emitted] = []
        self._carried: list[_Emitted] = []
        """From after the last checkpoint's cut, and before its commit."""
        self._complete: dict[tuple[str, int], float] = {}

    def note_commit(self) -> None:
        self._carried, self._emitted = list(self._uncut), []
        self._input_bytes = {name: log.size for name, log in self._job.keeper.logs.items()}

    def check_outboxes(self) -> None:
        for name, outbox in self._job.outboxes.items():
            emitted = [each for each in self._emitted if each.output == name]
            if not isinstance(outbox, Outbox):
                least = sum(each.size for each in emitted if outbox.is_held(each.epoch))
                is_within = least <= outbox.staged_bytes <= sum(each.size for each in emitted)
                self._drill.require(is_within, "staged", "The held output is miscounted.")
                continue
            staged = emitted + [each for each in self._carried if each.output == name]
            size = sum(each.size for each in staged)
            self._drill.require_equal(outbox.staged_bytes, size, "size of the staged output")
            workers = range(self._job.command.workers)
            turn = min(self._complete.get((name, worker), 0) for worker in workers)
            turn -= isinstance(outbox.sink, Collector)
            has_news = any(each.epoch <= turn for each in staged)
            self._drill.require_equal(outbox.has_news, has_news, "claim to have output to publish")

    def check_listing(self, taken_at: float, stored: dict[str, bytes]) -> None:
        """Just after a commit, the listing describes it, and the folder holds nothing else."""
        job, require_equal = self._job, self._drill.require_equal
        manifest = job.coordinator.manifest
        (listing,) = inspect_store(job.access.store)
        filed = [name for name in manifest.objects if name not in manifest.carried]
        objects = [stored[name].partition(b"\n")[2] for name in filed]
        objects += map(b64decode, manifest.carried.values())
        claims = [name for name in stored if name.startswith("claim")]
        found = listing.job, listing.run, listing.taken_at, listing.workers, listing.faults
        expected = manifest.job, len(claims), taken_at, job.command.workers, list[str]()
        require_equal(found, expected, "listing")
        size = len(objects), sum(map(len, objects))
        require_equal((listing.objects, listing.bytes), size, "listed size")
        sizes = {name: job.access.store.size(name) for name in [*filed, "absent"]}
        require_equal(sizes, {name: len(stored.get(name, b"")) for name in sizes}, "stored sizes")
        require_equal(f"manifest-{listing.number:08d}" in stored, True, "listed number")
        require_equal(listing.inputs, self._epochs, "listed epochs of the inputs")
        require_equal(listing.operators, sorted(self._holders), "listed operators")
        require_equal(listing.finished, manifest.is_finished, "listed end")
        frontiers = {name: outbox.part.frontier for name, outbox in job.outboxes.items()}
        require_equal({n: listing.outputs[n] for n in frontiers}, frontiers, "listed outputs")
        # What a worker writes ahead for the next checkpoint is no garbage.
        ahead = f"object-{manifest.run:08d}-{manifest.serial + 1:08d}"
        garbage = {name for name in stored if not name.startswith(("claim", "manifest", ahead))}
        require_equal(garbage - set(manifest.objects), set(), "garbage")
        for name, source in job.command.sources.items():
            readers = job.command.workers if source.parallel else 1
            is_closed = self._epochs[name] is None
            is_closed = is_closed if source.parallel else self.places[name].is_closed
            evidence = {"readers": readers, "is_closed": is_closed, "checkpoints": taken_at}
            require_equal(manifest.inputs[name], evidence, "evidence of what was read")

    @property
    def _epochs(self) -> dict[str, int | None]:
        epochs = {}
        for name in self._job.command.plan.inputs:
            each = (part.epochs[name] for part in self._job.coordinator.manifest.workers)
            epochs[name] = min((epoch for epoch in each if epoch is not None), default=None)
        return epochs

    @property
    def _holders(self) -> set[str]:
        return {name for part in self._job.coordinator.manifest.workers for name in part.holders}

    def _note(self, worker: int, effect: Effect) -> None:
        core, require = self._job.cores[worker], self._drill.require
        if isinstance(effect, Emit):
            require(core.has_stirred, "unstirred", "A worker has output, and wants no checkpoint.")
            size = len(encode_batch(as_rows(effect.batch), f"output {effect.output!r}"))
            self._emitted.append(_Emitted(worker, effect.output, effect.epoch, size))
            self._uncut.append(self._emitted[-1])
        elif isinstance(effect, Complete):
            epoch = math.inf if effect.epoch is None else effect.epoch
            self._complete[effect.output, worker] = epoch
        elif isinstance(effect, Saved):
            require(not core.has_stirred, "stirred", "A worker that has just saved has news.")
            requests = [each.requests for each in core.residents.values()]
            require(not effect.is_idle or not any(requests), "idle", "It still awaits something.")
            self._uncut = [each for each in self._uncut if each.worker != worker]

    def _note_input(self, name: str, feedings: list[Feeding]) -> None:
        log = self._job.keeper.logs[name]
        self.places[name] = self.places[name].after(feedings)
        self._drill.require_equal(Place.of(log), self.places[name], "place of an input")
        self._input_bytes[name] += sum(len(encode_batch(b, name)) for b, _ in feedings if len(b))
        self._drill.require_equal(log.size, self._input_bytes[name], "size of an input's log")
