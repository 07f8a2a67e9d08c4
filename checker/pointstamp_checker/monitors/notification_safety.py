"""After on_notify(t), that vertex never receives a record at a time at or before t."""

from collections import defaultdict
from collections.abc import Hashable

from pointstamp.dataflow.planner import vertex_class
from pointstamp.river.stations import RiverVertex, Station
from pointstamp_checker.history import Event, Notified, Received
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.snapshots import show
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan, Stage
from pointstamp_spec.properties import NOTIFICATION_SAFETY
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Vertex


class NotificationSafety(Monitor):
    judges = NOTIFICATION_SAFETY
    watches = (Notified, Received)

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._notified: defaultdict[tuple[int, str], list[Time]] = defaultdict(list)

    def key(self) -> Hashable:
        return frozenset((at, time) for at, times in self._notified.items() for time in times)

    def observe(self, event: Event) -> None:
        if isinstance(event, Notified):
            self.reached = True
            times = self._notified[event.worker, event.stage]
            times[:] = [time for time in times if not time <= event.time] + [event.time]
        elif isinstance(event, Received):
            for time in self._notified[event.worker, event.stage]:
                if event.time <= time:
                    raise self.breach(
                        "late record",
                        f"{event.stage!r} on worker {event.worker} was notified at {time}, "
                        f"and then received {show(event.records)} at {event.time}.",
                    )


def applies_to(plan: Plan) -> bool:
    """Whether some vertex defines `on_notify`."""
    return any(_listens(stage) for stage in plan.stages.values() if stage.role is Role.VERTEX)


def _listens(stage: Stage) -> bool:
    try:
        kind = vertex_class(stage.factory) or type(stage.factory())
        if issubclass(kind, RiverVertex):
            # Without an end to hear, it asks only if epochs overlap, which many programs rule out.
            vertex = stage.factory()
            return isinstance(vertex, Station) and vertex.hears_ends
        return kind.on_notify is not Vertex.on_notify
    except Exception:
        return True  # The first run reports a factory that fails.
