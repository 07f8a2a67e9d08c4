"""What a worker says of itself, read from its core by another thread.

Nothing here changes the core, or waits for it. So a worker that is stuck can still report, and one
that nobody asks does no work for it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pointstamp.eventtime.injector import Injector
from pointstamp.eventtime.timeline import BEGINNING, END
from pointstamp.monitoring.meters import Meter, MeteredCore
from pointstamp.monitoring.sample import Callback, HolderKind
from pointstamp.progress.stamps import Point, Stamp
from pointstamp.worker.core import WorkerCore
from pointstamp_spec.actions import Action, Feed, Notify, Receive, Start
from pointstamp_spec.graph import Role
from pointstamp_spec.time import Time


class Place(NamedTuple):
    """A pointstamp, at an input port or (with None) at all of a stage's outputs."""

    stage: str
    port: int | None
    time: Time


class Holding(NamedTuple):
    kind: HolderKind
    place: Place
    messages: int = 0
    records: int = 0


class Pending(NamedTuple):
    """How many times there are, and the least of them."""

    total: int = 0
    earliest: tuple[Time, ...] = ()


class Queued(NamedTuple):
    messages: int = 0
    records: int = 0
    bytes: int = 0


@dataclass
class CoreReport:
    meters: dict[Meter, float] = field(default_factory=dict)
    queues: dict[str, Queued] = field(default_factory=dict)
    notifications: dict[str, Pending] = field(default_factory=dict)
    capabilities: dict[str, Pending] = field(default_factory=dict)
    epochs: dict[str, int | None] = field(default_factory=dict)
    """Of the inputs, by stage."""
    watermarks: dict[str, int | float | None] = field(default_factory=dict)
    """Of the inputs with event time, by name."""
    frontiers: dict[str, list[list[Time]]] = field(default_factory=dict)
    holdings: list[Holding] = field(default_factory=list)
    """The earliest of what this worker has, at each port."""
    view: list[Place] = field(default_factory=list)
    """The earliest of what it believes that any worker has."""


@dataclass
class Report:
    core: CoreReport | None = None
    """None until the worker runs."""
    steps: int = 0
    callback: Callback | None = None
    stack: list[str] = field(default_factory=list)
    idle_seconds: dict[str, float] = field(default_factory=dict)
    """For each input, how long the worker has had nothing from it."""
    is_congested: bool = False
    is_held_back: bool = False
    is_paused: bool = False
    """Whether it has paused for a checkpoint, and has yet to take its snapshot."""
    input_taken: int = 0
    """The bytes of what the calling process has sent it."""
    peer_backlog: int = 0
    output_backlog: int = 0
    cost: float = 0
    """The processor seconds that it took to make this."""


def least(stamps: Iterable[Stamp]) -> list[Time]:
    """The times that follow no other.

    >>> print(*least([(2, (3,)), (1, (0,)), (0, (3,))]))
    (0, 3) (1, 0)
    """
    found: list[Time] = []
    for epoch, counters in sorted(stamps, key=tuple):  # A `Time` has only a partial order.
        if not found or counters < found[-1].counters:
            found.append(_plain((epoch, counters)))
    return found


def read_core(core: WorkerCore, action: Action | None) -> CoreReport:
    """`action` is the step in hand. Raises `RuntimeError` if something changes as it is copied."""
    report = CoreReport(epochs=dict(core.input_epochs))
    if isinstance(core, MeteredCore):
        report.meters = dict(core.meters)
    report.frontiers = {
        name: [least(core._tracker.frontiers[port].least) for port in ports]
        for name, ports in core._locations.inputs.items()
    }
    view, unsent = core._tracker._view.copy(), core.unsent.copy()
    report.view = list(_earliest(core, [point for point, count in view.items() if count > 0]))
    retired = _earliest(core, [point for point, change in unsent.items() if change < 0])
    report.holdings += [Holding("unannounced", place) for place in retired]
    report.holdings += _held_by_callback(core, action)
    report.watermarks = dict(_watermarks(core))
    _read_queues(core, report)
    _read_capabilities(core, report)
    return report


