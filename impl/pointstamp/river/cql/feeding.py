"""From a program's inputs to periods.

Event time puts the records of all inputs in order, and says when an instant is complete. A relation
is an input whose records are all earlier than any instant, so the streams wait until it has ended.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import pointstamp as ps
from pointstamp.river.cql.line_formats import LATEST, LineFormat
from pointstamp.river.cql.nulls import canonical
from pointstamp.river.cql.periods import Period, Row

Instant: TypeAlias = tuple[int, list[list[Row]]]
"""An instant, and each input's rows in their order."""

_BEFORE_ALL, _AFTER_ALL = -LATEST - 1, LATEST + 1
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
            rows = open_input(self.columns, time=lambda row: _BEFORE_ALL, late=False)
        elif "time" in self.columns:
            rows = open_input(self.columns, time="time")
        else:
            rows = open_input({"time": int, **self.columns}, time="time")
            rows = rows.select(*self.columns, name=f"{self.name}.fields")
        if float in self.columns.values():
            rows = rows.map(lambda row: tuple(map(canonical, row)), name=f"{self.name}.floats")
        return rows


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
        first, *others = (each.rows(flow).key_by() for each in self.inputs)
        instants = first.compute(Collect(len(self.inputs)), *others, name="instants")
        cut = partial(Cut, list(self.readers.values()))
        watermarks = instants.watermarks().gather(None)
        queues = (
            instants.values()
            .gather(None)
            .apply(cut, watermarks, outputs=len(self.readers), name="periods")
        )
        return [queues] if len(self.readers) == 1 else list(queues)


class Collect(ps.Computation):
    """Produces each `Instant` that has rows. Those of relations join the first, or else 0."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs

    def on_record(self, record: ps.Record) -> None:
        _, row, instant = record
        state = self.state
        if state is None or state[0] != instant:
            rows = state[1] if state else [[] for _ in range(self.inputs)]
            state = self.state = (instant, rows)
            self.set_timer("complete", _AFTER_ALL if instant == _BEFORE_ALL else instant + 1)
        state[1][self.port].append(row)

    def on_timer(self, timer: ps.Timer) -> None:
        instant, rows = self.state
        self.produce((0 if instant == _BEFORE_ALL else instant, rows))
        self.state = None


class Cut(ps.Vertex):
    """Port 0 takes instants, and port 1 their watermark. All its state has the key None."""

    def __init__(self, readers: Sequence[int]) -> None:
        self.readers = readers

    def on_batch(self, port: int, batch: list[Any], time: ps.Time) -> None:
        self.context.keyed_state("heard", time).setdefault(None, ([], []))[port].extend(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        instants, watermarks = self.context.keyed_state("heard", time).get(None, ([], []))
        self.context.discard_state(time)
        instants.sort(key=lambda each: each[0])
        following = self.context.keyed_state("next instant")
        if instants:
            following.setdefault(None, instants[0][0])
        if None not in following:
            return
        complete = [low - 1 for low in watermarks] + [instant for instant, _ in instants[-1:]]
        for last, run in _runs(instants, max(complete, default=_BEFORE_ALL)):
            if following[None] <= last:
                self._send(Period(following[None], last, []), run, time)
                following[None] = last + 1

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
