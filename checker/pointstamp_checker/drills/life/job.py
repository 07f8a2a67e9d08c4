"""One process of a job: the production recovery code, put together as `pointstamp.runtime` does."""

import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, cast

from pointstamp.batches import as_rows
from pointstamp.dataflow.blueprint import InputDeclaration
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.source import Position, SourceContext
from pointstamp.key_map import KeyMap
from pointstamp.recovery.bookmarks import Bookmarks, pickled_position
from pointstamp.recovery.coordinator import AnyOutbox, Coordinator
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.options import RecoveryOptions, check_fit
from pointstamp.recovery.outbox import Outbox, PromptOutbox
from pointstamp.recovery.resuming import recover
from pointstamp.recovery.scheduler import CheckpointingScheduler
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.recovery.vetting import vet
from pointstamp.runtime.codec import decode_batch, encode_batch
from pointstamp.runtime.inputs import InputHandle, drain
from pointstamp.worker.effects import Complete, Effect, Emit, Saved, Write
from pointstamp_checker.drills.disks import Access
from pointstamp_checker.drills.life.sources import Script
from pointstamp_checker.drills.life.workers import Workers
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding

_LOG_LIMITS = LogLimits(object_bytes=400, checkpoints=3)


@dataclass(frozen=True)
class Command:
    """All that a job is started with, but for its sinks."""

    plan: Plan
    workers: int
    options: RecoveryOptions
    sources: Mapping[str, Script]
    sent: Mapping[str, Script]
    """The inputs that the program sends."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Any that are not as usual."""


