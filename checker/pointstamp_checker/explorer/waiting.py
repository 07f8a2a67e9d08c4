"""Why a notification is not enabled."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property, lru_cache

import networkx as nx

from pointstamp.io.wording import counted
from pointstamp_checker.explorer.frames import Frame
from pointstamp_checker.explorer.naming import id_of
from pointstamp_checker.explorer.rule_views import written
from pointstamp_checker.explorer.views import BlockerView, HopView, NotificationView, PointView
from pointstamp_model import Model, State
from pointstamp_model.compile import Compiler
from pointstamp_spec import rules
from pointstamp_spec.actions import Notify
from pointstamp_spec.graph import Port
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time

_REMEMBERED = 1 << 15


@lru_cache(_REMEMBERED)
def point_view(point: Pointstamp) -> PointView:
    (stage, side, port), time = point
    return PointView(stage=stage, side=side, port=port, time=str(time), text=str(point))


def requests_of(state: State, worker: int) -> list[Notify]:
    asked = {(c.stage, c.guarantee) for c in state.read(rules.claims, worker) if c.guarantee}
    in_order = sorted(asked, key=lambda request: (request[0], *request[1]))
    return [Notify(worker, stage, time) for stage, time in in_order]


class Paths:
    """The ways from a pointstamp to a vertex, in one model's plan."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._order, self._plan = model.order, model.program.plan
        graph = nx.DiGraph([(e.source.node, e.target.node) for e in self._plan.edges.values()])
        self._distances: dict[str, dict[str, int]] = dict(nx.all_pairs_shortest_path_length(graph))
        self.distance = lru_cache(_REMEMBERED)(self._distance)
        self.path = lru_cache(_REMEMBERED)(self._path)

    def _distance(self, cause: Pointstamp, stage: str, time: Time) -> int | None:
        """About how many edges away it is. None if it could not result in this time there."""
        ports = self._order.inputs(stage)
        if not any(self._order(cause, Pointstamp(port, time)) for port in ports):
            return None
        return self._distances[cause.location.stage][stage]

    def _path(self, cause: Pointstamp, stage: str, time: Time) -> list[HopView]:
        """A shortest one among those that arrive in time."""
        ways: deque[list[tuple[Pointstamp, str | None]]] = deque([[(cause, None)]])
        seen = {cause}
        while True:
            way = ways.popleft()
            point, _ = way[-1]
            if point.location[:2] == (stage, "in") and point.time <= time:
                return [{**point_view(each), "edge": edge} for each, edge in way]
            for onward, edge in self._hops(point):
                if onward not in seen and self.distance(onward, stage, time) is not None:
                    seen.add(onward)
                    ways.append([*way, (onward, edge)])

    def _hops(self, point: Pointstamp) -> Iterator[tuple[Pointstamp, str | None]]:
        (stage, side, port), time = point
        if side == "in":
            yield from ((Pointstamp(each, time), None) for each in self._order.outputs(stage))
            return
        for edge in self._plan.edges_from(Port(stage, port)):
            arrival = Summary(len(time.counters)).through(edge.crossings).apply(time)
            target = Location(edge.target.node, "in", edge.target.number)
            yield Pointstamp(target, arrival), edge.name


