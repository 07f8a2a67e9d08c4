"""Running a program's composites and ``init`` functions, which gives its graph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pointstamp.river.expressions.types import SCALARS, VOID, Scalar, fits
from pointstamp.river.program import Annotations
from pointstamp.river.streamit.declarations import (
    CompositeDeclaration,
    Declaration,
    Declarations,
    FilterDeclaration,
    Site,
)
from pointstamp.river.streamit.filters import MAX_RATE, Filter
from pointstamp.river.streamit.graph import Actor, Channel, Graph, Loop
from pointstamp.river.streamit.tapes import Meter, RunError
from pointstamp.syntax.source import Source, Span

MAX_ACTORS = 2000
MAX_DEPTH = 100
_TRIAL_STEPS = 1_000_000
"""For trying all the filters. Any that come after these are spent fire one by one."""
_TOO_MANY = f"a program may have {MAX_ACTORS:,} filters, splitters and joiners"


@dataclass(frozen=True)
class Child:
    site: Site
    arguments: Sequence[Any]


@dataclass(frozen=True)
class Junction:
    weights: list[int] | None
    """None for ``duplicate``."""
    span: Span

    def spread(self, branches: int) -> list[int]:
        """A weight for each branch."""
        weights = self.weights or [1]
        weights = weights * branches if len(weights) == 1 else weights
        if len(weights) != branches:
            raise self.span.error(f"this has {len(weights)} weights for {branches} branches")
        if min(weights) < 0 or sum(weights) > MAX_RATE:
            raise self.span.error(f"no weight may be negative, nor their sum over {MAX_RATE:,}")
        return weights


class Parts(Meter):
    """What a composite's body asks for."""

    def __init__(self, steps: int) -> None:
        super().__init__(steps)
        self.children: list[Child] = []
        self.junctions: dict[str, Junction] = {}
        self.enqueued: list[tuple[Any, Span]] = []

    def attach(self, site: Site, *arguments: Any) -> None:
        if len(self.children) == MAX_ACTORS:
            raise RunError(_TOO_MANY)
        if site.role != "add" and self.child(site.role):
            raise RunError(f"there is already a {site.role}")
        self.children.append(Child(site, [self.copy(each) for each in arguments]))

    def meet(self, role: str, weights: list[int] | None, span: Span) -> None:
        if role in self.junctions:
            raise RunError(f"there is already a {role}")
        self.junctions[role] = Junction(weights, span)

    def enqueue(self, value: Any, span: Span) -> None:
        self.enqueued.append((value, span))

    def child(self, role: str) -> Child | None:
        return next((each for each in self.children if each.site.role == role), None)


@dataclass(frozen=True)
class _Place:
    """A stream in the graph."""

    name: str
    span: Span
    annotations: Annotations
    depth: int


def expand(declarations: Declarations, top: Declaration, arguments: Sequence[Any]) -> Graph:
    expansion, entry = _Expansion(declarations), Channel()
    outside = _Place("", top.head.span, Annotations(), depth=0)
    output = expansion.add(Child(Site("add", top, top.head.span), arguments), entry, outside)
    if output.item == VOID:
        raise top.head.span.error(f"{top.head.name} gives no output; let it push its results")
    return Graph(expansion.actors, expansion.loops, entry, output)


@cache
def _identity(item: Scalar) -> Declaration:
    word = {"bool": "boolean"}.get(item.name, item.name)
    text = f"{word}->{word} filter Identity {{ work pop 1 push 1 {{ push(pop()); }} }}"
    return Declarations(Source.of(text)).top()


def _within(outer: Annotations, inner: Annotations) -> Annotations:
    return Annotations(
        fuse=inner.fuse or outer.fuse,
        group=inner.group or outer.group,
        parallel=inner.parallel or outer.parallel,
    )


