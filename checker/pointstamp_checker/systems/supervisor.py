"""The production coordinator, store and file sink, on a simulated disk."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pointstamp.io.disk import make_durable_folder
from pointstamp.io.formats import Format, Syntax
from pointstamp.io.sink import SinkContext
from pointstamp.io.writing.committed_sink import CommittedSink
from pointstamp.io.writing.spoolers import Spooler
from pointstamp.operators.steps import unchanged
from pointstamp.recovery.coordinator import Coordinator
from pointstamp.recovery.frames import Frame, pack, unpack
from pointstamp.recovery.outbox import Outbox
from pointstamp.recovery.store import FolderStore
from pointstamp.runtime.codec import decode_batch, encode_batch
from pointstamp.worker.effects import Complete, Effect, Emit, Saved, Write
from pointstamp_checker.history import Released
from pointstamp_checker.snapshots import Composite, records_of
from pointstamp_checker.systems.disk import SimulatedDisk
from pointstamp_spec.program import Feeding, Program
from pointstamp_spec.vertex import Batch

_OUTPUTS = Path("/simulated-outputs")
_CHECKPOINTS = "/simulated-checkpoints"


class SimulatedSupervisor:
    """One supervisor process. Its disk outlives it."""

    def __init__(self, program: Program, disk: SimulatedDisk) -> None:
        self._program = program
        self._disk = disk
        self._fed_before: Counter[tuple[int, str]] = Counter()
        make_durable_folder(disk, _OUTPUTS)
        outboxes = {
            name: Outbox(name, _AnyRecordSink(path, disk), program.workers)
            for name, path in _files(program).items()
        }
        contexts = {name: SinkContext(name) for name in outboxes}
        store = FolderStore(_CHECKPOINTS, disk)
        self.coordinator = Coordinator(program.plan, program.workers, store, outboxes, contexts)

    def recover(self) -> int:
        """Begin a run. Returns the number of the commit from which it does, or 0."""
        frames = self.coordinator.recover({}, admit=lambda manifest: None)
        self._fed_before = Counter({(w, name): int(fed) for (_, name, w), fed in frames})
        return int(self.coordinator.manifest.taken_at or 0)

    def remaining_program(self) -> Program:
        """The scripts from the saved positions on."""
        parts, scripts = self.coordinator.manifest.workers, {}
        for (worker, name), script in self._program.scripts.items():
            epoch = parts[worker].epochs[name] if parts else 0
            scripts[worker, name] = _after(script, self._fed_before[worker, name], epoch)
        return replace(self._program, scripts=scripts)

    def hear(self, worker: int, effect: Effect) -> None:
        coordinator = self.coordinator
        if isinstance(effect, Emit):
            body = bytes(encode_batch(effect.batch, f"output {effect.output!r}"))
            coordinator.outboxes[effect.output].emit(worker, effect.epoch, len(effect.batch), body)
        elif isinstance(effect, Complete):
            coordinator.outboxes[effect.output].complete(worker, effect.epoch)
        elif isinstance(effect, Write):
            coordinator.vault.put_new(*effect)
        elif isinstance(effect, Saved):
            coordinator.hear_snapshot(effect)
            coordinator.hear_written(worker)

    def commit(self, number: int) -> None:
        """The number goes in place of the time, so that recovery tells which commit it found."""
        positions: list[Frame] = [
            (("position", name, worker), b"%d" % (self._fed_before[worker, name] + records))
            for worker, saved in self.coordinator.snapshots.items()
            for name, records in saved.fed.items()
        ]
        self.coordinator.commit(positions, {}, now=number)


def read_outputs(program: Program, disk: SimulatedDisk, are_whole: bool) -> list[Released]:
    """What a reader of the output files sees now."""
    contents = {name: disk.peek(path) for name, path in _files(program).items()}
    return [
        Released(name, content, _decode(content) if are_whole else None)
        for name, content in contents.items()
    ]


def _files(program: Program) -> dict[str, Path]:
    return {name: _OUTPUTS / str(number) for number, name in enumerate(program.plan.outputs)}


def _after(script: tuple[Feeding, ...], records: int, epoch: int | None) -> tuple[Feeding, ...]:
    fed, reached = 0, 0
    for taken, (batch, next_epoch) in enumerate(script):
        if (fed, reached) == (records, epoch):
            return script[taken:]
        fed, reached = fed + len(batch), -1 if next_epoch is None else next_epoch
    return ()


def _decode(content: bytes) -> tuple[tuple[int, Hashable], ...]:
    records: list[tuple[int, Hashable]] = []
    try:
        for (epoch,), body in unpack(memoryview(content)):
            records += [(epoch, each) for each in records_of(decode_batch(bytes(body), "output"))]
    except Exception:
        records.append((records[-1][0] if records else 0, Composite("unreadable bytes")))
    return tuple(records)


class _AnyRecordSink(CommittedSink):
    """The production sink for a file, in a format that holds any record, with its epoch."""

    def __init__(self, path: Path, disk: SimulatedDisk) -> None:
        super().__init__(str(path), Format(Syntax.CONSOLE), _FrameSpooler(), disk)

    def write(self, epoch: int, records: Any) -> None:
        super().write(epoch, ((epoch,), encode_batch(records, "output")))


class _FrameSpooler(Spooler):
    state = None

    def begin(self, context: SinkContext, state: Any) -> None:
        self._frames: list[Frame] = []

    def encoder(self) -> Callable[[Batch], Any]:
        return unchanged

    def add(self, records: Frame) -> None:
        self._frames.append(records)

    def take(self, is_first: bool, is_last: bool) -> bytes:
        frames, self._frames = self._frames, []
        return b"".join(pack(frames))