class Job:
    def __init__(self, command: Command, sinks: Mapping[str, Sink], access: Access) -> None:
        self.command, self.access = command, access
        plan, workers, options = command.plan, command.workers, command.options
        self.keeper = SourceKeeper(list(plan.inputs), command.sources, workers)
        self._settings = {
            "inputs": {name: self.keeper.kind_of(name) for name in plan.inputs},
            "epoch_size": None,
            "optimise": True,
            "at_least_once": options.at_least_once,
            "unnamed": {},
            **command.settings,
        }
        kind = PromptOutbox if options.at_least_once else Outbox
        self.outboxes: dict[str, AnyOutbox] = {n: kind(n, s, workers) for n, s in sinks.items()}
        weakref.finalize(self, _release, list(self.outboxes.values()))
        contexts = {name: SinkContext(name) for name in sinks}
        self.coordinator = Coordinator(plan, workers, access.store, self.outboxes, contexts)
        self.watch_input: Callable[[str, list[Feeding]], None] = lambda name, feedings: None
        self.watch: Callable[[int, Effect], None] = lambda worker, effect: None
        self._unsent: dict[str, deque[Callable[[], None]]] = {}
        """For each logged input, what its thread has yet to do."""
        self._has_run = False

    def vet(self) -> None:
        vet(self.coordinator, self.keeper, self._check_fit)

    def begin_run(self) -> None:
        coordinator, command = self.coordinator, self.command
        self.keeper.load(coordinator.recover(self._settings, self._admit))
        self.cores = [self._restored(w, coordinator.manifest) for w in range(command.workers)]
        counts = coordinator.admit(core.holdings() for core in self.cores)
        coordinator.publish()
        self.workers = Workers(self.cores, self._hear, CheckpointingScheduler)
        self.workers.horizons = [-1] * command.workers
        self._bookmarks: list[dict[str, Bookmarks]] = [{} for _ in self.cores]
        self._positions: list[dict[str, bytes]] = [{} for _ in self.cores]
        for worker, core in enumerate(self.cores):
            self.workers.ports[worker].carry(core.begin(counts))
            self.workers.schedulers[worker].start()
            for name, positions in sorted(self.keeper.positions.items()):
                self._read_share(worker, name, positions[worker])
            for name, log in self.keeper.logs.items():
                for next_epoch, body in log.resend(worker):
                    batch = decode_batch(body, name) if body else []
                    self.workers.send(worker, name, Feeding(batch, next_epoch))
        for name in () if self._has_run else self.keeper.logs:
            self._read_logged(name)
        self._has_run = True

    def step(self, random: Random) -> bool:
        """Returns False if there is nothing to do."""
        logs, horizon = self.keeper.logs, max(self.workers.horizons)
        unsent = [d for name, d in self._unsent.items() if d and logs[name].epoch <= horizon + 1]
        if (unsent and random.random() < 0.15) or not self.workers.step(random):
            if not unsent:
                return False
            random.choice(unsent).popleft()()
        return True

    def ask(self, is_last: bool, then_halt: bool = False) -> None:
        for core, scheduler in zip(self.cores, self._schedulers(), strict=True):
            core.must_compact = is_last
            scheduler.ask_for_snapshot(then_halt)
            self.workers.awake[core.worker] = None

    def try_keys(self, key_map: KeyMap) -> list[RecoverableCore]:
        """The cores that the halted workers would have under another map."""
        manifest = self.coordinator.manifest.with_keys(key_map)
        return [self._restored(core.worker, manifest) for core in self.cores]

    def adopt(self, cores: list[RecoverableCore]) -> None:
        counts = self.coordinator.admit(core.holdings() for core in cores)
        self.workers.drop_progress()
        for core in cores:
            core.succeed(self.cores[core.worker])
        self.cores[:] = cores
        self.go_on()
        for core, port in zip(cores, self.workers.ports, strict=True):
            port.carry(core.begin(counts))

    def go_on(self) -> None:
        for core, scheduler in zip(self.cores, self._schedulers(), strict=True):
            scheduler.go_on(core)
            self.workers.awake[core.worker] = None

    def _schedulers(self) -> list[CheckpointingScheduler]:
        return cast(list[CheckpointingScheduler], self.workers.schedulers)

    def commit(self, now: float) -> None:
        coordinator, keeper = self.coordinator, self.keeper
        snapshots = [coordinator.snapshots[core.worker] for core in self.cores]
        frames = keeper.frames(snapshots, self._positions)
        evidence = keeper.evidence(keeper.places(snapshots), coordinator.manifest.inputs)
        coordinator.commit(frames, evidence, now)

    def log_news(self) -> None:
        if frames := [f for log in self.keeper.volatile if log.has_news for f in log.news()]:
            self.coordinator.amend(frames)

    def _check_fit(self, manifest: Manifest) -> None:
        command = self.command
        check_fit(manifest, self._settings, command.plan, command.options.drop_unmatched_state)

    def _admit(self, manifest: Manifest) -> None:
        self._check_fit(manifest)
        self.keeper.verify(manifest)

    def _restored(self, worker: int, manifest: Manifest) -> RecoverableCore:
        command = self.command
        log = _LOG_LIMITS if command.options.checkpoint_mode == "log" else None
        core = RecoverableCore(command.plan, worker, command.workers, manifest, log)
        recover(core, manifest, self.coordinator.vault, command.options.drop_unmatched_state)
        return core

    def _hear(self, worker: int, effect: Effect) -> None:
        self.watch(worker, effect)
        if isinstance(effect, Emit):
            body = bytes(encode_batch(as_rows(effect.batch), f"output {effect.output!r}"))
            self.outboxes[effect.output].emit(worker, effect.epoch, len(effect.batch), body)
        elif isinstance(effect, Complete):
            self.outboxes[effect.output].complete(worker, effect.epoch)
        elif isinstance(effect, Write):
            self.coordinator.vault.keep(*effect)
        elif isinstance(effect, Saved):
            self._positions[worker] = {
                name: pickled_position(name, bookmarks.position(effect.fed[name]))
                for name, bookmarks in self._bookmarks[worker].items()
            }
            self.coordinator.hear_snapshot(effect)
            self.coordinator.hear_written(worker)

    # Inputs. A reader runs to its end at once, and what it does is queued.

    def _read_share(self, worker: int, name: str, start: Position) -> None:
        def feed(feedings: dict[int, Feeding]) -> None:
            for feeding in feedings.values():
                self.workers.send(worker, name, feeding)

        bookmarks = self._bookmarks[worker][name] = Bookmarks(start)
        if self.coordinator.manifest.input_epoch(name) is not None:
            context = SourceContext(name, reader=worker, readers=self.command.workers)
            handle = InputHandle(_declaration(name), 1, feed)
            drain(self.command.sources[name], context, handle, start, bookmarks.note)

    def _read_logged(self, name: str) -> None:
        log = self.keeper.logs[name]
        deeds = self._unsent[name] = deque()

        def note_bookmark(records: int, bookmark: Any, epoch: int) -> None:
            deeds.append(partial(log.note_bookmark, bookmark, epoch))

        def feed(feedings: dict[int, Feeding]) -> None:
            deeds.append(partial(self._deliver, name, feedings))

        ordered = self.command.plan.inputs[name].ordered
        handle = InputHandle(_declaration(name, ordered), self.command.workers, feed)
        handle._resume(log)
        if log.is_closed:
            return
        if name in self.command.sources:
            source = self.command.sources[name]
            drain(source, SourceContext(name), handle, log.position, note_bookmark)
            return
        script = self.command.sent[name]
        for piece in script.after(script.pieces, handle.records):
            if piece.epoch != handle.epoch:
                handle.advance(piece.epoch)
            handle.send_batch(script.batch(piece))
        handle.close()

    def _deliver(self, name: str, feedings: dict[int, Feeding]) -> None:
        log = self.keeper.logs[name]
        for worker, (batch, _) in feedings.items():
            if len(batch):
                log.append(worker, len(batch), encode_batch(batch, name))
        for worker, feeding in feedings.items():
            log.move_to(feeding.next_epoch)
            self.workers.send(worker, name, feeding)
        self.watch_input(name, list(feedings.values()))


def _release(outboxes: list[AnyOutbox]) -> None:
    """A simulated process dies without a word to its sinks, and leaves its temporary files."""
    for outbox in outboxes:
        if isinstance(outbox, PromptOutbox):
            outbox._held.close()


def _declaration(name: str, ordered: bool = False) -> InputDeclaration:
    """A program's batches have been through the flow's own declaration already."""
    return InputDeclaration(name, None, prefers_arrow=True, ordered=ordered)
