"""A plan as plain data, for a page that fits the picture to its window."""

from collections.abc import Hashable
from typing import TypedDict

from pointstamp.dataflow.pacts import Pipeline
from pointstamp_checker.pictures.dataflow import link_of, plan_layout
from pointstamp_checker.pictures.svg import Box
from pointstamp_spec.plan import Edge, Plan


class StageOutline(TypedDict):
    name: str
    role: str
    binding: str
    inputs: int
    outputs: int
    layer: int
    """Stages of one layer follow each other in the list, and may be drawn side by side."""
    loops: list[int]
    """The loops around it, outermost first. A loop's stages follow each other in the list."""


class EdgeOutline(TypedDict):
    name: str
    source: str
    target: str
    leaves_at: float
    enters_at: float
    enters_port: int
    goes_back: bool
    is_local: bool
    """Whether its messages stay on their worker."""
    description: str


class Outline(TypedDict):
    stages: list[StageOutline]
    """From top to bottom, so that only feedback leads upwards."""
    edges: list[EdgeOutline]


def outline_of(plan: Plan) -> Outline:
    layout = plan_layout(plan)
    frames = sorted(layout.loops, key=len)
    loops = {
        name: [n for n, scope in enumerate(frames) if _is_within(box, layout.loops[scope])]
        for name, box in layout.nodes.items()
    }

    def place(name: str) -> list[tuple[float, float]]:
        boxes = [*(layout.loops[frames[loop]] for loop in loops[name]), layout.nodes[name]]
        return [*map(_centre, boxes)]

    stages, layer = [], 0
    previous: Hashable = None
    for stage in sorted(plan.stages.values(), key=lambda each: place(each.name)):
        level = *loops[stage.name], place(stage.name)[-1][0]
        layer, previous = layer + (level != previous), level
        stages.append(
            StageOutline(
                name=stage.name,
                role=stage.role.name.lower(),
                binding=stage.binding,
                inputs=stage.inputs,
                outputs=stage.outputs,
                layer=layer,
                loops=loops[stage.name],
            )
        )
    return Outline(stages=stages, edges=[_edge(plan, edge) for edge in plan.edges.values()])


def _edge(plan: Plan, edge: Edge) -> EdgeOutline:
    link = link_of(plan, edge)
    steps = [type(edge.pact).__name__.lower(), *(crossing.value for crossing in edge.crossings)]
    return EdgeOutline(
        name=edge.name,
        source=link.source,
        target=link.target,
        leaves_at=link.leaves_at,
        enters_at=link.enters_at,
        enters_port=edge.target.number,
        goes_back=link.goes_back,
        is_local=isinstance(edge.pact, Pipeline),
        description=", ".join(steps),
    )


def _centre(box: Box) -> tuple[float, float]:
    """Down, then across. The boxes of one layer are centred on one line."""
    across, down = box.at(0.5, 0.5)
    return round(down), across


def _is_within(box: Box, frame: Box) -> bool:
    x, y = box.at(0.5, 0.5)
    return 0 < x - frame.left < frame.width and 0 < y - frame.top < frame.height
