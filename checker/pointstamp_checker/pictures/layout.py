"""Placing a graph in layers, from top to bottom, with a frame around each loop.

A loop is laid out first, and is then one large node of the graph around it. A link has a lane of
its own in each layer that it passes, so it never runs through a node.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import networkx as nx

from pointstamp_checker.pictures.svg import Box, Point

Scope = tuple[Hashable, ...]
"""The loops around something, outermost first."""

LAYER_GAP = 40
_SIDE_GAP = 18
_LANE_WIDTH = 8
_PADDING = 16
_SWEEPS = 4


class Node(NamedTuple):
    width: float
    height: float
    scope: Scope = ()


class Link(NamedTuple):
    source: str
    target: str
    depth: int = 0
    """How many loops it stays inside all the way."""
    goes_back: bool = False
    leaves_at: float = 0.5
    """Where it leaves its source's lower side, as a fraction of the width."""
    enters_at: float = 0.5


@dataclass
class Layout:
    width: float = 0
    height: float = 0
    nodes: dict[str, Box] = field(default_factory=dict)
    loops: dict[Scope, Box] = field(default_factory=dict)
    routes: dict[str, list[Point]] = field(default_factory=dict)
    """The points that each link passes vertically. Between two of one height, it turns round."""
    exits: dict[str, list[Point]] = field(default_factory=dict)
    """The first part of each route that leaves by the lower side."""
    entries: dict[str, list[Point]] = field(default_factory=dict)
    """The last part of each route that enters by the upper side."""


def lay_out(nodes: Mapping[str, Node], links: Mapping[str, Link]) -> Layout:
    return _Level(nodes, links, ()).layout()


def curve(route: Sequence[Point]) -> str:
    """The commands of an SVG path along a route."""
    commands, direction = [f"M{route[0]}"], 1
    for start, end in pairwise(route):
        if math.isclose(start.y, end.y):
            bulge = direction * LAYER_GAP * 0.6
            commands.append(f"C{start.moved(0, bulge)} {end.moved(0, bulge)} {end}")
            direction = -direction
        else:
            half = (end.y - start.y) / 2
            commands.append(f"C{start.moved(0, half)} {end.moved(0, -half)} {end}")
    return " ".join(commands)


@dataclass(eq=False)
class _Item:
    """What takes up room in a layer: a node, an inner loop, or a link's lane."""

    inside: Layout
    layer: int = 0
    centre: float = 0
    neighbours: list[tuple["_Item", float]] = field(default_factory=list)
    """Each with how far to its right this item would be if the link between them were straight."""


class _Passage(NamedTuple):
    """A link's way through one level. It has no source if it enters, and no target if it leaves."""

    link: str
    source: _Item | None
    lanes: list[_Item]
    target: _Item | None
    goes_up: bool


class _Level:
    """The contents of one loop, or of the whole graph."""

    def __init__(self, nodes: Mapping[str, Node], links: Mapping[str, Link], scope: Scope) -> None:
        self._scope = scope
        items = _items(nodes, links, scope)
        own = {
            name: link
            for name, link in links.items()
            if link.depth == len(scope) and link.source in items
        }
        self._layers = _ranked(items, own)
        self._passages = []
        for name, link in links.items():
            source, target = items.get(link.source), items.get(link.target)
            if name in own:
                self._passages.append(self._passage(name, source, target))
            elif link.depth < len(scope):
                self._passages += [self._passage(name, source, None)] if source else []
                self._passages += [self._passage(name, None, target)] if target else []

    def layout(self) -> Layout:
        _arrange(self._layers)
        padding = _PADDING if self._scope else 0
        items = [item for layer in self._layers for item in layer]
        shift = padding - min((item.centre - item.inside.width / 2 for item in items), default=0)
        right = max((item.centre + item.inside.width / 2 for item in items), default=0)
        whole = Layout(width=right + shift + padding)
        has_turns = any(passage.goes_up for passage in self._passages)
        margin = LAYER_GAP * 0.8 if self._scope or has_turns else 0
        bands, top = {}, margin
        for layer in self._layers:
            height = max(item.inside.height for item in layer)
            for item in layer:
                width = item.inside.width
                bands[item] = Box(item.centre + shift - width / 2, top, width, height)
                _embed(item.inside, bands[item], whole)
            top += height + LAYER_GAP
        whole.height = max(top - LAYER_GAP, 0) + margin
        for passage in self._passages:
            _route(passage, bands, whole)
        if self._scope:
            whole.loops[self._scope] = Box(0, 0, whole.width, whole.height)
        return whole

    def _passage(self, link: str, source: _Item | None, target: _Item | None) -> _Passage:
        first = source.layer if source else -1
        last = target.layer if target else len(self._layers)
        goes_up = first >= last
        layers = range(first, last - 1, -1) if goes_up else range(first + 1, last)
        lanes = [_Item(Layout(_LANE_WIDTH), layer) for layer in layers]
        for lane in lanes:
            self._layers[lane.layer].append(lane)
        # Each stop on the way, and how far from its left side the link meets it.
        stops = [(lane, _LANE_WIDTH / 2) for lane in lanes]
        stops = [(source, source.inside.exits[link][-1].x), *stops] if source else stops
        stops = [*stops, (target, target.inside.entries[link][0].x)] if target else stops
        for (one, here), (other, there) in pairwise(stops):
            if one.layer != other.layer:
                offset = (there - other.inside.width / 2) - (here - one.inside.width / 2)
                one.neighbours.append((other, offset))
                other.neighbours.append((one, -offset))
        return _Passage(link, source, lanes, target, goes_up)