class _Expansion:
    def __init__(self, declarations: Declarations) -> None:
        self.actors: list[Actor] = []
        self.loops: list[Loop] = []
        self._declarations = declarations
        self._places = declarations.places
        self._meter = Meter()
        self._trials = Meter(_TRIAL_STEPS)
        self._uses: Counter[str] = Counter()

    def add(self, child: Child, entry: Channel, parent: _Place) -> Channel:
        """Attach a stream to a channel, and give its output."""
        site = child.site
        stream = site.stream or _identity(site.item)
        declaration = self._declarations.named[stream] if isinstance(stream, str) else stream
        head = declaration.head
        if parent.depth == MAX_DEPTH:
            raise site.span.error(f"streams may be nested only {MAX_DEPTH} deep")
        stated = _within(head.annotations, site.annotations)
        is_anonymous = isinstance(site.stream, Declaration) and parent.depth > 0
        name = f"{parent.name.partition('.')[0]}.{head.name}" if is_anonymous else head.name
        name, annotations = self._unique(name), _within(parent.annotations, stated)
        place = _Place(name, site.span, annotations, parent.depth + 1)
        if head.types:
            if head.types[0] == VOID:
                raise site.span.error(f"{name} must take input, which is bound with --input")
            _agree(entry, head.types[0], site.span, f"{name} takes")
        slots = [*child.arguments, *[None] * (len(head.parameters) - len(child.arguments))]
        with self._places.reporting(name, site.span):
            declaration.enter(self._meter, slots)
        if isinstance(declaration, FilterDeclaration):
            if stated.parallel and declaration.one_by_one.is_stateful:
                raise site.span.error(f"{name} cannot be @Parallel, as its work assigns a field")
            return self._filter(declaration, slots, entry, place)
        output = self._composite(declaration, slots, entry, place)
        if head.types:
            _agree(output, head.types[1], head.span, f"{name} is declared to give")
        return output

    def _unique(self, name: str) -> str:
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"

    def _actor(self, place: _Place, name: str, span: Span) -> Actor:
        if len(self.actors) == MAX_ACTORS:
            raise span.error(_TOO_MANY)
        self.actors.append(Actor(name, span, place.annotations, [], [], [], []))
        return self.actors[-1]

    def _filter(
        self, declaration: FilterDeclaration, slots: list[Any], entry: Channel, place: _Place
    ) -> Channel:
        actor, code = self._actor(place, place.name, place.span), declaration.one_by_one
        slots += [None] * code.fields
        with self._places.reporting(place.name, place.span):
            code.init(self._meter, slots)
        types = declaration.head.types
        assert types is not None
        actor.filter = Filter(place.name, types, (code, declaration.in_lanes), slots, self._places)
        actor.filter.study(self._trials)
        rates = actor.filter.work.rates
        if not rates.push and types[1] != VOID:
            raise actor.filter.work.span.error(f"{place.name} must push, or its output be void")
        actor.inputs, actor.pops = [entry], [rates.pop]
        actor.outputs, actor.pushes = [Channel(types[1])], [rates.push]
        return actor.outputs[0]

    def _composite(
        self, declaration: CompositeDeclaration, slots: list[Any], entry: Channel, place: _Place
    ) -> Channel:
        parts = Parts(self._meter.steps)
        with self._places.reporting(place.name, place.span):
            declaration.body(parts, slots)
        self._meter.steps = parts.steps
        for role in () if declaration.shape == "pipeline" else ("split", "join"):
            if role not in parts.junctions:
                raise declaration.head.span.error(f"{place.name} has no {role}")
        if declaration.shape == "feedbackloop":
            return self._feedback_loop(parts, entry, place)
        if not parts.children:
            raise declaration.head.span.error(f"{place.name} adds no stream")
        if declaration.shape == "splitjoin":
            return self._split_join(parts, entry, place)
        for child in parts.children:
            entry = self.add(child, entry, place)
        return entry

    def _splitter(self, parts: Parts, entry: Channel, branches: int, place: _Place) -> Actor:
        junction = parts.junctions["split"]
        actor = self._actor(place, f"{place.name}.split", junction.span)
        actor.duplicates = junction.weights is None
        actor.pushes = junction.spread(branches)
        if 0 in actor.pushes:
            raise junction.span.error("every branch must be given items")
        actor.inputs, actor.pops = [entry], [1 if actor.duplicates else sum(actor.pushes)]
        actor.outputs = [Channel(entry.item) for _ in range(branches)]
        return actor

    def _joiner(self, parts: Parts, inputs: list[Channel], place: _Place) -> Actor:
        junction = parts.junctions["join"]
        actor = self._actor(place, f"{place.name}.join", junction.span)
        actor.inputs, actor.pops = inputs, junction.spread(len(inputs))
        output = Channel()
        for channel, weight in zip(inputs, actor.pops, strict=True):
            if (weight == 0) != (channel.item == VOID):
                raise junction.span.error("a weight is 0 if, and only if, its branch gives void")
            if weight and channel.item:
                _agree(output, channel.item, junction.span, "a branch gives")
        if not any(actor.pops):
            raise junction.span.error("some branch must give items")
        actor.outputs, actor.pushes = [output], [sum(actor.pops)]
        return actor

    def _split_join(self, parts: Parts, entry: Channel, place: _Place) -> Channel:
        splitter = self._splitter(parts, entry, len(parts.children), place)
        pairs = zip(parts.children, splitter.outputs, strict=True)
        ends = [self.add(child, channel, place) for child, channel in pairs]
        return self._joiner(parts, ends, place).outputs[0]

    def _feedback_loop(self, parts: Parts, entry: Channel, place: _Place) -> Channel:
        first = len(self.actors)
        joiner = self._joiner(parts, [entry, Channel(entry.item)], place)
        body, loop = parts.child("body"), parts.child("loop")
        through = self.add(body, joiner.outputs[0], place) if body else joiner.outputs[0]
        if through.item == VOID:
            raise place.span.error(f"the body of {place.name} gives void")
        output, back = self._splitter(parts, through, 2, place).outputs
        joiner.inputs[1] = back = self.add(loop, back, place) if loop else back
        assert entry.item is not None
        _agree(back, entry.item, joiner.span, "this joins items of type")
        for value, span in parts.enqueued:
            if not fits(kind := SCALARS[type(value).__name__], entry.item):
                raise span.error(f"this is of type {kind}, where {entry.item} is needed")
            back.enqueued.append(entry.item.python(value))
        actors = self.actors[first:]
        self.loops.append(Loop(place.name, place.span, place.annotations, actors, output))
        return output


def _agree(channel: Channel, item: Scalar, span: Span, claim: str) -> None:
    if channel.item not in (None, item):
        raise span.error(f"{claim} {item}, but the items here are {channel.item}")
    channel.item = item
