"""A state of the model, worker by worker."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from pointstamp_checker.explorer.frames import Frame
from pointstamp_checker.explorer.paths import Paths, point_view
from pointstamp_checker.explorer.rule_views import few
from pointstamp_checker.explorer.views import (
    AnnouncementView,
    BeliefView,
    CheckpointView,
    CountView,
    FrontierView,
    MessageView,
    OutputView,
    VertexView,
    WorkerView,
)
from pointstamp_checker.explorer.waiting import Waiting
from pointstamp_checker.typesetting.values import cut, show, show_batch, show_vertex
from pointstamp_model import State
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Commit, Crash
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.plan import Plan
from pointstamp_spec.pointstamps import Message, Pointstamp
from pointstamp_spec.time import Time

Counts = Bag[Pointstamp]
OutputStatus = Literal["staged", "committed", "published"]

_ANNOUNCEMENTS_SHOWN = 6
"""From each sender."""


def state_before(frame: Frame) -> State:
    return (frame.parent and frame.parent.state) or frame.state or State({})


class WorkerViews:
    def __init__(self, paths: Paths, frame: Frame) -> None:
        assert frame.state is not None
        self._model, self._state, self._before = paths.model, frame.state, state_before(frame)
        self._workers = range(self._model.program.workers)
        self._waiting = Waiting(paths, frame, self._before)
        informed = State({(rules.view.name, (0,)): self._waiting.true_counts})
        self._true_frontiers = self._model.frontiers(informed, 0)

    def all(self) -> list[WorkerView]:
        return [self._worker(worker) for worker in self._workers]

    def _worker(self, worker: int) -> WorkerView:
        read = self._state.read
        script, announcements = read(rules.script, worker), self._announcements(worker)
        unheard = sum(len(read(rules.announced, sender, worker)) for sender in self._workers)
        return WorkerView(
            worker=worker,
            status=self._status(worker),
            unfed=few(show(Sort.SCRIPT, script)) if script else [],
            messages=self._messages(worker),
            capabilities=_counts(*self._both(rules.held, worker)),
            notifications=self._waiting.notifications(worker),
            frontiers=self._frontiers(worker),
            vertices=self._vertices(worker),
            unsent=_counts(*self._both(rules.unsent, worker)),
            announcements=announcements,
            more_announcements=unheard - len(announcements),
            counts=self._beliefs(worker),
        )

    def _both(self, variable: Variable, *indices: int) -> tuple[Any, Any]:
        """A cell's value now, and before the last step."""
        return self._state.read(variable, *indices), self._before.read(variable, *indices)

    def _status(self, worker: int) -> Literal["running", "paused", "down", "done"]:
        read = self._state.read
        if worker in read(rules.down):
            return "down"
        if worker in read(rules.paused):
            return "paused"
        is_busy = any(read(each, worker) for each in (rules.view, rules.claims, rules.unsent))
        return "running" if is_busy or read(rules.down) else "done"

    def _messages(self, worker: int) -> list[MessageView]:
        now, before = ([m for m in ms if m.channel.receiver == worker] for ms in self._network)
        old, views = Counter(before), []
        for message in now:
            old[message] -= 1
            views.append(_message(message, old[message] < 0))
        return views

    @property
    def _network(self) -> tuple[Iterable[Message], Iterable[Message]]:
        return self._both(rules.network)

    def _frontiers(self, worker: int) -> list[FrontierView]:
        earlier = self._model.frontiers(self._before, worker)
        return [
            FrontierView(
                stage=port.stage,
                port=port.port,
                times=_times(times),
                true_times=_times(self._true_frontiers[port]),
                is_new=times != earlier[port],
            )
            for port, times in self._model.frontiers(self._state, worker).items()
        ]

    def _vertices(self, worker: int) -> list[VertexView]:
        now, before = map(dict, self._both(rules.memory, worker))
        return [
            VertexView(stage=name, state=few([*show_vertex(each)]), is_new=each != before.get(name))
            for name, each in now.items()
        ]

    def _announcements(self, worker: int) -> list[AnnouncementView]:
        views = []
        for sender in self._workers:
            now, before = self._both(rules.announced, sender, worker)
            for position, changes in enumerate(now[:_ANNOUNCEMENTS_SHOWN]):
                shown, is_new = _counts(changes, changes), position >= len(before)
                views.append(AnnouncementView(sender=sender, changes=shown, is_new=is_new))
        return views

    def _beliefs(self, worker: int) -> list[BeliefView]:
        (now, before), truth = self._both(rules.view, worker), self._waiting.true_counts
        points = {point for counts in (now, truth) for point, _ in counts.items()}
        return [
            {
                **point_view(point),
                "count": now[point],
                "true_count": truth[point],
                "is_new": now[point] != before[point],
            }
            for point in sorted(points, key=_in_order)
        ]


def checkpoint_view(frame: Frame, workers: int, is_on: bool) -> CheckpointView:
    read = (frame.state or State({})).read
    kinds = Counter(type(each.move) for each in frame.run())
    images = [read(recovery.durable, worker) for worker in range(workers)] if is_on else []
    return CheckpointView(
        is_on=is_on,
        commits=kinds[Commit],
        crashes=kinds[Crash],
        paused=sorted(read(rules.paused)),
        saved=[worker for worker in range(workers) if read(recovery.saved, worker)],
        down=sorted(read(rules.down)),
        owes_output=read(recovery.owed),
        durable=[few(show(Sort.IMAGE, image)) for image in images if image],
    )


def output_views(frame: Frame, plan: Plan, workers: int, is_staged: bool) -> list[OutputView]:
    states = frame.state or State({}), state_before(frame)
    now, before = (_outputs(state, plan, workers, is_staged) for state in states)
    return [
        OutputView(
            output=output,
            epoch=epoch,
            records=cut(" ".join(show_batch(message.payload) for message in messages)),
            status=status,
            is_new=messages != before.get((output, epoch, status)),
        )
        for (output, epoch, status), messages in sorted(now.items())
    ]


def _outputs(
    state: State, plan: Plan, workers: int, is_staged: bool
) -> dict[tuple[str, int, OutputStatus], list[Message]]:
    received = [m for worker in range(workers) for m in state.read(rules.staged, worker)]
    published = state.read(recovery.published)
    unpublished = Counter(state.read(recovery.committed)) - Counter(published)
    by_status: dict[OutputStatus, Iterable[Message]] = {
        "staged": [*state.read(recovery.prepared), *received] if is_staged else (),
        "committed": unpublished.elements(),
        "published": published if is_staged else received,
    }
    found = defaultdict(list)
    for status, messages in by_status.items():
        for message in messages:
            location, time = message.pointstamp
            found[plan.stages[location.stage].binding, time.epoch, status].append(message)
    return dict(found)


def _counts(now: Counts, before: Counts) -> list[CountView]:
    return [
        {**point_view(point), "count": count, "is_new": count != before[point]}
        for point, count in sorted(now.items(), key=lambda item: _in_order(item[0]))
    ]


def _message(message: Message, is_new: bool) -> MessageView:
    edge, sender, receiver = message.channel
    return {
        **point_view(message.pointstamp),
        "edge": edge,
        "sender": sender,
        "receiver": receiver,
        "records": show_batch(message.payload),
        "is_new": is_new,
    }


def _in_order(point: Pointstamp) -> tuple[Any, ...]:
    return point.location, *point.time


def _times(frontier: frozenset[Time]) -> list[str]:
    return list(_shown_times(frontier))


@lru_cache(4096)
def _shown_times(frontier: frozenset[Time]) -> tuple[str, ...]:
    return tuple(map(str, sorted(frontier, key=tuple)))
