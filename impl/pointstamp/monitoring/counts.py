"""The figures of each stage and edge, for one worker and summed over all."""

from collections import deque
from collections.abc import Mapping, Sequence

from pointstamp.monitoring.meters import Meter
from pointstamp.monitoring.reports import CoreReport, Pending, Queued, least
from pointstamp.monitoring.sample import EdgeSample, StageSample
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan

_RATE_SECONDS = 2.0


class Tally:
    """One worker's meters, carried on from each of its processes to the next."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._edges_into: dict[str, list[str]] = {name: [] for name in plan.stages}
        for name, edge in plan.edges.items():
            self._edges_into[edge.target.node].append(name)
        self._totals: dict[Meter, float] = {}
        self._before_restart: dict[Meter, float] = {}
        self._history: deque[tuple[float, dict[Meter, float]]] = deque()

    def note_restart(self) -> None:
        self._before_restart = self._totals

    def update(self, now: float, meters: Mapping[Meter, float]) -> None:
        earlier = self._before_restart
        self._totals = earlier | {m: earlier.get(m, 0) + value for m, value in meters.items()}
        self._history.append((now, self._totals))
        while len(self._history) > 2 and now - self._history[1][0] >= _RATE_SECONDS:
            self._history.popleft()

    def stages(self, report: CoreReport) -> dict[str, StageSample]:
        return {name: self._stage(name, report) for name in self._plan.stages}

    def edges(self, report: CoreReport) -> dict[str, EdgeSample]:
        return {
            name: EdgeSample(
                self._count([("received", name)]),
                self._rate([("received", name)]),
                *report.queues.get(name, Queued()),
            )
            for name in self._plan.edges
        }

    def _stage(self, name: str, report: CoreReport) -> StageSample:
        role = self._plan.stages[name].role
        received: list[Meter] = [("received", edge) for edge in self._edges_into[name]]
        sent: list[Meter] = [("sent", name)]
        incoming = sent if role is Role.INPUT else received
        outgoing = received if role is Role.OUTPUT else sent
        notifications = report.notifications.get(name, Pending())
        capabilities = report.capabilities.get(name, Pending())
        return StageSample(
            records_in=self._count(incoming),
            records_out=self._count(outgoing),
            rate_in=self._rate(incoming),
            rate_out=self._rate(outgoing),
            busy_seconds=self._totals.get(("busy", name), 0),
            notifications=notifications.total,
            earliest_notifications=list(notifications.earliest),
            capabilities=capabilities.total,
            earliest_capabilities=list(capabilities.earliest),
            frontiers=report.frontiers.get(name, []),
        )

    def _count(self, meters: list[Meter]) -> int:
        return int(sum(self._totals.get(meter, 0) for meter in meters))

    def _rate(self, meters: list[Meter]) -> float:
        (then, earlier), (now, _) = self._history[0], self._history[-1]
        gained = self._count(meters) - sum(earlier.get(meter, 0) for meter in meters)
        return gained / (now - then) if now > then else 0


def sum_of_stages(parts: Sequence[StageSample]) -> StageSample:
    known = [part.frontiers for part in parts if part.frontiers]
    return StageSample(
        records_in=sum(part.records_in for part in parts),
        records_out=sum(part.records_out for part in parts),
        rate_in=sum(part.rate_in for part in parts),
        rate_out=sum(part.rate_out for part in parts),
        busy_seconds=sum(part.busy_seconds for part in parts),
        notifications=sum(part.notifications for part in parts),
        earliest_notifications=least(t for part in parts for t in part.earliest_notifications),
        capabilities=sum(part.capabilities for part in parts),
        earliest_capabilities=least(t for part in parts for t in part.earliest_capabilities),
        frontiers=[least(t for times in port for t in times) for port in zip(*known, strict=True)],
    )


def sum_of_edges(parts: Sequence[EdgeSample]) -> EdgeSample:
    return EdgeSample(
        records=sum(part.records for part in parts),
        rate=sum(part.rate for part in parts),
        queued_messages=sum(part.queued_messages for part in parts),
        queued_records=sum(part.queued_records for part in parts),
        queued_bytes=sum(part.queued_bytes for part in parts),
    )
