"""The steps of a trace, in the specification's terms."""

from dataclasses import dataclass, field
from typing import Any

from pointstamp.tracing.lines import SUPERVISOR_LOG
from pointstamp_checker.traces.fields import (
    Fields,
    MalformedError,
    number,
    one_of,
    row,
    shown,
    text,
    time,
)
from pointstamp_checker.traces.header import Header
from pointstamp_spec import actions
from pointstamp_spec.actions import SUPERVISOR, Action
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Edge, Stage
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp

_COMMON = "worker", "seq", "action"
_OUTCOME = *_COMMON, "sent", "requested"
_SENT = "edge", "receiver", "time", "records"
_QUEUED = "edge", "sender", "time", "records"
_CLAIM = "guarantee", "capability"

_OF_WORKERS = {
    "start": (*_OUTCOME, "stage"),
    "feed": (*_OUTCOME, "stage"),
    "receive": (*_OUTCOME, *_QUEUED),
    "notify": (*_OUTCOME, "stage", "time"),
    "flush": (*_COMMON, "changes", "complete"),
    "learn": (*_COMMON, "sender", "changes", "complete"),
    "digest": (*_COMMON, "shares", "changes", "complete"),
    "pause": _COMMON,
    "snapshot": _COMMON,
    "recover": (*_COMMON, "claims", "queue"),
}
_OF_SUPERVISOR: dict[str, Action] = {
    "commit": actions.Commit(),
    "publish": actions.Publish(),
    "crash": actions.Crash(SUPERVISOR),
    "resume": actions.Crash(SUPERVISOR),
    "move": actions.Crash(SUPERVISOR),
}


@dataclass(slots=True)
class Step:
    """An action, with what its worker says came of it. A message's payload is its size."""

    action: Action
    line: int = 0
    seq: int = 0
    stage: str | None = None
    """The stage whose callback it runs."""
    received: Message | None = None
    sent: tuple[Message, ...] = ()
    requested: frozenset[Claim] = frozenset()
    changes: Bag[Pointstamp] | None = None
    """What it announced or learnt, if it says."""
    shares: dict[int, int] = field(default_factory=dict)
    """For a sum, how many announcements of each worker it has. `action` learns the first."""
    complete: dict[str, int | None] = field(default_factory=dict)
    restored: tuple[frozenset[Claim], tuple[Message, ...]] | None = None
    resumes: bool = False
    """Whether it is a crash that came before the trace began."""
    moves: bool = False
    """Whether it is a crash after which the workers share out what the checkpoint holds anew."""


