"""A worker process under checkpoints: it restores itself, pauses when asked, and saves."""

from dataclasses import dataclass
from time import monotonic

from pointstamp.io.source import Position
from pointstamp.monitoring.reports import Report
from pointstamp.recovery.bookmarks import Bookmarks, pickled_position
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.scheduler import CheckpointingScheduler
from pointstamp.recovery.vault import Vault
from pointstamp.runtime.codec import Body, Header
from pointstamp.runtime.link import Link
from pointstamp.runtime.pacing import Pacer
from pointstamp.runtime.pulse import PULSE
from pointstamp.runtime.saver import Saver
from pointstamp.runtime.shell import Assignment, Shell
from pointstamp.worker.effects import Effect, Saved, Write
from pointstamp_spec.program import Feeding


@dataclass(frozen=True)
class Resumption:
    """What a worker is told of the run that it joins."""

    vault: Vault
    manifest: Manifest
    positions: dict[str, list[Position]]
    """For each parallel source, where each reader begins."""
    log: LogLimits | None
    drops_unmatched_state: bool
    is_recovery: bool
    """Whether it follows a crash or a checkpoint, and is not the job's first."""


class RecoveringShell(Shell):
    _core: RecoverableCore
    _scheduler: CheckpointingScheduler

    def __init__(
        self,
        assignment: Assignment,
        resumption: Resumption,
        core: RecoverableCore,
        supervisor: Link,
        peers: dict[int, Link],
    ) -> None:
        super().__init__(assignment, core, supervisor, peers)
        self._scheduler = CheckpointingScheduler(core, self, assignment.budget)
        self._manifest = resumption.manifest
        self._starts = {name: starts[core.worker] for name, starts in resumption.positions.items()}
        self._bookmarks = {name: Bookmarks(start) for name, start in self._starts.items()}
        self._offered_epochs = {
            name: core.input_epochs[stage.name] for name, stage in assignment.plan.inputs.items()
        }
        self._saver = Saver(resumption.vault, self._waiter.wake)
        self._pacer = Pacer()
        self._has_reported_stir = False

    def _ready(self) -> Header:
        return "ready", self._core.holdings()

    def _begin(self, go: Header) -> None:
        self.carry(self._core.begin(go[1]))
        PULSE.turn = "start"
        self._start()
        PULSE.turn = None
        for declaration, source, context in self._assignment.sources:
            name = declaration.name
            if self._manifest.input_epoch(name) is not None:
                bookmarks = self._bookmarks[name]
                self._readers.start(
                    declaration, source, context, self._starts[name], bookmarks.note
                )

    def _turn(self) -> bool:
        if self._saver.error:
            raise self._saver.error
        while self._saver.finished:
            self._saver.finished.pop()
            self._supervisor.send(("written",))
        began = PULSE.turn = monotonic()
        self._core.received = 0
        is_busy = super()._turn()
        PULSE.turn = None
        pace = self._core.received or 0, monotonic() - began
        if self._pacer.is_worth_telling(*pace):
            self._pacer.heed(*pace)
            for peer in self._peers.values():
                peer.send(("pace", *pace))
        if self._core.has_stirred and not self._has_reported_stir:
            self._has_reported_stir = True
            self._supervisor.send(("stirred",))
        return is_busy

    def _report(self) -> Report | None:
        if report := super()._report():
            report.is_paused = self._core.is_paused
        return report

    def _carry_other(self, effect: Effect) -> None:
        if isinstance(effect, Write) and self._saver.vault.would_carry(effect.chunks):
            self._supervisor.queue(("object", effect.name), b"".join(effect.chunks))
        elif isinstance(effect, Write):
            self._saver.write(effect)
        elif isinstance(effect, Saved):
            positions = {
                name: pickled_position(name, bookmarks.position(effect.fed[name]))
                for name, bookmarks in self._bookmarks.items()
            }
            self._supervisor.send(("saved", effect, positions))
            if self._saver.is_idle:
                self._supervisor.send(("written",))
            else:
                self._saver.finish()
            self._has_reported_stir = False
        else:
            super()._carry_other(effect)

    def _obey(self, header: Header, body: Body) -> None:
        if header[0] == "checkpoint":
            self._core.must_compact = header[1]
            self._scheduler.ask_for_snapshot()
        else:
            super()._obey(header, body)

    def _hear(self, header: Header, body: Body) -> None:
        if header[0] == "pace":
            self._pacer.heed(*header[1:])
        else:
            super()._hear(header, body)

    def _accepts_input(self) -> bool:
        return not self._core.feedings.size and super()._accepts_input()

    def _admit(self) -> None:
        room = self._pacer.limit
        while self._intake and room > 0:
            name, (batch, next_epoch) = self._intake.popleft()
            epoch = self._offered_epochs[name]
            if epoch is None:
                continue  # This worker's input had closed by the checkpoint.
            if len(batch) > self._pacer.limit:
                self._intake.appendleft((name, Feeding(batch[self._pacer.limit :], next_epoch)))
                batch, next_epoch = batch[: self._pacer.limit], epoch
            # A source that is read again passes through epochs that are over.
            self._offered_epochs[name] = None if next_epoch is None else max(epoch, next_epoch)
            self._offer(name, Feeding(batch, self._offered_epochs[name]))
            self._pacer.note_feeding(len(batch))
            room -= len(batch)
