"""From a program's inputs to periods.

Event time puts the records of all inputs in order, and says when an instant is complete. A relation
has no watermark, so the streams wait until it has ended, and its rows may be in any order.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, Self, TypeAlias

import pointstamp as ps
from pointstamp.river.cql.line_formats import LATEST, LineFormat
from pointstamp.river.cql.nulls import canonical
from pointstamp.river.cql.periods import Period, Row, instant_of
from pointstamp.river.queues import KEY_GROUPS, spread_key

Instant: TypeAlias = tuple[int, list[list[Row]]]
"""An instant, and each input's rows in their order."""

_BEFORE_ALL = -LATEST - 1
FEEDER_GROUP = KEY_GROUPS * 15 // 16
"""Of all that is kept here. It is on the last worker, because queries begin on the first."""
_KEY = spread_key(FEEDER_GROUP, among=KEY_GROUPS)
_PERIOD_ROWS = 2048
"""A period ends with the instant at which it has this many."""


@dataclass(frozen=True)
class Declared:
    name: str
    columns: dict[str, type]
    is_stream: bool
    sample: Sequence[Sequence[Any]]
    delay: int | None = None
    line_format: LineFormat | None = None

    def rows(self, flow: ps.Dataflow) -> ps.Events:
        open_input = partial(
            flow.events,
            self.name,
            delay="auto" if self.delay is None else self.delay,
            sample=self.sample,
        )
        if self.line_format:
            lines = open_input(time=partial(_instant_of_line, self.line_format), late=False)
            rows = _parsed(self.name, lines, self.line_format)
        elif not self.is_stream:
            rows = self._of_relation(flow)
        elif "time" in self.columns:
            rows = open_input(self.columns, time="time")
        else:
            rows = open_input({"time": int, **self.columns}, time="time")
            rows = rows.select(*self.columns, name=f"{self.name}.fields")
        if float in self.columns.values():
            rows = rows.map(lambda row: tuple(map(canonical, row)), name=f"{self.name}.floats")
        return rows

    def _of_relation(self, flow: ps.Dataflow) -> ps.Events:
        """A row holds from its time, if it has one that is not declared as a mere field."""
        may_have_time = "time" not in self.columns
        rows = flow.events(
            self.name,
            self.columns,
            optional={"time": int} if may_have_time else None,
            time=_start_of_row if may_have_time else lambda row: _BEFORE_ALL,
            delay=None,
            late=False,
            sample=self.sample,
        )
        rows.late.map(partial(_refuse_late, self.name), name=f"{self.name}.refuse-late")
        return rows.select(*self.columns, name=f"{self.name}.fields")


def _start_of_row(row: Row) -> int:
    return _BEFORE_ALL if row[-1] is None else row[-1]


def _refuse_late(name: str, row: Row) -> NoReturn:
    raise ps.InputError(
        f"the relation {name!r} has the row {row} after a watermark that had passed it; "
        "declare it as a stream"
    )


def _instant_of_line(line_format: LineFormat, line: object) -> int:
    if not isinstance(line, str):
        raise ps.InputError("it must be lines of text; give it the option format=txt")
    instant = line_format.instant(line)
    return _BEFORE_ALL if instant is None else instant


def _parsed(name: str, lines: ps.Events, line_format: LineFormat) -> ps.Events:
    """A line without a time counts as the earliest, so it is late unless it is among the first."""

    def row_or_line(line: str) -> Row | str:
        return line_format.row(line) or line

    def is_sound(line: str) -> bool:
        return line_format.row(line) is not None

    parsed = lines.map(row_or_line, name=f"{name}.parse")
    unfit = parsed.values().filter(lambda value: isinstance(value, str), name=f"{name}.unfit")
    malformed = unfit.concat(lines.late.filter(lambda line: not is_sound(line)))
    malformed.filter(str.strip).output(f"{name}.malformed")
    lines.late.filter(is_sound).output(f"{name}.late")
    return parsed.filter(lambda value: isinstance(value, tuple), name=f"{name}.fit")


