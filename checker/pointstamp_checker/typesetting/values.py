"""The model's values as short lines of text."""

import math
import reprlib
from collections.abc import Callable, Hashable
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa

from pointstamp.batches import as_rows
from pointstamp_checker.event_time.wording import in_words
from pointstamp_model.frozen import Frozen
from pointstamp_model.machine import Firing
from pointstamp_spec.language.firings import Result, Store
from pointstamp_spec.language.images import Image
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Channel, Claim, Message, Pointstamp
from pointstamp_spec.rulebook import RULEBOOK
from pointstamp_spec.time import Time

LONGEST_LINE = 240

_MOST_MEMBERS = 12
_REMEMBERED = 8192
_NOTHING = {
    Sort.COUNTS: "0",
    Sort.CLAIMS: "∅",
    Sort.WORKERS: "∅",
    Sort.OBJECTS: "∅",
    Sort.NODES: "∅",
    Sort.MARKS: "∅",
    Sort.INSTANTS: "∅",
    Sort.LOCKS: "∅",
    Sort.STORE: "∅",
    Sort.MESSAGES: "⟨⟩",
    Sort.SCRIPT: "⟨⟩",
    Sort.ANNOUNCEMENTS: "⟨⟩",
    Sort.MEMORY: "⊥",
    Sort.IMAGE: "⊥",
    Sort.OPERATOR: "⊥",
}


def show(sort: Sort, value: Any) -> list[str]:
    """A line for each member of a collection."""
    if sort in _NOTHING and not value:
        return [_NOTHING[sort]]
    return _LINES[sort](value) if sort in _LINES else [str(value)]


def show_firing(firing: Firing) -> str:
    sorts = [parameter.sort for parameter in RULEBOOK[firing.rule].parameters]
    shown = (", ".join(show(*each)) for each in zip(sorts, firing.arguments, strict=True))
    return f"{firing.rule}({', '.join(shown)})"


def cut(text: str, length: int = LONGEST_LINE) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def brief(value: object) -> str:
    """A user's value, however large, on one line.

    >>> brief({Time(0): list(range(100))})
    '{(0): [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ...]}'
    """
    return cut(_BRIEF.repr(value).replace("\n", " "))


def in_full(value: object) -> str:
    """Its `repr`, or where that raises, what `brief` makes of it."""
    try:
        return repr(value)
    except Exception:
        return brief(value)


@lru_cache(_REMEMBERED)
def show_batch(batch: Hashable) -> str:
    return brief(_thawed(batch))


@lru_cache(_REMEMBERED)
def show_vertex(frozen: Frozen) -> tuple[str, ...]:
    """Its attributes and its keyed state. The functions that it was given are left out."""
    vertex = frozen.thaw()
    state = {
        name: value
        for name, value in vars(vertex).items()
        if value is not vertex.context and not _is_code(value)
    }
    if type(vertex).__module__.startswith("pointstamp.eventtime."):
        # Their other attributes are settings and indexes.
        state = {name: state[name] for name in state.keys() & {"memory"}}
    for (time, name), table in vertex.context._tables.items():
        state[name if time is None else f"{name}[{time}]"] = table
    return tuple(f"{name} = {brief(value)}" for name, value in state.items())


def _is_code(value: object) -> bool:
    return any(map(_is_code, value)) if isinstance(value, tuple) else callable(value)


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = _MOST_MEMBERS
        self.maxfrozenset = self.maxdeque = _MOST_MEMBERS
        self.maxstring = self.maxother = self.maxlong = 80
        self.maxlevel = 4

    def repr1(self, value: Any, level: int) -> str:
        if isinstance(value, Time):
            return str(value)
        if (words := in_words(value, lambda part: self.repr1(part, level))) is not None:
            return words
        if isinstance(value, pa.RecordBatch):
            return self.repr_list(as_rows(value.slice(0, _MOST_MEMBERS + 1)), level)
        if isinstance(value, dict):
            return self._in_order(value, level)
        if _has_no_repr(type(value)):  # An address would differ from run to run.
            return f"{type(value).__name__}({self.repr1(getattr(value, '__dict__', {}), level)})"
        try:
            return super().repr1(value, level)
        except Exception:
            return f"<{type(value).__name__}>"

    def repr_int(self, value: int, level: int) -> str:
        try:
            repr(value)
        except ValueError:  # Python refuses to write out so many digits.
            digits, last = int(math.log10(abs(value))) + 1, abs(value) % 10**6
            return f"{'-' * (value < 0)}<about {digits:,} digits, ending {last:06}>"
        return super().repr_int(value, level)

    def _in_order(self, table: dict[Any, Any], level: int) -> str:
        """A row's columns are not to be sorted."""
        items = islice(table.items(), _MOST_MEMBERS if level > 0 else 0)
        parts = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        return "{" + ", ".join(parts + ["..."] * (len(table) > len(parts))) + "}"


