"""A worker process whose keys can move: it halts at a snapshot, and swaps its core for a new one.

Its readers, links and unfed input stay as they are, since a halted core has done nothing that the
checkpoint lacks. Markers have emptied the channels of data, so only progress can be in flight.
"""

import gc
import signal
from dataclasses import replace

from pointstamp.errors import PointstampError
from pointstamp.monitoring.meters import MeteredCore, with_meters
from pointstamp.progress.stamps import Changes
from pointstamp.recovery import pickling
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.resuming import recover
from pointstamp.runtime.codec import NODE_FRAMES, Body, Header, decode_node_frame
from pointstamp.runtime.link import Link
from pointstamp.runtime.pulse import PULSE
from pointstamp.runtime.recovering_shell import RecoveringShell, Resumption
from pointstamp.runtime.shell import Assignment, receive_assignment
from pointstamp.tracing.core import TracedRecoverableCore
from pointstamp.tracing.lines import Log
from pointstamp.tracing.pipes import LogWriter
from pointstamp.worker.effects import Effect, Saved


def run_recovering_worker(
    worker: int, supervisor: Link, peers: dict[int, Link], log: LogWriter | None = None
) -> None:
    # A service manager signals every process at once. The supervisor needs this one to save.
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    if received := receive_assignment(supervisor):
        assignment, (_, pickled) = received
        resumption = pickling.loads(pickled, "the run")
        MovingShell(assignment, resumption, worker, supervisor, peers, log).run()


class MovingShell(RecoveringShell):
    def __init__(
        self,
        assignment: Assignment,
        resumption: Resumption,
        worker: int,
        supervisor: Link,
        peers: dict[int, Link],
        log: LogWriter | None,
    ) -> None:
        self._place = assignment.plan, worker, len(peers) + 1
        self._is_metered = assignment.is_metered
        self._resumption = resumption
        self._log = log
        self._candidate: RecoverableCore | None = None
        """Restored under the new map. It takes no step until every worker has one."""
        self._laggards: set[int] = set()
        """The peers whose frames still come from the cores that have been replaced."""
        core = self._restore(resumption)
        if isinstance(core, TracedRecoverableCore) and resumption.is_recovery:
            core.log_recovery()
        super().__init__(assignment, resumption, core, supervisor, peers)

    def _restore(self, resumption: Resumption) -> RecoverableCore:
        PULSE.turn = "recover"
        try:
            core = self._new_core(resumption.manifest)
            vault = resumption.vault.for_checkpoint(resumption.manifest.carried)
            recover(core, resumption.manifest, vault, resumption.drops_unmatched_state)
        finally:
            PULSE.turn = None
        return core

    def _new_core(self, manifest: Manifest) -> RecoverableCore:
        arguments = *self._place, manifest, self._resumption.log
        if self._log is None:
            return with_meters(RecoverableCore, self._is_metered)(*arguments)
        log = Log(self._place[1], self._log)
        return with_meters(TracedRecoverableCore, self._is_metered)(log, *arguments)

    def _carry_other(self, effect: Effect) -> None:
        if isinstance(effect, Saved) and (load := self._core.routed.steering.take_load()).any():
            self._supervisor.queue(("load",), load.tobytes())
        super()._carry_other(effect)

    def _obey(self, header: Header, body: Body) -> None:
        match header:
            case ("halt",):
                self._core.must_compact = True  # No log is then replayed during the pause.
                self._scheduler.ask_for_snapshot(then_halt=True)
            case "try", manifest:
                self._try(manifest)
            case "adopt", counts:
                self._adopt(counts)
            case ("stay",):
                self._candidate = None
                self._scheduler.go_on(self._core)
            case _:
                super()._obey(header, body)

    def _hear(self, header: Header, body: Body) -> None:
        if header[0] == "adopted":
            _, peer, counts = header
            self._adopt(counts)  # The supervisor's word has reached that peer first.
            self._laggards.remove(peer)
            if not self._laggards:  # By the rules, no callback runs until all have recovered.
                self._scheduler.go_on(self._core)
                self._supervisor.send(("resumed",))
        elif not self._laggards or not self._is_stale(header):
            super()._hear(header, body)

    def _is_stale(self, header: Header) -> bool:
        """A leader drops stale sums too, so all that it passes on after it has adopted is new."""
        if header[0] not in NODE_FRAMES:
            return False
        envelope = decode_node_frame(header)
        peer = self._switchboard.last_hop(envelope) if self._switchboard else envelope.sender
        return peer in self._laggards

    def _try(self, manifest: Manifest) -> None:
        try:
            self._candidate = self._restore(replace(self._resumption, manifest=manifest))
        except PointstampError as error:
            self._supervisor.send(("tried", [], str(error)))
        else:
            self._supervisor.send(("tried", self._candidate.holdings(), None))

    def _adopt(self, counts: Changes) -> None:
        if self._candidate is None:
            return
        self._swap_in(self._candidate)
        self._candidate, self._laggards = None, set(self._peers)
        if isinstance(self._core, TracedRecoverableCore):
            self._core.log_recovery()
        for peer in self._peers.values():
            peer.send(("adopted", self._core.worker, counts))
        self.carry(self._core.begin(counts))
        self._open_switchboard()

    def _swap_in(self, core: RecoverableCore) -> None:
        core.succeed(self._core)
        if isinstance(core, MeteredCore) and isinstance(self._core, MeteredCore):
            core.meters = self._core.meters
        self._core = self._scheduler.core = core
        gc.unfreeze()  # The first core was frozen, and a cycle in its state would never be freed.