@dataclass(frozen=True)
class PeriodFeeder:
    inputs: Sequence[Declared]
    readers: dict[str, int]
    """For each queue, the number of its input."""

    @property
    def queues(self) -> tuple[str, ...]:
        return tuple(self.readers)

    def open(self, flow: ps.Dataflow) -> Sequence[ps.Stream[Any]]:
        keyed = [each.rows(flow).key_by(lambda row: _KEY) for each in self.inputs]
        together = keyed[0].simultaneous(*keyed[1:], name="all-inputs")
        instants, watermarks = together.values().gather(_KEY), together.watermarks().gather(_KEY)
        has_streams = any(each.is_stream for each in self.inputs)
        cut = partial(Cut, list(self.readers.values()), has_streams)
        queues = instants.apply(cut, watermarks, outputs=len(self.readers), name="periods")
        return [queues] if len(self.readers) == 1 else list(queues)


class Cut(ps.Vertex):
    """Port 0 takes instants, and port 1 their watermark. Each output is a reader's periods.

    It sends one period in each notification. The queries then work on one while it sends the next,
    and what they make of it is gone before that comes.
    """

    def __init__(self, readers: Sequence[int], has_streams: bool) -> None:
        self.readers, self.has_streams = readers, has_streams

    def checkpoint(self) -> Any:
        """Its attributes are settings, which an edited program must not get back."""
        return {}

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        """All its state is keyed, and moves by itself."""

    def on_batch(self, port: int, batch: list[Any], time: ps.Time) -> None:
        self.context.keyed_state("heard", time).setdefault(_KEY, ([], []))[port].extend(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        unsent = self.context.keyed_state("unsent", time)
        if heard := self.context.keyed_state("heard", time).pop(_KEY, None):
            unsent[_KEY] = deque(self._cut(*heard))
        if periods := unsent.get(_KEY):
            period, run = periods.popleft()
            self._send(period, run, time)
        if periods:
            self.notify_at(time)
        else:
            self.context.discard_state(time)

    def _cut(
        self, instants: list[Instant], watermarks: list[int]
    ) -> Iterator[tuple[Period, list[Instant]]]:
        """Each period, still empty, and those of its instants that have rows."""
        instants = self._with_relations(sorted(instants, key=instant_of))
        following = self.context.keyed_state("next instant")
        if instants:
            following.setdefault(_KEY, instants[0][0])
        if _KEY not in following:
            return
        complete = [low - 1 for low in watermarks] + [instant for instant, _ in instants[-1:]]
        for last, run in _runs(instants, max(complete, default=_BEFORE_ALL)):
            if following[_KEY] <= last:
                yield Period(following[_KEY], last, []), run
                following[_KEY] = last + 1

    def _with_relations(self, instants: list[Instant]) -> list[Instant]:
        """Rows without a time come at the first instant, which is 0 if nothing could give one."""
        if not self.has_streams and [instant for instant, _ in instants] == [_BEFORE_ALL]:
            return [(0, instants[0][1])]
        relations = self.context.keyed_state("relations")
        if instants and instants[0][0] == _BEFORE_ALL:
            relations[_KEY] = instants.pop(0)[1]
        if instants and _KEY in relations:
            first, rows = instants[0]
            instants[0] = first, [a + b for a, b in zip(relations.pop(_KEY), rows, strict=True)]
        return instants

    def _send(self, period: Period, run: list[Instant], time: ps.Time) -> None:
        periods = {
            number: period.having([(at, row, 1) for at, rows in run for row in rows[number]])
            for number in set(self.readers)
        }
        for port, number in enumerate(self.readers):
            self.send_by(port, periods[number], time)


def _runs(instants: list[Instant], last: int) -> Iterator[tuple[int, list[Instant]]]:
    """The last instant of each period, and those in it that have rows."""
    run: list[Instant] = []
    size = 0
    for instant in instants:
        run.append(instant)
        size += sum(map(len, instant[1]))
        if size >= _PERIOD_ROWS:
            yield instant[0], run
            run, size = [], 0
    yield last, run
