"""A plan as a picture: its stages, its edges, its loops, and the counts at its ports."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from networkx.utils import UnionFind

from pointstamp.dataflow.pacts import Pipeline
from pointstamp_checker.pictures import svg
from pointstamp_checker.pictures.layout import Layout, Link, Node, curve, lay_out
from pointstamp_checker.pictures.svg import Box, Markup, Point
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Crossing, Role
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.pointstamps import Location, Pointstamp

_STAGE_HEIGHT = 30
_LONGEST_NAME = 32
_NECK = 7
_DEEPER = {Crossing.INGRESS: 1, Crossing.FEEDBACK: 0, Crossing.EGRESS: -1}


def plan_layout(plan: Plan) -> Layout:
    """A plan names no loops. Two stages are in the same one if an edge joins them within it."""
    links = {name: link_of(plan, edge) for name, edge in plan.edges.items()}
    loops: UnionFind[tuple[str, int]] = UnionFind()
    for link in links.values():
        for depth in range(link.depth):
            loops.union((link.source, depth), (link.target, depth))
    nodes = {
        name: Node(
            max(svg.text_width(svg.shortened(name, _LONGEST_NAME)) + 26, 64),
            _STAGE_HEIGHT,
            tuple(loops[name, depth] for depth in range(stage.depth)),
        )
        for name, stage in plan.stages.items()
    }
    return lay_out(nodes, links)


def draw_plan(plan: Plan, counts: Bag[Pointstamp] | None = None) -> Markup:
    """Edges that may lead to another worker are coloured. `counts` are written at their ports."""
    layout = plan_layout(plan)
    frames = [svg.rectangle(box, "wash", radius=10) for box in layout.loops.values()]
    edges = [_edge(edge, layout.routes[name]) for name, edge in plan.edges.items()]
    stages = [_stage(stage, layout.nodes[name]) for name, stage in plan.stages.items()]
    notes = [
        (label, at, "small faint haloed")
        for name, edge in plan.edges.items()
        for label, at in _edge_notes(edge, layout.routes[name])
    ]
    notes += [
        (label, at, "small strong warm haloed")
        for label, at in _count_notes(plan, layout.nodes, counts or Bag())
    ]
    width = max([layout.width, *(at.x + svg.text_width(label) for label, at, _ in notes)])
    parts = [*frames, *edges, *stages, *(svg.text(*note) for note in notes)]
    return svg.picture(f"A dataflow of {', '.join(plan.stages)}", width, layout.height, parts)


def draw_graph(title: str, names: Iterable[str], arcs: Iterable[tuple[str, str]]) -> Markup:
    """Any other graph of a few names, in the same manner."""
    nodes = {name: Node(svg.text_width(name) + 26, _STAGE_HEIGHT) for name in names}
    layout = lay_out(nodes, {str(number): Link(*arc) for number, arc in enumerate(arcs)})
    parts = [part for route in layout.routes.values() for part in _arrow(route)]
    for name, box in layout.nodes.items():
        parts += [svg.rectangle(box, "hollow"), svg.text(name, box.at(0.5, 0.5), "centred")]
    return svg.picture(title, layout.width, layout.height, parts)


def link_of(plan: Plan, edge: Edge) -> Link:
    source, target = plan.stages[edge.source.node], plan.stages[edge.target.node]
    depths = [source.depth]
    for crossing in edge.crossings:
        depths.append(depths[-1] + _DEEPER[crossing])
    return Link(
        source.name,
        target.name,
        depth=min(depths),
        goes_back=(Crossing.FEEDBACK, min(depths)) in zip(edge.crossings, depths, strict=False),
        leaves_at=_across(edge.source.number, source.outputs),
        enters_at=_across(edge.target.number, target.inputs),
    )


def _across(port: int, ports: int) -> float:
    return (port + 1) / (ports + 1)


def _stage(stage: Stage, box: Box) -> Markup:
    radius = 4 if stage.role is Role.VERTEX else box.height / 2
    return svg.element(
        "g",
        "",
        svg.tooltip(stage.name),
        svg.rectangle(box, "hollow", radius),
        svg.text(svg.shortened(stage.name, _LONGEST_NAME), box.at(0.5, 0.5), "centred"),
        data_stage=stage.name,
    )


def _edge(edge: Edge, route: list[Point]) -> Markup:
    steps = [type(edge.pact).__name__.lower(), *(crossing.value for crossing in edge.crossings)]
    return svg.element(
        "g",
        "" if isinstance(edge.pact, Pipeline) else "accent",
        svg.tooltip(f"{edge.name}: {', '.join(steps)}"),
        *_arrow(route),
        data_edge=edge.name,
    )


def _arrow(route: list[Point]) -> list[Markup]:
    """It ends in a straight stretch, for its head."""
    neck = route[-1].moved(0, -_NECK)
    is_turning = math.isclose(route[-2].y, route[-1].y)
    bent = route if is_turning or route[-2].y > neck.y else [*route[:-1], neck, route[-1]]
    return [svg.path(curve(bent)), svg.arrowhead(route[-1], neck)]


def _edge_notes(edge: Edge, route: list[Point]) -> Iterator[tuple[str, Point]]:
    """A feedback is marked on its way up. The frame of a loop shows the other crossings."""
    if rounds := edge.crossings.count(Crossing.FEEDBACK):
        stretches = list(pairwise(route))
        start, end = next(((a, b) for a, b in stretches if b.y < a.y), stretches[0])
        yield f"+{rounds}", Point((start.x + end.x) / 2 + 4, (start.y + end.y) / 2)


def _count_notes(
    plan: Plan, boxes: Mapping[str, Box], counts: Bag[Pointstamp]
) -> Iterator[tuple[str, Point]]:
    labels: defaultdict[Location, list[str]] = defaultdict(list)
    for (location, time), count in sorted(counts.items(), key=lambda item: tuple(item[0].time)):
        labels[location].append(
            str(time) if count == 1 else f"{count}\N{MULTIPLICATION SIGN}{time}"
        )
    for (name, side, port), shown in labels.items():
        stage, box = plan.stages[name], boxes[name]
        if side == "in":
            yield " ".join(shown), box.at(_across(port, stage.inputs), 0).moved(8, -9)
        else:
            yield " ".join(shown), box.at(_across(port, stage.outputs), 1).moved(8, 10)
