"""The production policy, with checkpoints: a worker pauses when the supervisor has asked it to."""

from collections import deque

from pointstamp.dataflow.pacts import Gather
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.placement import last_pact, placed_edges
from pointstamp.worker.scheduler import Scheduler, Transport
from pointstamp_spec.actions import Action, Flush, Learn, Pause, Receive, Snapshot
from pointstamp_spec.graph import Crossing


class CheckpointingScheduler(Scheduler):
    core: RecoverableCore

    def __init__(self, core: RecoverableCore, transport: Transport, budget: int) -> None:
        super().__init__(core, transport, budget)
        self.is_halted = False
        """Whether it has taken a snapshot, and takes no step until it is told to go on."""
        self._is_asked = self._must_halt = False
        # Messages on these could not move to another number of workers. Draining them must end.
        self._drained = {
            edge.name for edge in placed_edges(core.plan) if Crossing.FEEDBACK not in edge.crossings
        }
        self._inherited = _gathered_messages(core)

    def ask_for_snapshot(self, then_halt: bool = False) -> None:
        self._is_asked, self._must_halt = True, then_halt

    def go_on(self, core: RecoverableCore) -> None:
        """After a halt: with the same core, or with one that was restored from its snapshot."""
        self.core, self.is_halted = core, False
        self._inherited = _gathered_messages(core)

    def accepts_input(self) -> bool:
        return not self.is_halted and super().accepts_input()

    @property
    def has_inherited_work(self) -> bool:
        """Whether its next step takes a restored message that nothing may overtake."""
        return bool(self._inherited) and not self.is_halted and not self.core.is_paused

    def _choose(self) -> Action | None:
        core = self.core
        if self.is_halted:
            return None
        if self.has_inherited_work:
            return Receive(core.worker, *self._inherited.popleft())
        if self._is_asked:
            for edge, sender in core.messages:
                if edge in self._drained:
                    return Receive(core.worker, edge, sender)
            self._is_asked = False
            return Pause(core.worker)
        if not core.is_paused:
            return super()._choose()
        if core.has_every_marker:
            self.is_halted = self._must_halt
            return Snapshot(core.worker)
        if core.announcements.size:
            return Learn(core.worker, next(iter(core.announcements)))
        return Flush(core.worker) if core.unsent else None


def _gathered_messages(core: RecoverableCore) -> deque[tuple[str, int]]:
    """The edge and the sender of each restored message of a `gather`.

    Their sender may have moved. They go first, so that what it sends next cannot overtake them.
    """
    edges = core.plan.edges
    queued = (place for place, _ in core.messages.items())
    return deque(place for place in queued if isinstance(last_pact(edges[place[0]]), Gather))
