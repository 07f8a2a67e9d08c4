"""A running job at one moment. The monitor's ``/sample`` is a `Sample` as JSON.

There, each class is an object with these fields, and a time is ``[epoch, [counters]]``. Stages
and edges have their names in the plan. Counts include work that a restart has made the job repeat,
so they never fall. Workers are looked at one by one, so a sample is not a consistent cut.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from pointstamp_spec.time import Time

State = Literal["starting", "running", "recovering", "ended"]
HolderKind = Literal["input", "messages", "notification", "callback", "unannounced", "in-transit"]
WaitKind = Literal[
    "input", "callback", "loop", "output", "checkpoint", "silence", "start", "unknown"
]


@dataclass(frozen=True)
class StageSample:
    records_in: int = 0
    """For an input, what it has been fed."""
    records_out: int = 0
    """For an output, what it has handed on towards its sink."""
    rate_in: float = 0
    """Records a second, over the last two seconds or so."""
    rate_out: float = 0
    busy_seconds: float = 0
    """The time that its finished steps have taken."""
    notifications: int = 0
    """How many times have one pending."""
    earliest_notifications: list[Time] = field(default_factory=list)
    capabilities: int = 0
    """How many are held, by an open input or by pending notifications."""
    earliest_capabilities: list[Time] = field(default_factory=list)
    frontiers: list[list[Time]] = field(default_factory=list)
    """One for each input port. An empty one says that nothing more can arrive."""


@dataclass(frozen=True)
class EdgeSample:
    records: int = 0
    """How many its target has received."""
    rate: float = 0
    queued_messages: int = 0
    """Those that have reached the receiving worker, and wait there."""
    queued_records: int = 0
    queued_bytes: int = 0
    """An estimate."""


@dataclass(frozen=True)
class Holder:
    """A pointstamp that could result in a time on a frontier, and so keeps it there."""

    kind: HolderKind
    """An open input, queued messages, a pending notification's capability, or a callback that is
    running. Where none of those explains a time, it is unannounced: a worker is done with it, and
    has yet to say so. Failing that, it is in transit: a message on its way, or news that some
    worker has yet to hear."""
    stage: str
    port: int | None
    """The input port. None stands for a capability at all of the stage's outputs."""
    time: Time
    workers: list[int]
    """Those that hold it. Of what is in transit, that is not known."""
    messages: int = 0
    records: int = 0


@dataclass(frozen=True)
class Frontier:
    """At one input port, the least times on any worker's frontier."""

    stage: str
    port: int
    times: list[Time]
    holders: list[Holder]


@dataclass(frozen=True)
class Callback:
    """The step that a worker is taking."""

    stage: str
    name: Literal["on_start", "on_batch", "on_notify", "feed", "encoder"]
    """``on_batch`` includes ``on_recv``. The last two are the steps of an input and an output."""
    time: Time | None
    seconds: float


@dataclass(frozen=True)
class WorkerSample:
    worker: int
    silent_seconds: float
    """How long it has left a question unanswered. If above 0, the rest is its last answer."""
    callback: Callback | None
    stack: list[str]
    """Where it is, outside pointstamp's own code. The innermost call is last."""
    is_congested: bool
    """Whether it is over its budget, which holds back the sources on every worker."""
    is_held_back: bool
    """Whether it is refusing input, as back-pressure."""
    input_backlog_bytes: int
    """What the calling process has read for it, and it has yet to take."""
    has_unwritten_input: bool
    """Whether the calling process has not even been able to send some of that."""
    peer_backlog_bytes: int
    """What it has for other workers, and their sockets have not taken."""
    output_backlog_bytes: int
    stages: dict[str, StageSample]
    edges: dict[str, EdgeSample]


@dataclass(frozen=True)
class InputSample:
    stage: str
    epoch: int | None
    """The earliest at which any worker has it open, or None once it is closed."""
    workers: list[int]
    """Those that have it at that epoch."""
    idle_seconds: float
    """How long those have had nothing from it. It is 0 while they have some yet to feed."""