_BRIEF = _Brief()


def _has_no_repr(kind: type) -> bool:
    return all("__repr__" not in vars(base) for base in kind.__mro__[:-1])


def _counts(counts: Counts) -> list[str]:
    ordered = sorted(counts.items(), key=lambda item: (item[0].location, tuple(item[0].time)))
    return [_count(point, count) for point, count in ordered]


@lru_cache(_REMEMBERED)
def _count(point: Pointstamp, count: int) -> str:
    return f"{count:+} of {point}".replace("-", "\N{MINUS SIGN}", count < 0)


def _announcements(queue: tuple[Counts, ...]) -> list[str]:
    return [
        text for changes in queue for text in ["an announcement of", *_indented(_counts(changes))]
    ]


def _channel(channel: Channel) -> str:
    return f"{channel.sender}→{channel.receiver}"


@lru_cache(_REMEMBERED)
def _message(message: Message) -> str:
    return f"{show_batch(message.payload)} for {message.pointstamp}, {_channel(message.channel)}"


@lru_cache(_REMEMBERED)
def _claim(claim: Claim) -> str:
    if claim.guarantee is None:
        return f"{claim.stage} is open at {claim.capability}"
    holding = "" if claim.capability == claim.guarantee else f", holding {claim.capability}"
    return f"{claim.stage} asks for {claim.guarantee}{holding}"


@lru_cache(_REMEMBERED)
def _feeding(stage: str, frozen: Hashable) -> str:
    feeding = _thawed(frozen)
    then = "close" if feeding.next_epoch is None else f"epoch {feeding.next_epoch}"
    return f"{brief(feeding.batch)} to {stage}, then {then}"


def _memory(memory: tuple[tuple[str, Frozen], ...]) -> list[str]:
    return [f"{stage}.{line}" for stage, vertex in memory for line in show_vertex(vertex)]


def _image(image: Image) -> list[str]:
    parts = zip((Sort.SCRIPT, Sort.CLAIMS, Sort.MEMORY, Sort.MESSAGES), image, strict=True)
    return [text for sort, part in parts if part for text in show(sort, part)]


def _set(members: frozenset[Any]) -> list[str]:
    return ["{" + ", ".join(map(str, sorted(members))) + "}"]


def _sequence(members: tuple[Hashable, ...]) -> list[str]:
    return ["⟨" + ", ".join(map(str, members)) + "⟩"]


def _store(store: Store) -> list[str]:
    return [f"{name} = {value}" for name, value in store]


def _result(result: Result) -> list[str]:
    sent = [f"{text} for {queue}" for queue, items in result.sent for text in _sequence(items)]
    return [*sent, *_store(result.written)]


def _thawed(value: Hashable) -> Any:
    return value.thaw() if isinstance(value, Frozen) else value


def _indented(lines: list[str]) -> list[str]:
    return [f"  {text}" for text in lines]


_LINES: dict[Sort, Callable[[Any], list[str]]] = {
    Sort.TRUTH: lambda truth: [str(bool(truth)).lower()],
    Sort.COUNTS: _counts,
    Sort.ANNOUNCEMENTS: _announcements,
    Sort.CHANNEL: lambda channel: [f"{channel.edge}, {_channel(channel)}"],
    Sort.MESSAGES: lambda messages: [*map(_message, messages)],
    Sort.CLAIMS: lambda claims: sorted(map(_claim, claims)),
    Sort.SCRIPT: lambda script: [_feeding(*each) for each in script],
    Sort.MEMORY: _memory,
    Sort.IMAGE: _image,
    Sort.WORKERS: _set,
    Sort.OBJECTS: _set,
    Sort.NODES: _set,
    Sort.INSTANTS: _set,
    Sort.LOCKS: _set,
    Sort.NODE: lambda node: ["⊥" if node is None else str(node)],
    Sort.QUEUES: _sequence,
    Sort.ITEMS: _sequence,
    Sort.STORE: _store,
    Sort.RESULT: _result,
    Sort.MARKS: lambda marks: [f"{node} at {time}" for node, time in sorted(marks)],
}
