"""The history of a run: what the runtime was seen to do, from outside."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pointstamp_checker.moves import Move
from pointstamp_checker.snapshots import Records, show
from pointstamp_spec.actions import SUPERVISOR, Action, Notify, Receive
from pointstamp_spec.time import Time

_EVENTS_ON_ONE_LINE = 4
_EVENTS_SHOWN = 24
_NEXT_LINE = "\n" + " " * 8


@dataclass(frozen=True, slots=True)
class Started:
    worker: int
    stage: str
    time: Time

    def __str__(self) -> str:
        return f"{self.stage} starts"


@dataclass(frozen=True, slots=True)
class Received:
    worker: int
    stage: str
    port: int
    time: Time
    records: Records

    def __str__(self) -> str:
        return f"{_port(self.stage, self.port)} gets {show(self.records)} at {self.time}"


@dataclass(frozen=True, slots=True)
class Notified:
    worker: int
    stage: str
    time: Time

    def __str__(self) -> str:
        return f"{self.stage} is notified at {self.time}"


@dataclass(frozen=True, slots=True)
class Sent:
    worker: int
    stage: str
    port: int
    time: Time
    records: Records
    as_columns: Records | None = None
    """The same records as rows of a table, if an edge from this port makes them into one."""

    def __str__(self) -> str:
        return f"{_port(self.stage, self.port)} sends {show(self.records)} at {self.time}"


@dataclass(frozen=True, slots=True)
class Requested:
    worker: int
    stage: str
    guarantee: Time
    capability: Time | None

    def __str__(self) -> str:
        return f"{self.stage} asks for {self.guarantee}"


@dataclass(frozen=True, slots=True)
class Published:
    worker: int
    output: str
    epoch: int
    records: Records

    def __str__(self) -> str:
        return f"output {self.output!r} gets {show(self.records)} in epoch {self.epoch}"


@dataclass(frozen=True, slots=True)
class Completed:
    """The worker promised to publish nothing before `epoch`; or, with None, nothing at all."""

    worker: int
    output: str
    epoch: int | None

    def __str__(self) -> str:
        extent = "" if self.epoch is None else f" before epoch {self.epoch}"
        return f"output {self.output!r} is complete{extent}"


@dataclass(frozen=True, slots=True)
class Finished:
    worker: int

    def __str__(self) -> str:
        return f"worker {self.worker} is done"


@dataclass(frozen=True, slots=True)
class LeftBehind:
    """At the end of an epoch, an operator in event time has work that its watermark has reached."""

    worker: int
    stage: str
    time: Time
    what: str
    position: int
    watermark: int

    def __str__(self) -> str:
        return f"{self.stage} still has {self.what}"


# Only runs with checkpoints have the following.


@dataclass(frozen=True, slots=True)
class Acted:
    """The events up to the next of these belong to this action's callback."""

    worker: int
    action: Action

    def __str__(self) -> str:
        return ""


@dataclass(frozen=True, slots=True)
class Snapshotted:
    worker: int

    def __str__(self) -> str:
        return ""


@dataclass(frozen=True, slots=True)
class Committed:
    """If a fault struck during the commit, only recovery will show whether it took effect."""

    worker: ClassVar[int] = SUPERVISOR
    number: int
    is_certain: bool

    def __str__(self) -> str:
        return f"it {'is' if self.is_certain else 'would be'} checkpoint {self.number}"


@dataclass(frozen=True, slots=True)
class Released:
    """What a reader finds in an output's file, after a publication or at a crash."""

    worker: ClassVar[int] = SUPERVISOR
    output: str
    content: bytes
    records: tuple[tuple[int, Hashable], ...] | None
    """Each with its epoch. None at a crash, when the last may be torn."""

    def __str__(self) -> str:
        records = [record for _, record in self.records or ()]
        return f"the file of {self.output!r} holds {show(records)}" if records else ""


@dataclass(frozen=True, slots=True)
class Crashed:
    worker: ClassVar[int] = SUPERVISOR
    fault: str | None
    """The kind of disk fault that cut the step short, if one did."""

    def __str__(self) -> str:
        return f"the disk's fault strikes ({self.fault})" if self.fault else ""


@dataclass(frozen=True, slots=True)
class Resumed:
    worker: ClassVar[int] = SUPERVISOR
    number: int

    def __str__(self) -> str:
        return f"the job resumes from {f'checkpoint {self.number}' if self.number else 'its start'}"


_OfWorkers = Started | Received | Notified | Sent | Requested | Published | Completed | Finished
Event = _OfWorkers | LeftBehind | Acted | Snapshotted | Committed | Released | Crashed | Resumed


class Step(NamedTuple):
    move: Move
    events: list[Event]

    def __str__(self) -> str:
        happenings = [text for text in map(str, self.events) if text]
        if len(happenings) > _EVENTS_SHOWN:
            half = _EVENTS_SHOWN // 2
            happenings[half:-half] = [f"({len(happenings) - _EVENTS_SHOWN:,} more)"]
        if not happenings:
            return str(self.move)
        # The first event of a callback says all that the action would, and more.
        is_callback = isinstance(self.move, Receive | Notify)
        subject = f"worker {self.move.worker}" if is_callback else self.move
        if len(happenings) > _EVENTS_ON_ONE_LINE:
            return _NEXT_LINE.join([f"{subject}:", *happenings])
        return f"{subject}: {'; '.join(happenings)}"


def _port(stage: str, port: int) -> str:
    return f"{stage}[{port}]" if port else stage