@dataclass(frozen=True)
class EventTimeSample:
    low_watermark: int | float | None
    """For dates, a float of seconds since 1970. None until it has moved, and at the input's end."""
    late_records: int

    def __str__(self) -> str:
        low = self.low_watermark
        date = None
        with suppress(ValueError, OverflowError, OSError):  # It may be before the year 1.
            date = datetime.fromtimestamp(low, UTC) if isinstance(low, float) else None
        watermark = "no low watermark" if low is None else f"low watermark {date or low}"
        return f"{watermark}, {self.late_records:,} late"


@dataclass(frozen=True)
class LoopSample:
    epoch: int
    """The earliest that has something in the loop."""
    round: int
    """The highest that it has been seen to reach, as a time's counter."""
    seconds: float
    """For how long the rounds were seen to rise, up to that one."""
    round_seconds: float
    """How long it has been at that round."""


@dataclass(frozen=True)
class SinkCall:
    method: str
    seconds: float
    stack: list[str]


@dataclass(frozen=True)
class OutputSample:
    stage: str
    records: int
    """How many have come out. With checkpoints, how many are published."""
    epoch: int | None
    """The first that is not complete in the sink, or None if all are."""
    call: SinkCall | None
    """The call that its sink, or a subscriber, has yet to return from."""


@dataclass(frozen=True)
class Checkpoint:
    taken_at: float
    """In seconds since 1970."""
    age_seconds: float
    bytes: int | None
    """Of all the objects that it needs, also those that it shares with earlier checkpoints."""
    duration_seconds: float | None
    """From when the workers were asked until it was committed. None for an earlier command's."""


@dataclass(frozen=True)
class PendingCheckpoint:
    phase: Literal["pausing", "writing", "committing", "publishing"]
    workers: list[int]
    """Those that the phase waits for. One that has paused only waits for the others to do so."""
    seconds: float


@dataclass(frozen=True)
class Checkpoints:
    committed: int
    """Since this command began."""
    last: Checkpoint | None
    pending: PendingCheckpoint | None
    moves: int = 0
    """How often key ranges have changed workers, since this command began."""
    pause_seconds: float = 0
    """For all those moves together."""
    last_pause_seconds: float | None = None


@dataclass(frozen=True)
class Wait:
    """Something that the job has been waiting for."""

    kind: WaitKind
    subject: str
    """Such as ``input 'clicks'`` or ``worker 1``."""
    seconds: float
    text: str
    """The whole of it, in words."""
    stack: list[str] = field(default_factory=list)
    delays_checkpoint: bool = False


@dataclass(frozen=True)
class Sample:
    state: State = "starting"
    taken_at: float = 0
    """In seconds since 1970."""
    seconds: float = 0
    """Since the workers were first ready."""
    still_seconds: float = 0
    """Since a worker was last seen to take a step, or an output to get further."""
    restarts: int = 0
    workers: list[WorkerSample] = field(default_factory=list)
    stages: dict[str, StageSample] = field(default_factory=dict)
    """Summed over the workers, as are the edges."""
    edges: dict[str, EdgeSample] = field(default_factory=dict)
    frontiers: list[Frontier] = field(default_factory=list)
    """Empty unless every worker has been heard from since the job began to run."""
    inputs: dict[str, InputSample] = field(default_factory=dict)
    event_time: dict[str, EventTimeSample] = field(default_factory=dict)
    """For each input that has it."""
    loops: dict[str, LoopSample] = field(default_factory=dict)
    """Those that have something in them, by name."""
    outputs: dict[str, OutputSample] = field(default_factory=dict)
    checkpoints: Checkpoints | None = None
    """None for a job without them."""
    waits: list[Wait] = field(default_factory=list)
    """Those that have lasted a second, or long enough to be logged."""