def _items(nodes: Mapping[str, Node], links: Mapping[str, Link], scope: Scope) -> dict[str, _Item]:
    """For each node within a scope, the item that is it or holds it."""
    items, loops = {}, {}
    for name, node in nodes.items():
        inner = node.scope[: len(scope) + 1]
        if node.scope == scope:
            items[name] = _Item(_alone(name, node, links))
        elif inner[:-1] == scope and inner:
            if inner not in loops:
                loops[inner] = _Item(_Level(nodes, links, inner).layout())
            items[name] = loops[inner]
    return items


def _alone(name: str, node: Node, links: Mapping[str, Link]) -> Layout:
    box = Box(0, 0, node.width, node.height)
    exits = {key: [box.at(to.leaves_at, 1)] for key, to in links.items() if to.source == name}
    entries = {key: [box.at(to.enters_at, 0)] for key, to in links.items() if to.target == name}
    return Layout(node.width, node.height, {name: box}, exits=exits, entries=entries)


def _ranked(items: Mapping[str, _Item], links: Mapping[str, Link]) -> list[list[_Item]]:
    graph: nx.DiGraph[_Item] = nx.DiGraph()
    graph.add_nodes_from(items.values())
    for link in links.values():
        source, target = items[link.source], items[link.target]
        if not link.goes_back and not nx.has_path(graph, target, source):
            graph.add_edge(source, target)
    layers = [list(layer) for layer in nx.topological_generations(graph)]
    for number, layer in enumerate(layers):
        for item in layer:
            item.layer = number
    return layers


def _arrange(layers: Sequence[list[_Item]]) -> None:
    """Sweep down and up, moving each item towards its neighbours in the layer just placed."""
    for layer in layers:
        _spread(layer, dict.fromkeys(layer, 0))
    for step, sweep in [(1, layers), (-1, layers[::-1])] * _SWEEPS + [(1, layers)]:
        for layer in sweep:
            wishes = {item: _wish(item, item.layer - step) for item in layer}
            layer.sort(key=wishes.__getitem__)
            _spread(layer, wishes)


def _wish(item: _Item, layer: int) -> float:
    straight = [other.centre + offset for other, offset in item.neighbours if other.layer == layer]
    return fmean(straight or [item.centre])


def _spread(layer: Sequence[_Item], wishes: Mapping[_Item, float]) -> None:
    """Keep the items in order and apart. Those that crowd each other share the displacement."""
    packed = {layer[0]: 0.0}
    for left, right in pairwise(layer):
        packed[right] = packed[left] + (left.inside.width + right.inside.width) / 2 + _SIDE_GAP

    def shift(crowd: Sequence[_Item]) -> float:
        return fmean(wishes[item] - packed[item] for item in crowd)

    crowds: list[list[_Item]] = []
    for item in layer:
        crowds.append([item])
        while len(crowds) > 1 and shift(crowds[-2]) > shift(crowds[-1]):
            crowds[-2:] = [crowds[-2] + crowds[-1]]
    for crowd in crowds:
        moved_by = shift(crowd)
        for item in crowd:
            item.centre = packed[item] + moved_by


def _corner(inside: Layout, band: Box) -> Point:
    return Point(band.left, band.top + (band.height - inside.height) / 2)


def _embed(inside: Layout, band: Box, whole: Layout) -> None:
    corner = _corner(inside, band)
    whole.nodes |= {name: box.moved(*corner) for name, box in inside.nodes.items()}
    whole.loops |= {scope: box.moved(*corner) for scope, box in inside.loops.items()}
    for name, route in inside.routes.items():
        whole.routes[name] = [point.moved(*corner) for point in route]


def _route(passage: _Passage, bands: Mapping[_Item, Box], whole: Layout) -> None:
    link, source, lanes, target, goes_up = passage
    points = []
    if source:
        band = bands[source]
        points += [each.moved(*_corner(source.inside, band)) for each in source.inside.exits[link]]
        points.append(Point(points[-1].x, band.at(0, 1).y))
    for lane in lanes:
        points += [bands[lane].at(0.5, down) for down in ((1, 0) if goes_up else (0, 1))]
    if target:
        band = bands[target]
        rest = [each.moved(*_corner(target.inside, band)) for each in target.inside.entries[link]]
        points += [Point(rest[0].x, band.top), *rest]
    points = [points[0], *(end for start, end in pairwise(points) if math.dist(start, end) > 0.01)]
    if not source:
        whole.entries[link] = [Point(points[0].x, 0), *points]
    elif not target:
        whole.exits[link] = [*points, Point(points[-1].x, whole.height)]
    else:
        whole.routes[link] = points