class StepReader:
    """Checks all that can be told of a step from the header alone."""

    def __init__(self, header: Header) -> None:
        self._plan = header.plan
        self._workers = header.workers

    def read(self, value: dict[str, Any], line: int) -> Step:
        if value.get("worker") == SUPERVISOR_LOG:
            kind = one_of(value.get("action"), "the supervisor's action", _OF_SUPERVISOR)
            fields = Fields(value, f"a {kind} step", _COMMON)
            step = Step(_OF_SUPERVISOR[kind], resumes=kind == "resume", moves=kind == "move")
        else:
            kind = one_of(value.get("action"), "a worker's action", _OF_WORKERS)
            fields = Fields(value, f"a {kind} step", _OF_WORKERS[kind])
            step = self._step(kind, self._worker(fields, "worker"), fields)
        step.line, step.seq = line, number(fields["seq"], '"seq"')
        return step

    def _step(self, kind: str, worker: int, fields: Fields) -> Step:
        match kind:
            case "receive":
                message = self._queued(fields, worker)
                action = actions.Receive(worker, message.channel.edge, message.channel.sender)
                target = self._plan.stages[message.pointstamp.location.stage]
                step = self._callback(action, target, fields)
                step.received = message
                return step
            case "notify":
                stage = self._stage(fields["stage"], Role.VERTEX)
                at = time(fields["time"], stage.depth)
                return self._callback(actions.Notify(worker, stage.name, at), stage, fields)
            case "start":
                stage = self._stage(fields["stage"], Role.VERTEX)
                return self._callback(actions.Start(worker, stage.name), stage, fields)
            case "feed":
                stage = self._stage(fields["stage"], Role.INPUT)
                return self._callback(actions.Feed(worker, stage.name), stage, fields)
            case "flush":
                return self._progress(actions.Flush(worker), fields)
            case "learn":
                return self._progress(actions.Learn(worker, self._worker(fields, "sender")), fields)
            case "digest":
                shares = self._shares(fields)
                step = self._progress(actions.Learn(worker, next(iter(shares))), fields)
                step.shares = shares
                return step
            case "recover":
                held = fields.objects("claims", ("stage", *_CLAIM))
                claims = frozenset(_claim(each, self._stage(each["stage"])) for each in held)
                queue = [self._queued(each, worker) for each in fields.objects("queue", _QUEUED)]
                return Step(actions.Recover(worker), restored=(claims, tuple(queue)))
        return Step(actions.Pause(worker) if kind == "pause" else actions.Snapshot(worker))

    def _callback(self, action: Action, stage: Stage, fields: Fields) -> Step:
        sent = [self._sent(each, action.worker, stage) for each in fields.objects("sent", _SENT)]
        requested = frozenset(_claim(each, stage) for each in fields.objects("requested", _CLAIM))
        return Step(action, stage=stage.name, sent=tuple(sent), requested=requested)

    def _progress(self, action: Action, fields: Fields) -> Step:
        changes = Bag(map(self._change, fields.items("changes"))) if "changes" in fields else None
        complete = fields.get("complete", {})
        if not isinstance(complete, dict):
            raise MalformedError(f'"complete" must be a JSON object, not {shown(complete)}')
        for stage, epoch in complete.items():
            self._stage(stage, Role.OUTPUT)
            if epoch is not None:
                number(epoch, "an epoch")
        return Step(action, changes=changes, complete=complete)

    def _shares(self, fields: Fields) -> dict[int, int]:
        rows = [row(each, "sender", "announcements") for each in fields.items("shares")]
        shares = {
            number(sender, "a sender", 0, self._workers - 1): number(share, "a share", least=1)
            for sender, share in rows
        }
        if not shares or len(shares) < len(rows):
            raise MalformedError('"shares" must name at least one worker, and none twice')
        return shares

    def _change(self, value: Any) -> tuple[Pointstamp, int]:
        name, side, port, at, change = row(value, "stage", "side", "port", "time", "change")
        stage = self._stage(name)
        ports = stage.inputs if one_of(side, "a side", ("in", "out")) == "in" else stage.outputs
        if number(port, "a port") >= ports:
            raise MalformedError(f"stage {shown(name)} has no {side}put port {port}")
        if type(change) is not int:
            raise MalformedError(f"a change must be a whole number, not {shown(change)}")
        return Pointstamp(Location(name, side, port), time(at, stage.depth)), change

    def _sent(self, fields: Fields, sender: int, stage: Stage) -> Message:
        edge = self._edge(fields["edge"])
        if edge.source.node != stage.name:
            raise MalformedError(f"edge {shown(edge.name)} does not leave {shown(stage.name)}")
        return self._message(fields, edge, sender, self._worker(fields, "receiver"))

    def _queued(self, fields: Fields, receiver: int) -> Message:
        edge = self._edge(fields["edge"])
        return self._message(fields, edge, self._worker(fields, "sender"), receiver)

    def _message(self, fields: Fields, edge: Edge, sender: int, receiver: int) -> Message:
        stage, port = edge.target
        arrival = time(fields["time"], self._plan.stages[stage].depth)
        return Message(
            Channel(edge.name, sender, receiver),
            Pointstamp(Location(stage, "in", port), arrival),
            number(fields.get("records", 1), '"records"'),
        )

    def _worker(self, fields: Fields, name: str) -> int:
        return number(fields[name], f'"{name}"', 0, self._workers - 1)

    def _stage(self, name: Any, role: Role | None = None) -> Stage:
        stage = self._plan.stages.get(text(name, "a stage's name"))
        if stage is None or role not in (None, stage.role):
            raise MalformedError(
                f"the header has no {role.value if role else 'stage'} {shown(name)}"
            )
        return stage

    def _edge(self, name: Any) -> Edge:
        if text(name, "an edge's name") not in self._plan.edges:
            raise MalformedError(f"the header has no edge {shown(name)}")
        return self._plan.edges[name]


def _claim(fields: Fields, stage: Stage) -> Claim:
    guarantee, capability = (
        None if fields[name] is None else time(fields[name], stage.depth) for name in _CLAIM
    )
    return Claim(stage.name, guarantee, capability)
