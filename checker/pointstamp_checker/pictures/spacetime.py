"""Space-time diagrams: a line for each process, a row for each step, and time running down."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pointstamp_checker.history import Requested
from pointstamp_checker.modelled import events_of
from pointstamp_checker.pictures import svg
from pointstamp_checker.pictures.svg import Box, Markup, Point
from pointstamp_model import Model, Step
from pointstamp_model.state import State
from pointstamp_spec import actions, recovery
from pointstamp_spec.actions import SUPERVISOR, Action
from pointstamp_spec.pointstamps import Channel

_ROW = 23
_LANE = 78
_LONGEST_CAPTION = 72
_LOOKS = {"message": "accent", "announcement": "faint dashed", "marker": "warm dashed"}


class Moment(NamedTuple):
    lane: str
    rule: str
    caption: str = ""
    causes: tuple[tuple[int, str], ...] = ()
    """For each thing that arrives, the row that sent it: a message, announcement or marker."""
    look: str = ""


def moments_of(model: Model, state: State, schedule: Iterable[Action]) -> list[Moment]:
    """The rows of a schedule, from a run of it in the model."""
    moments: list[Moment] = []
    post = Post(model.program.workers)
    for row, action in enumerate(schedule):
        step = model.step(state, action)
        causes = tuple(post.arriving(action))
        post.note(row, action, step)
        rule = model.rules[type(action)].name
        moments.append(
            Moment(
                lane_of(action.worker), rule, _caption(model, action, step), causes, _look(action)
            )
        )
        state = step.state
    return moments


def lane_of(worker: int) -> str:
    return "supervisor" if worker == SUPERVISOR else f"worker {worker}"


def draw_moments(moments: Sequence[Moment], marked: Iterable[int] = ()) -> Markup:
    """Steps are numbered from 1. Those that are `marked` stand out."""
    lanes = sorted({each.lane for each in moments}, key=lambda n: (n == "supervisor", len(n), n))
    across = {lane: 56 + _LANE * index for index, lane in enumerate(lanes)}
    places = [Point(across[each.lane], _ROW * (row + 1.6)) for row, each in enumerate(moments)]
    rule_column = 40 + _LANE * len(lanes) - 20
    caption_column = rule_column + max((svg.text_width(m.rule) for m in moments), default=0) + 12
    captions = [svg.shortened(moment.caption, _LONGEST_CAPTION) for moment in moments]
    width = caption_column + max(map(svg.text_width, captions), default=0) + 6
    height = _ROW * (len(moments) + 1.2)

    parts = [
        svg.rectangle(Box(-4, places[number - 1].y - _ROW / 2, width + 4, _ROW), "wash alarm")
        for number in marked
    ]
    for lane, x in across.items():
        parts.append(svg.text(lane, Point(x, 8), "centred small strong"))
        parts.append(svg.path(f"M{x},20 V{height:.1f}", "thin"))
    for moment, place in zip(moments, places, strict=True):
        parts += [_arrow(places[row], place, _LOOKS[kind]) for row, kind in moment.causes]
    for number, (moment, place, caption) in enumerate(
        zip(moments, places, captions, strict=True), 1
    ):
        row = [
            svg.tooltip(f"{moment.lane}: {moment.rule} {moment.caption}"),
            svg.text(f"{number:>2}", Point(0, place.y), "small faint"),
            svg.dot(place, "hollow" if "faint" in moment.look else "solid"),
            svg.text(moment.rule, Point(rule_column, place.y), "strong"),
            svg.text(caption, Point(caption_column, place.y)),
        ]
        parts.append(svg.element("g", moment.look, *row, data_step=number))
    return svg.picture(f"A schedule of {len(moments)} steps", width, height, parts)


class Post:
    """Remembers which row sent each thing that is still on its way."""

    def __init__(self, workers: int) -> None:
        self._workers = range(workers)
        self._rows: defaultdict[Hashable, deque[int]] = defaultdict(deque)

    def arriving(self, action: Action) -> Iterator[tuple[int, str]]:
        match action:
            case actions.Receive(worker, edge, sender):
                yield from self._take(Channel(edge, sender, worker), "message")
            case actions.Learn(worker, sender):
                yield from self._take(("announcement", sender, worker), "announcement")
            case actions.Snapshot(worker):
                for sender in self._workers:
                    yield from self._take(("marker", sender, worker), "marker")

    def note(self, row: int, action: Action, step: Step) -> None:
        peers = [peer for peer in self._workers if peer != action.worker]
        routes: list[Hashable] = [message.channel for message in step.sent]
        match action:
            case actions.Flush(worker):
                routes += [("announcement", worker, peer) for peer in peers]
            case actions.Pause(worker):
                routes += [("marker", worker, peer) for peer in peers]
            case actions.Crash():
                self._rows.clear()
            case actions.Recover(worker):
                routes += [each.channel for each in step.state.read(recovery.durable, worker).queue]
        for route in routes:
            self._rows[route].append(row)

    def _take(self, route: Hashable, kind: str) -> Iterator[tuple[int, str]]:
        # What was sent before the first row has no arrow.
        if self._rows[route]:
            yield self._rows[route].popleft(), kind


def _caption(model: Model, action: Action, step: Step) -> str:
    if step.callback is None:
        return ""
    events = events_of(model.program.plan, action.worker, step)
    requests = sorted(str(event) for event in events if isinstance(event, Requested))
    said = [str(event) for event in events if not isinstance(event, Requested)] + requests
    if not said:
        return f"{step.callback.stage} sends nothing at {step.callback.time}"
    return "; ".join([said[0], *(s.removeprefix(f"{step.callback.stage} ") for s in said[1:])])


def _look(action: Action) -> str:
    if isinstance(action, actions.Crash):
        return "alarm"
    if isinstance(action, actions.RecoveryAction):
        return "warm"
    return "faint" if isinstance(action, actions.Flush | actions.Learn) else ""


def _arrow(start: Point, end: Point, look: str) -> Markup:
    """Between two steps of one process, it bows out to the left."""
    bow = min(14 + (end.y - start.y) / 8, 40) if start.x == end.x else 0
    control = Point((start.x + end.x) / 2 - bow, (start.y + end.y) / 2)
    clearance = 5 / max(abs(control.x - end.x), abs(control.y - end.y))
    tip = end.moved((control.x - end.x) * clearance, (control.y - end.y) * clearance)
    line = svg.path(f"M{start} Q{control} {tip}")
    return svg.element("g", look, line, svg.arrowhead(tip, control))
