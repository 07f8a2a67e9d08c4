"""A graph of dependencies as a list, with rails beside it. It stays narrow however long it is.

Each row rests on rows further down. Things that rest on each other share a band, and an arc that a
longer way implies is left out.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import networkx as nx

from pointstamp_checker.pictures import svg
from pointstamp_checker.pictures.svg import Box, Markup, Point

_ROW = 22
_TRACK = 15
_HUE_STEP = 137
"""Near the golden angle, so that neighbouring tracks never look alike."""


class Entry(NamedTuple):
    label: str
    rests_on: Iterable[str] = ()
    link: str = ""
    tooltip: str = ""
    look: str = ""


class Band(NamedTuple):
    """Entries that all rest on each other, or one alone."""

    names: list[str]
    track: int
    rests_on: list[int]
    """The positions of later bands."""


def bands_of(entries: Mapping[str, Entry]) -> list[Band]:
    """A band's rail runs up its own track, as far as the first band that rests on it."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(entries)
    graph.add_edges_from((name, used) for name in entries for used in entries[name].rests_on)
    given = {name: position for position, name in enumerate(entries)}
    groups = [
        sorted(each, key=given.__getitem__) for each in nx.strongly_connected_components(graph)
    ]
    groups.sort(key=lambda group: given[group[0]])
    reduced = nx.transitive_reduction(nx.condensation(graph, [set(group) for group in groups]))

    order = _depth_first(reduced)
    position = {group: index for index, group in enumerate(order)}
    tracks: dict[int, int] = {}
    rails: dict[int, int] = {}
    for group in order:
        own = rails.pop(group) if group in rails else _free_track(rails)
        tracks[group] = own
        for used in sorted(reduced.successors(group), key=position.__getitem__, reverse=True):
            if used not in rails:
                rails[used] = _free_track(rails) if own in rails.values() else own
    return [
        Band(groups[group], tracks[group], sorted(position[used] for used in reduced[group]))
        for group in order
    ]


def draw_rails(title: str, entries: Mapping[str, Entry]) -> Markup:
    bands = bands_of(entries)
    column = _TRACK * (max((band.track for band in bands), default=0) + 1) + 14
    width = column + max((svg.text_width(each.label) for each in entries.values()), default=0) + 8
    tops = [0]
    for band in bands:
        tops.append(tops[-1] + len(band.names))

    def place(band: int, row: int = 0) -> Point:
        return Point(8 + _TRACK * bands[band].track, _ROW * (tops[band] + row + 0.5))

    lines, rows = [], []
    for index, band in enumerate(bands):
        last = place(index, len(band.names) - 1)
        lines += [_rail(last, place(used), bands[used].track) for used in band.rests_on]
        if len(band.names) > 1:
            frame = Box(0, _ROW * tops[index] + 1, width, _ROW * len(band.names) - 2)
            lines.append(svg.rectangle(frame, "wash warm"))
            lines.append(svg.path(f"M{place(index)} L{last}", "warm"))
        rows += [_row(entries[name], place(index, n), column) for n, name in enumerate(band.names)]
    return svg.picture(title, width, _ROW * tops[-1], [*lines, *rows])


def _depth_first(graph: "nx.DiGraph[int]") -> list[int]:
    """Each node after all that rest on it, and as soon after them as can be."""
    waiting = dict(graph.in_degree)
    ready = sorted((node for node in graph if not waiting[node]), reverse=True)
    order = []
    while ready:
        order.append(node := ready.pop())
        # The smaller branches go first, so that few rails have to pass them.
        for used in sorted(graph[node], key=lambda n: (-len(nx.descendants(graph, n)), -n)):
            waiting[used] -= 1
            if not waiting[used]:
                ready.append(used)
    return order


def _free_track(rails: Mapping[int, int]) -> int:
    return min(set(range(len(rails) + 1)) - set(rails.values()))


def _rail(start: Point, end: Point, track: int) -> Markup:
    joined = Point(end.x, start.y + _ROW * 0.8)
    bend = f"C{start.moved(0, _ROW * 0.55)} {joined.moved(0, -_ROW * 0.5)} {joined}"
    colour = f"hsl({(215 + _HUE_STEP * track) % 360} 55% 54%)"
    return svg.element("g", "", svg.path(f"M{start} {bend} L{end}"), color=colour)


def _row(entry: Entry, at: Point, column: float) -> Markup:
    parts = [
        svg.tooltip(entry.tooltip or entry.label),
        svg.dot(at, "solid" if entry.look else "hollow", radius=3.5),
        svg.text(entry.label, Point(column, at.y)),
    ]
    row = svg.element("g", entry.look, *parts)
    return svg.element("a", "", row, href=entry.link) if entry.link else row
