"""Flows whose state lasts from epoch to epoch, for jobs that are rescaled, restarted and edited."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, Self

import pyarrow as pa

import pointstamp as ps
from pointstamp_checker.scenario import Inputs, Outputs

# Keys that between them reach every worker, however many there are.
_WORDS = [list(epoch) for epoch in ("abcdefga", "bbhhacij", "", "ajjbkcd", "ekaa")]
_NEVER_DISCARDED = ps.Time(1_000_000)

LAST_EDITS = ("remove", "enloop", "renumber")
"""These concern the same operator, so a flow can have only one of them."""
EDITS = ("insert", "fuse", "start", "branch", "connect", "rename", *LAST_EDITS)


class Tally(ps.Vertex):
    """Sends each word of an epoch with its count so far. Every attribute names a table."""

    def on_start(self, time: ps.Time) -> None:
        self.totals = self.context.keyed_state("totals", _NEVER_DISCARDED)

    def on_recv(self, port: int, word: str, time: ps.Time) -> None:
        counts = self.context.keyed_state("counts", time)
        counts[word] = counts.get(word, 0) + 1
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        for word, count in self.context.keyed_state("counts", time).items():
            self.totals[word] = self.totals.get(word, 0) + count
            self.send_by(0, (word, self.totals[word]), time)
        self.context.discard_state(time)


class ColumnTally(ps.Vertex):
    """The same, from all the rows that it has ever had."""

    wants_arrow = True

    def on_start(self, time: ps.Time) -> None:
        self.rows = self.context.column_state("rows", ["word"], _NEVER_DISCARDED)

    def on_batch(self, port: int, batch: pa.RecordBatch, time: ps.Time) -> None:
        self.context.column_state("new", ["word"], time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        words: set[str] = set()
        for batch in self.context.column_state("new", ["word"], time):
            self.rows.append(batch)
            words.update(batch["word"].to_pylist())
        totals = Counter(word for batch in self.rows for word in batch["word"].to_pylist())
        self.send_batch(0, [(word, totals[word]) for word in sorted(words)], time)
        self.context.discard_state(time)


class TangledTally(ps.Vertex):
    """The same, in attributes that hold code, the vertex itself, a table and a sentinel."""

    def __init__(self) -> None:
        self.nothing = nothing = object()
        self.is_new: Callable[[Any], bool] = lambda total: total is nothing
        self.totals: dict[str, Any] = defaultdict(lambda: nothing)
        self.words: dict[ps.Time, list[str]] = {}
        self.is_unused = True

    def on_recv(self, port: int, word: str, time: ps.Time) -> None:
        if vars(self).pop("is_unused", False):
            self.totals["unused"] = self.nothing
            self.emit, self.store = self.send_by, self.context
            self.table = self.context.keyed_state("unused")
            totals = self.totals
            self.add: Callable[[str], int] = lambda word: (
                1 if self.is_new(totals[word]) else totals[word] + 1
            )
        self.words.setdefault(time, []).append(word)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        words = self.words.pop(time)
        for word in words:
            self.totals[word] = self.add(word)
        if self.is_new(self.totals["unused"]) and self.store is self.context:
            for word in sorted(set(words)):
                self.emit(0, (word, self.totals[word]), time)


class InheritingTally(Tally):
    """The same, but it sends only the words that it has also heard by broadcast, at port 1."""

    def __init__(self) -> None:
        self.heard: dict[ps.Time, set[str]] = {}

    def on_recv(self, port: int, word: str, time: ps.Time) -> None:
        if port == 0:
            super().on_recv(port, word, time)
        else:
            self.heard.setdefault(time, set()).add(word)
            self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        counts = self.context.keyed_state("counts", time)
        for word in counts.keys() - self.heard.pop(time, set()):
            del counts[word]
        super().on_notify(time)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, words in earlier.heard.items():
            self.heard.setdefault(time, set()).update(words)


class Relay(ps.Vertex):
    """Passes its records on, and holds a capability from its start."""

    def on_start(self, time: ps.Time) -> None:
        self.notify_at(time)

    def on_batch(self, port: int, batch: list[Any], time: ps.Time) -> None:
        self.send_batch(0, batch, time)


def _same(record: Any) -> Any:
    return record


def _words(flow: ps.Dataflow) -> ps.Stream[str]:
    """They also go straight to an output, where later epochs must wait for earlier ones."""
    words: ps.Stream[str] = flow.input("words", sample=_WORDS)
    words.output("echo")
    return words


def keyed() -> ps.Dataflow:
    """Between the exchange and the state is a step, on whose far side no message could move."""
    flow = ps.Dataflow()
    _words(flow).exchange(_same).map(_same).apply(Tally).map(_same).output("totals")
    return flow


def combined() -> ps.Dataflow:
    flow = ps.Dataflow()
    _words(flow).count().accumulate_by_key(int, operator.add).output("totals")
    return flow


def looped() -> ps.Dataflow:
    """Two exchanges follow each other across a loop's boundary."""
    flow = ps.Dataflow()
    _words(flow).exchange(len).iterate(_tally_once).output("totals")
    return flow


