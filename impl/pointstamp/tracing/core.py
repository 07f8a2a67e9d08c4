"""Worker cores that log their steps. A job without a trace uses none of this."""

from collections import defaultdict, deque
from typing import Any

from pointstamp.progress.accumulator import Shares
from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Changes, Stamp
from pointstamp.recovery.core import RecoverableCore
from pointstamp.tracing.lines import Fields, Log, written_time
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Complete, Data, Effect, Marker, Progress
from pointstamp.worker.notifications import Requests
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive, Start
from pointstamp_spec.plan import Stage
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch


class TracedCore(WorkerCore):
    """A step is logged before its effects are returned.

    So wherever a worker is killed, its log has every step that another process has heard of.
    """

    def __init__(self, log: Log, *arguments: Any) -> None:
        self._log = log
        self._sent: list[Fields] = []
        self._requested: list[Fields] = []
        self._shares: defaultdict[int, deque[Shares]] = defaultdict(deque)
        """For the sums that wait to be learnt, by the leader that sent them."""
        super().__init__(*arguments)

    def deliver(self, envelope: Data | Progress | Marker) -> None:
        if isinstance(envelope, Progress) and envelope.shares:
            self._shares[envelope.sender].append(envelope.shares)
        super().deliver(envelope)

    def take(self, action: Action) -> list[Effect]:
        fields = self._consumed_by(action)
        self._sent.clear()
        self._requested.clear()
        effects = super().take(action)
        if isinstance(action, Start | Feed | Receive | Notify):
            fields |= self._outcome(action, effects)
        elif complete := [effect for effect in effects if isinstance(effect, Complete)]:
            fields["complete"] = {self.plan.outputs[name].name: epoch for name, epoch in complete}
        self._log.add("digest" if "shares" in fields else type(action).__name__.lower(), fields)
        return effects

    def _consumed_by(self, action: Action) -> Fields:
        match action:
            case Receive(_, edge, sender):
                return _queued(edge, sender, *self.messages.peek((edge, sender)))
            case Notify(_, stage, time):
                return {"stage": stage, "time": written_time(time)}
            case Start(_, stage) | Feed(_, stage):
                return {"stage": stage}
            case Flush():
                return {"changes": self._written_changes(list(self.unsent.items()))}
            case Learn(_, sender):
                changes = self._written_changes(self.announcements.peek(sender))
                if sums := self._shares.get(sender):
                    return {"shares": sums.popleft(), "changes": changes}
                return {"sender": sender, "changes": changes}
        return {}

    def _outcome(self, action: Action, effects: list[Effect]) -> Fields:
        self._sent += [_sent(*effect[1:]) for effect in effects if isinstance(effect, Data)]
        if isinstance(action, Feed) and (epoch := self.input_epochs[action.stage]) is not None:
            self._requested.append(_claim(None, Time(epoch)))
        outcome = {"sent": self._sent, "requested": self._requested}
        return {name: items for name, items in outcome.items() if items}

    def _enqueue(self, edge: str, sender: int, stamp: Stamp, batch: Batch) -> None:
        # What a worker sends to itself is no effect, so this is the only place to see it.
        if sender == self.worker:
            self._sent.append(_sent(self.worker, edge, stamp, batch))
        super()._enqueue(edge, sender, stamp, batch)

    def _build(self, stage: Stage) -> None:
        super()._build(stage)
        frontiers = [self._tracker.frontiers[port] for port in self._locations.inputs[stage.name]]
        self._requests[stage.name] = _NotedRequests(frontiers, self._requested)

    def _written_changes(self, changes: Changes) -> list[list[Any]]:
        return [[*self._port(at), written_time(time), change] for (time, at), change in changes]

    def _port(self, location: int) -> tuple[str, str, int]:
        stage = self._locations.stage_of[location]
        if location in (inputs := self._locations.inputs[stage]):
            return stage, "in", inputs.index(location)
        return stage, "out", self._locations.outputs[stage].index(location)


class TracedRecoverableCore(TracedCore, RecoverableCore):
    def log_recovery(self) -> None:
        """Log what has been restored, so that it can be compared with what was saved."""
        times = [(name, self.start_time(name)) for name in self.unstarted]
        times += [(name, Time(e)) for name, e in self.input_epochs.items() if e is not None]
        claims = [{"stage": stage, **_claim(None, time)} for stage, time in times]
        claims += [
            {"stage": stage, **_claim(*request)}
            for stage, requests in self._requests.items()
            for request in requests.pending()
        ]
        queue = [_queued(*channel, *message) for channel, message in self.messages.items()]
        self._log.add("recover", {"claims": claims, "queue": queue})


class _NotedRequests(Requests):
    def __init__(self, input_frontiers: list[CountedAntichain], notes: list[Fields]) -> None:
        super().__init__(input_frontiers)
        self._notes = notes

    def add(self, guarantee: Stamp, capability: Time | None) -> bool:
        self._notes.append(_claim(guarantee, capability))
        return super().add(guarantee, capability)


def _sent(receiver: int, edge: str, stamp: Stamp, batch: Batch) -> Fields:
    return {"edge": edge, "receiver": receiver, "time": written_time(stamp), "records": len(batch)}


def _queued(edge: str, sender: int, stamp: Stamp, batch: Batch) -> Fields:
    return {"edge": edge, "sender": sender, "time": written_time(stamp), "records": len(batch)}


def _claim(guarantee: Stamp | None, capability: Time | None) -> Fields:
    return {"guarantee": written_time(guarantee), "capability": written_time(capability)}