class Waiting:
    """The requested notifications of one frame."""

    def __init__(self, paths: Paths, frame: Frame, before: State) -> None:
        assert frame.state is not None
        self._paths, self._model = paths, paths.model
        self._state, self._before = frame.state, before
        self._enabled = set(frame.enabled)
        self._has_failed = frame.has_failed
        self._workers = range(self._model.program.workers)
        self._explanations: dict[tuple[int, Pointstamp], str] = {}
        self.true_counts = self._model.true_counts(self._state)

    def notifications(self, worker: int, most: int | None) -> list[NotificationView]:
        """Each with at `most` so many blockers."""
        requests, earlier = requests_of(self._state, worker), requests_of(self._before, worker)
        causes = sorted(self._state.read(rules.view, worker), key=lambda p: (*p.time, p.location))
        views = []
        for request in requests:
            is_enabled = request in self._enabled
            blocking = [] if is_enabled else self._blocking(request, causes)
            shown = [self._blocker(request, cause) for cause in blocking[:most]]
            views.append(
                NotificationView(
                    id=id_of(request),
                    worker=worker,
                    stage=request.stage,
                    time=str(request.time),
                    is_enabled=is_enabled,
                    is_new=request not in earlier,
                    reasons=[] if is_enabled else self._reasons(request, requests, bool(blocking)),
                    blockers=shown,
                    more_blockers=len(blocking) - len(shown),
                )
            )
        return views

    def _blocking(self, request: Notify, causes: list[Pointstamp]) -> list[Pointstamp]:
        distance, stage, time = self._paths.distance, request.stage, request.time
        distances = {x: edges for x in causes if (edges := distance(x, stage, time)) is not None}
        return sorted(distances, key=distances.__getitem__)

    def _reasons(self, request: Notify, requests: list[Notify], is_blocked: bool) -> list[str]:
        state, stage, reasons = self._state, request.stage, []
        if self._has_failed:
            reasons.append("the run has failed")
        if down := state.read(rules.down):
            reasons.append(f"worker {min(down)} has yet to recover")
        if request.worker in state.read(rules.paused):
            reasons.append(f"worker {request.worker} has paused for a checkpoint")
        if sooner := [r.time for r in requests if r.stage == stage and r.time < request.time]:
            reasons.append(f"{stage} is to be notified at {sooner[0]} first")
        if self._model.rules[Notify] is not rules.NOTIFY:
            reasons += self._false_guards(request)
        elif not reasons and not is_blocked:
            reasons.append("the rules allow it, but the runtime does not offer it")
        return reasons

    def _false_guards(self, request: Notify) -> Iterator[str]:
        rule = self._model.rules[Notify]
        bindings = {each.name: getattr(request, each.name) for each in rule.parameters}
        for guard in rule.guards:
            if guard not in rules.NOTIFY.guards:
                try:
                    holds = self._compiler.term(guard)(self._state, bindings)
                except Exception:
                    holds = False
                yield from [] if holds else [f"a changed guard is false: {written(guard)}"]

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(self._model.order, len(self._workers))

    def _blocker(self, request: Notify, cause: Pointstamp) -> BlockerView:
        worker, true_count = request.worker, self.true_counts[cause]
        if (worker, cause) not in self._explanations:
            told = self._holders(cause) if true_count > 0 else self._news(worker, cause)
            self._explanations[worker, cause] = told
        return {
            **point_view(cause),
            "count": self._state.read(rules.view, worker)[cause],
            "true_count": true_count,
            "is_real": true_count > 0,
            "explanation": self._explanations[worker, cause],
            "path": self._paths.path(cause, request.stage, request.time),
        }

    def _holders(self, cause: Pointstamp) -> str:
        if cause.location.side == "out":
            holders = [w for w in self._workers if self._state.read(rules.held, w)[cause] > 0]
            return f"a capability held by {_workers(holders)}"
        messages = [m for m in self._state.read(rules.network) if m.pointstamp == cause]
        receivers = sorted({message.channel.receiver for message in messages})
        return f"{counted(len(messages), 'message')} on the way to {_workers(receivers)}"

    def _news(self, worker: int, cause: Pointstamp) -> str:
        read = self._state.read
        silent = [w for w in self._workers if read(rules.unsent, w)[cause] < 0]
        unheard = [
            sender
            for sender in self._workers
            if any(changes[cause] < 0 for changes in read(rules.announced, sender, worker))
        ]
        steps = [f"{_workers(silent)} must flush"] if silent else []
        steps += [f"worker {worker} must learn from {_workers(unheard)}"] if unheard else []
        return f"gone, but {' and '.join(steps) or 'nobody is going to say so'}"


def _workers(numbers: list[int]) -> str:
    return f"worker{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
