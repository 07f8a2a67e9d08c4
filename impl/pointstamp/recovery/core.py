"""The worker core, with the actions that checkpoints add: pause and snapshot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pointstamp.io.marks import count_records
from pointstamp.progress.stamps import Changes, Point
from pointstamp.recovery.capture import Recorder
from pointstamp.recovery.frames import Frame
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.resident import Resident
from pointstamp.recovery.routed_groups import RoutedGroups
from pointstamp.runtime.codec import encode_batch
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Effect, Marker, Progress, Saved
from pointstamp_spec.actions import (
    Action,
    Feed,
    Flush,
    Learn,
    Notify,
    Pause,
    Receive,
    Snapshot,
    Start,
)
from pointstamp_spec.plan import Plan
from pointstamp_spec.time import Time


class RecoverableCore(WorkerCore):
    """Is made as new, is then restored, and runs once `begin` has given it everyone's counts."""

    def __init__(
        self,
        plan: Plan,
        worker: int,
        workers: int,
        manifest: Manifest,
        log: LogLimits | None = None,
    ) -> None:
        self.routed = RoutedGroups(plan, manifest.keys_for(workers))
        super().__init__(self.routed.plan, worker, workers)
        self.residents = {
            name: Resident(plan.stages[name], vertex, context, self._requests[name])
            for name, (vertex, context) in self._vertices.items()
        }
        self.recorder = Recorder(worker, manifest, self.residents, log)
        self.unstarted = [name for name, stage in plan.stages.items() if stage.starts]
        self.is_paused = False
        self.must_compact = False
        """Whether the next snapshot is to leave no log."""
        self.has_stirred = False
        """Whether anything has happened that the last snapshot does not hold."""
        self.received: int | None = 0
        """A count of records for the shell to reset. None, once it tells nothing of their cost."""
        self._fed = dict.fromkeys(plan.inputs, 0)
        self._marks_fed = dict.fromkeys(plan.inputs, 0)
        self._markers: set[int] = set()
        self._behind_markers: list[Data] = []

    # Recovery

    def _open(self) -> None:
        """What a worker holds is not known until it has been restored."""

    def holdings(self) -> Changes:
        """The counts of this worker's own messages and capabilities."""
        counts: dict[Point, int] = {}
        for point in self._occupied_points():
            counts[point] = counts.get(point, 0) + 1
        return list(counts.items())

    def begin(self, counts: Changes) -> list[Effect]:
        """Take the sum of all workers' holdings as the view."""
        self._tracker.apply(counts)
        for name in self._vertices:
            self._find_due(name)
        outputs = [(name, self._locations.inputs[name][0]) for name in self._output_epochs]
        return [effect for output in outputs for effect in self._report_completion(*output)]

    def succeed(self, halted: "RecoverableCore") -> None:
        """Take over the input of the core that this one replaces in the same process.

        That one has fed nothing since its snapshot, so the sources need not go back.
        """
        self.feedings, self._fed, self._marks_fed = halted.feedings, halted._fed, halted._marks_fed

    def starts(self) -> list[Start]:
        return [Start(self.worker, name) for name in self.unstarted]

    # Checkpoints

    @property
    def has_every_marker(self) -> bool:
        return self.is_paused and len(self._markers) == self.workers - 1

    def deliver(self, envelope: Data | Progress | Marker) -> None:
        if isinstance(envelope, Marker):
            self._markers.add(envelope.sender)
        elif isinstance(envelope, Data) and envelope.sender in self._markers:
            self._behind_markers.append(envelope)
        else:
            super().deliver(envelope)

    def enabled(self) -> list[Action]:
        if not self.is_paused:
            return [*super().enabled(), Pause(self.worker)]
        actions: list[Action] = [a for a in super().enabled() if isinstance(a, Flush | Learn)]
        return [*actions, Snapshot(self.worker)] if self.has_every_marker else actions

    def take(self, action: Action) -> list[Effect]:
        if isinstance(action, (Notify, Snapshot)):
            self.received = None
        elif isinstance(action, Receive) and self.received is not None:
            self.received += len(self.messages.peek((action.edge, action.sender))[1])
        if isinstance(action, Pause):
            self.is_paused = True
            return [Marker(self.worker)]
        if isinstance(action, Snapshot):
            return self._snapshot()
        if isinstance(action, Feed):
            binding = self.plan.stages[action.stage].binding
            batch = self.feedings.peek(action.stage).batch
            self._fed[binding] += len(batch)
            self._marks_fed[binding] += len(batch) - count_records(batch)
        elif isinstance(action, Start):
            self.unstarted.remove(action.stage)
        self.has_stirred |= isinstance(action, (Receive, Notify, Feed, Start))
        return super().take(action)

    def _call(
        self, stage: str, capabilities: Sequence[Time], callback: str, *arguments: object
    ) -> list[Effect]:
        writes = self.recorder.before_callback(stage, capabilities, callback, arguments)
        return [*writes, *super()._call(stage, capabilities, callback, *arguments)]

    def _snapshot(self) -> list[Effect]:
        epochs = {name: self.input_epochs[stage.name] for name, stage in self.plan.inputs.items()}
        writes, part = self.recorder.capture(self._queued(), epochs, self.must_compact)
        part = replace(part, routed=self.routed.save())
        is_idle = not self.messages.size and not any(self._requests.values())
        fed, marks = dict(self._fed), dict(self._marks_fed)
        saved = Saved(self.worker, part, self.holdings(), fed, is_idle, marks)
        self.is_paused = self.has_stirred = self.must_compact = False
        self._markers.clear()
        behind, self._behind_markers = self._behind_markers, []
        for message in behind:
            super().deliver(message)
        return [*writes, saved]

    def _queued(self) -> Iterator[Frame]:
        for (name, sender), (stamp, batch) in self.messages.items():
            edge = self.plan.edges[name]
            source, target = self.plan.stages[edge.source.node], self.plan.stages[edge.target.node]
            # By these, the message finds its way in a program that has been edited.
            sent_by = (source.operators or (source.name,))[-1], edge.source.number
            meant_for = (target.operators or (target.name,))[0], edge.target.number
            yield ("message", name, sender, stamp, sent_by, meant_for), encode_batch(batch, name)

    def _occupied_points(self) -> Iterator[Point]:
        for (edge, _), (stamp, _) in self.messages.items():
            name, port = self.plan.edges[edge].target
            yield stamp, self._locations.inputs[name][port]
        yield from (point for point, _ in self.capabilities())