def columnar() -> ps.Dataflow:
    flow = ps.Dataflow()
    rows = _words(flow).map(lambda word: (word,)).to_columns({"word": str})
    rows.exchange("word").apply(ColumnTally).output("totals")
    return flow


def tangled() -> ps.Dataflow:
    flow = ps.Dataflow()
    _words(flow).exchange(_same).apply(TangledTally).output("totals")
    return flow


def gathered() -> ps.Dataflow:
    """Its attributes cannot move, and need not unless the one key group that it has does."""
    flow = ps.Dataflow()
    _words(flow).exchange(lambda word: "all").apply(TangledTally).output("totals")
    return flow


def inheriting() -> ps.Dataflow:
    flow = ps.Dataflow()
    words = _words(flow)
    words.exchange(_same).apply(InheritingTally, words.broadcast()).output("totals")
    return flow


def miskeyed() -> ps.Dataflow:
    """The state's keys are not those of the exchange, so it would not follow its records."""
    flow = ps.Dataflow()
    words = _words(flow)
    words.exchange(len).apply(Tally).output("totals")
    words.distinct().output("rightly keyed")
    return flow


def replicated() -> ps.Dataflow:
    """Every worker has all the keys, which a move by key would take from it."""
    flow = ps.Dataflow()
    _words(flow).broadcast().apply(Tally).distinct().output("totals")
    return flow


def edited(edits: str = "") -> ps.Dataflow:
    """A flow with some `EDITS`, none of which changes what comes out of `totals` or `notes`."""
    flow = ps.Dataflow()
    words, notes = _words(flow), flow.input("notes", sample=[["x"], [], ["y", "z"]])
    tidy = words.map(_same, name="fused") if "fuse" in edits else words
    tidy = tidy.map(_same, name="cut" if "rename" in edits else "trim").map(_same, name="tidy")
    if "start" in edits:
        tidy = tidy.apply(Relay)
    if "insert" in edits:
        tidy = tidy.map(_same, name="inserted")
    totals = tidy.exchange(_same).apply(Tally, name="tally")
    if "connect" in edits:
        notes = notes.concat(words.filter(lambda word: False, name="silence"), name="both")
    totals.output("totals")
    notes.output("notes")

    if "branch" in edits:
        words.exchange(_same).apply(Tally, name="added").output("added")
    if "renumber" in edits:
        words.exchange(_same).apply(Tally).output("earlier")
    if "enloop" in edits:
        words.iterate(_tally_once).output("spare")
    elif "remove" not in edits:
        words.exchange(_same).apply(Tally).output("spare")
    return flow


def _tally_once(words: ps.Stream[Any]) -> tuple[ps.Stream[Any], ps.Stream[Any]]:
    totals = words.exchange(_same).apply(Tally)
    return totals.filter(lambda pair: False), totals


def running_totals(inputs: Inputs) -> Outputs:
    """What each of these flows must publish, worked out without a dataflow."""
    so_far: Counter[str] = Counter()
    totals = {}
    for epoch, words in enumerate(inputs["words"]):
        so_far.update(words)
        totals[epoch] = [(word, so_far[word]) for word in dict.fromkeys(words)]
    return {"totals": totals, "echo": dict(enumerate(inputs["words"]))}


MOVABLE = (keyed, combined, looped, columnar, inheriting)
IMMOVABLE = (tangled, gathered, miskeyed, replicated)