def read_callback(core: WorkerCore, action: Action | None, seconds: float) -> Callback | None:
    match action:
        case Start(_, stage):
            return Callback(stage, "on_start", core.start_time(stage), seconds)
        case Feed(_, stage):
            return Callback(stage, "feed", None, seconds)
        case Notify(_, stage, time):
            return Callback(stage, "on_notify", _plain(time), seconds)
        case Receive(_, edge, _):
            stage = core.plan.edges[edge].target.node
            if core.plan.stages[stage].role is Role.OUTPUT:
                return Callback(stage, "encoder", None, seconds)
            return Callback(stage, "on_batch", next(iter(_in_hand(core, stage)), None), seconds)
    return None


def _watermarks(core: WorkerCore) -> Iterator[tuple[str, int | float | None]]:
    for vertex, _ in core._vertices.values():
        if isinstance(vertex, Injector):
            low, timing = vertex.memory.known.released.low, vertex.timing
            shown = low / 10**6 if timing.timeline.has_dates else low
            yield timing.input, None if low in (BEGINNING, END) else shown


def _held_by_callback(core: WorkerCore, action: Action | None) -> list[Holding]:
    if isinstance(action, Receive):
        stage, port = core.plan.edges[action.edge].target
        return [Holding("callback", Place(stage, port, time)) for time in _in_hand(core, stage)]
    if isinstance(action, Notify | Start):
        stage = action.stage
        return [Holding("callback", Place(stage, None, time)) for time in _in_hand(core, stage)]
    return []


def _in_hand(core: WorkerCore, stage: str) -> list[Time]:
    """The capabilities of a stage's running callback."""
    return least(core._vertices[stage][1]._capabilities) if stage in core._vertices else []


def _read_queues(core: WorkerCore, report: CoreReport) -> None:
    by_edge: dict[str, list[tuple[Stamp, int, int]]] = {}
    for (edge, _), queue in list(core.messages._queues.items()):
        messages = [(stamp, len(batch), size) for (stamp, batch), size in list(queue)]
        by_edge.setdefault(edge, []).extend(messages)
    for edge, messages in by_edge.items():
        records_by_time: dict[Stamp, list[int]] = {}
        for stamp, records, _ in messages:
            records_by_time.setdefault(stamp, []).append(records)
        report.queues[edge] = Queued(
            len(messages), sum(each[1] for each in messages), sum(each[2] for each in messages)
        )
        for time in least(records_by_time):
            place, lengths = Place(*core.plan.edges[edge].target, time), records_by_time[time]
            report.holdings.append(Holding("messages", place, len(lengths), sum(lengths)))


def _read_capabilities(core: WorkerCore, report: CoreReport) -> None:
    def hold(kind: HolderKind, stage: str, times: list[Time]) -> None:
        earliest = least(times)
        report.capabilities[stage] = Pending(len(times), tuple(earliest))
        report.holdings += [Holding(kind, Place(stage, None, time)) for time in earliest]

    for stage, epoch in report.epochs.items():
        if epoch is not None:
            hold("input", stage, [Time(epoch)])
    for stage, requests in core._requests.items():
        if pending := requests._capabilities.copy():
            report.notifications[stage] = Pending(len(pending), tuple(least(pending)))
            hold("notification", stage, [time for times in pending.values() for time in times])


def _earliest(core: WorkerCore, points: list[Point]) -> Iterator[Place]:
    by_location: dict[int, list[Stamp]] = {}
    for stamp, location in points:
        by_location.setdefault(location, []).append(stamp)
    for location, stamps in by_location.items():
        stage = core._locations.stage_of[location]
        inputs = core._locations.inputs[stage]
        port = inputs.index(location) if location in inputs else None
        yield from (Place(stage, port, time) for time in least(stamps))


def _plain(stamp: Stamp) -> Time:
    """A user's time may hold NumPy's integers."""
    return Time(int(stamp[0]), tuple(map(int, stamp[1])))
