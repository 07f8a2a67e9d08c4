"""The supervisor of a job with checkpoints: it times them, and replaces workers that are lost."""

import atexit
import logging
import math
import time
from functools import partial
from typing import Any

from pointstamp.errors import FencedError, JobError, PointstampError, WorkerLostError
from pointstamp.io.patience import impatiently
from pointstamp.monitoring.checkpoints import CheckpointNotes
from pointstamp.monitoring.sample import Checkpoints
from pointstamp.recovery import pickling
from pointstamp.recovery.coordinator import Coordinator
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.options import RecoveryOptions, check_fit
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.recovery.vetting import vet
from pointstamp.runtime.cadence import Cadence
from pointstamp.runtime.codec import Body, Header
from pointstamp.runtime.logging_supervisor import LoggingSupervisor
from pointstamp.runtime.moving_shell import run_recovering_worker
from pointstamp.runtime.pulse import Patience
from pointstamp.runtime.recovering_shell import Resumption
from pointstamp.runtime.site import Workers
from pointstamp.runtime.supervisor import Briefing
from pointstamp.support.wording import counted
from pointstamp.tracing.recorder import TraceRecorder

_LOGGER = logging.getLogger("pointstamp")

_SILENCE_SECONDS = 10.0


class RecoveringSupervisor(LoggingSupervisor):
    def __init__(
        self,
        briefing: Briefing,
        coordinator: Coordinator,
        keeper: SourceKeeper,
        options: RecoveryOptions,
        settings: dict[str, Any],
        trace: TraceRecorder | None,
        notes: CheckpointNotes,
    ) -> None:
        super().__init__(briefing, coordinator, keeper, trace)
        self.prompt_outputs: frozenset[str] = frozenset()
        """Those whose complete epochs are committed at once."""
        self._notes = notes
        self._options = options
        self._settings = settings
        self._patience = Patience(min(_SILENCE_SECONDS, options.hang_timeout), options.hang_timeout)
        self._loss: WorkerLostError | None = None
        self._losses_in_a_row = 0

    @property
    def is_finished(self) -> bool:
        return self._started_at > 0 and self._coordinator.manifest.is_finished

    def checkpoints(self) -> Checkpoints:
        return self._notes.read()

    # Runs

    def _supervise(self) -> None:
        # Workers ignore the SIGTERM with which multiprocess would end them as Python exits.
        at_exit = partial(self.abort, JobError("the program has ended"))
        atexit.register(at_exit)
        super()._supervise()
        atexit.unregister(at_exit)

    def _launch(self) -> None:
        while not self._must_end:
            try:
                self._begin_run()
                return
            except WorkerLostError as error:
                self._count_loss(error)

    def _begin_run(self) -> None:
        coordinator, options = self._coordinator, self._options
        if not coordinator.ledger.run:
            vet(coordinator, self.keeper, self._check_fit)
        self.keeper.load(coordinator.recover(self._settings, self._admit))
        self._notes.note_resumption()
        is_recovery = bool(coordinator.manifest.workers) or self.restarts > 0
        if self._trace and is_recovery and not self.restarts:
            self._trace.log_break("resume", "from the checkpoint of an earlier command")
        log = LogLimits() if options.checkpoint_mode == "log" else None
        resumption = Resumption(
            coordinator.vault,
            coordinator.manifest,
            self.keeper.positions,
            log,
            options.drop_unmatched_state,
            is_recovery,
        )
        assignment = self._briefing()
        self._connect(run_recovering_worker, self._patience)
        readies = self._brief(("assignment", pickling.dumps(resumption)), assignment)
        counts = coordinator.admit(ready[1] for ready in readies)
        self._publish()
        if self._trace and is_recovery:
            self._trace.log("publish")
        if not self.restarts:
            self._warn_of_what_is_over()

        self._is_asking = self._is_last = self._has_got_further = False
        self._cadence = Cadence(
            coordinator, self.keeper, options.checkpoint_every, is_recovery, self.prompt_outputs
        )
        self._readers: dict[int, dict[str, bytes]] = {}
        self._fed_by_readers = 0
        with self._changed:
            self._go(("go", counts))
            for name, input_log in self.keeper.logs.items():
                for worker in range(self._workers):
                    for next_epoch, body in input_log.resend(worker):
                        self._send_feeding(worker, (("feed", name, next_epoch), body))

    def _warn_of_what_is_over(self) -> None:
        if self._coordinator.manifest.is_finished:
            folder = self._coordinator.ledger.store.location
            _LOGGER.warning("the job in %s has already finished, so it reads no input", folder)
            return
        for log in self.keeper.volatile:
            if log.is_closed:
                _LOGGER.warning("input %r has already ended, so it is not read", log.name)

    def _check_fit(self, manifest: Manifest) -> None:
        check_fit(
            manifest, self._settings, self._coordinator.plan, self._options.drop_unmatched_state
        )

    def _admit(self, manifest: Manifest) -> None:
        self._check_fit(manifest)
        self.keeper.verify(manifest)

    def _worker_ended(self, cluster: Workers, error: PointstampError) -> None:
        if isinstance(error, WorkerLostError):
            with self._changed:
                if cluster is self._cluster:
                    self._loss = error
                    self._changed.notify_all()
                    self._wake()
            cluster.kill()
        else:
            super()._worker_ended(cluster, error)

    def _await_reason(self) -> BaseException:
        with self._changed:
            self._changed.wait_for(lambda: self._loss or self._must_end)
        return self._loss if self._loss and not self._must_end else super()._await_reason()

    def _count_loss(self, error: WorkerLostError) -> None:
        self._disconnect(patience=0)
        self._notes.note_end()
        if self._trace:
            self._trace.log_break("crash", str(error))
        self._loss = None
        self._losses_in_a_row += 1
        if self._losses_in_a_row > self._options.max_restarts:
            times = self._options.max_restarts
            raise JobError(
                f"{error}, after {counted(times, 'restart')} that got no further. "
                "Running the job again resumes from its last checkpoint"
            )
        _LOGGER.warning("%s; restarting from the last checkpoint", error)
        if error.has_hung:
            # It may only have been slow.
            self._patience = Patience(*(2 * seconds for seconds in self._patience))
        self.restarts += 1
        with self._changed:
            self.records_in = self._records_safe

    def end(self, error: BaseException | None = None) -> None:
        ledger = self._coordinator.ledger
        # A newer run deletes and overtakes this one's files, which looks like all sorts of harm.
        if isinstance(error, PointstampError) and not self._must_end and ledger.run:
            try:
                with impatiently():
                    ledger.check_fence()
            except FencedError as fenced:
                error = fenced
            except PointstampError:
                pass
        super().end(error)

    def abort(self, error: BaseException) -> None:
        super().end(error)  # Without a look at the store, which may be silent.
        super().abort(error)

    # Checkpoints

    def _run(self) -> None:
        try:
            self._serve_to_the_end()
        except BaseException as error:
            self._fail_and_log(error)
            raise
        if not self._coordinator.is_in_doubt:
            self._log_news()

    def _serve_to_the_end(self) -> None:
        while not self._must_end and not (self._loss and self._is_stopping):
            if self._loss:
                self._count_loss(self._loss)
                self._launch()
            elif not self._coordinator.can_commit:
                self._serve(timeout=max(0, min(self._log_if_due(), self._ask_if_due())))
            else:
                self._commit()
                if self._is_last or self._coordinator.manifest.is_finished:
                    break

    def _ask_if_due(self) -> float:
        """Returns how long it may be until this has to be called again."""
        if self._is_asking:
            return math.inf
        self._is_last = self._is_stopping or not self._unfinished
        if not self._is_last and (wait := self._cadence.wait()) > 0:
            return wait
        self._ask(("checkpoint", self._is_last))
        return math.inf

    def _ask(self, header: Header) -> None:
        self._is_asking = True
        self._notes.note_asking()
        self._cadence.note_asking()
        self._tell_all(header)

    def _tell_all(self, header: Header) -> None:
        with self._changed:
            for link in self._links:
                link.send(header)

    def _commit(self) -> None:
        coordinator, workers = self._coordinator, range(self._workers)
        snapshots = [coordinator.snapshots[worker] for worker in workers]
        with self._changed:
            self._take_news()  # In case a sink fails before the commit.
            frames = self.keeper.frames(snapshots, [self._readers[worker] for worker in workers])
            places = self.keeper.places(snapshots)
            fed = sum(saved.records(name) for saved in snapshots for name in self.keeper.positions)
            self._records_safe += fed - self._fed_by_readers
            self._fed_by_readers = fed
        evidence = self.keeper.evidence(places, coordinator.manifest.inputs)
        coordinator.commit(frames, evidence, time.time())
        self._unlogged = []
        self._notes.note_commit()
        if self._trace:
            self._trace.log("commit")
        self._publish()
        if self._trace:
            self._trace.log("publish")
        self.keeper.note_commit()
        self._is_asking = False
        self._notes.note_end()
        if self._has_got_further:
            self._losses_in_a_row = 0

    def _publish(self) -> None:
        self._coordinator.publish()
        with self._changed:
            self._changed.notify_all()

    def _hear(self, worker: int, header: Header, body: Body) -> None:
        match header:
            case ("stirred",):
                self._cadence.stirred.add(worker)
            case "saved", saved, positions:
                self._has_got_further |= worker in self._cadence.stirred
                self._cadence.stirred.discard(worker)
                self._readers[worker] = positions
                self._coordinator.hear_snapshot(saved)
            case "object", name:
                self._coordinator.vault.keep(name, [body])
            case ("written",):
                self._coordinator.hear_written(worker)
            case _:
                super()._hear(worker, header, body)
