"""The first line of a trace: its version, its workers, and the shape of its plan."""

from dataclasses import dataclass
from typing import Any

from pointstamp.dataflow.pacts import Pipeline
from pointstamp.tracing.lines import FORMAT, VERSION
from pointstamp_checker.traces.fields import (
    Fields,
    MalformedError,
    number,
    one_of,
    row,
    shown,
    text,
)
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.errors import FlowError
from pointstamp_spec.graph import Crossing, Port, Role
from pointstamp_spec.plan import Edge, Plan, Stage

MOST_WORKERS = 1024
MOST_PORTS = 2048
MOST_DEPTH = 64

_STAGE_FIELDS = "name", "role", "depth", "inputs", "outputs", "starts"
_EDGE_FIELDS = "name", "source", "target", "crossings"


@dataclass(frozen=True)
class Header:
    workers: int
    plan: Plan
    """It has no code, and its edges do not route: the steps say where each message went."""
    order: CouldResultIn


def read_header(value: Any) -> Header:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise MalformedError(f'a trace begins with a header that has "format": "{FORMAT}"')
    if (version := number(value.get("version"), '"version"', least=1)) > VERSION:
        raise MalformedError(
            f"the trace has version {version}, and this pointstamp reads up to version {VERSION}. "
            "Upgrade pointstamp"
        )
    fields = Fields(value, "the header", ("format", "version", "workers", "stages", "edges"))
    workers = number(fields["workers"], '"workers"', 1, MOST_WORKERS)
    stages: dict[str, Stage] = {}
    for stage in map(_stage, fields.objects("stages", _STAGE_FIELDS)):
        if stages.setdefault(stage.name, stage) is not stage:
            raise MalformedError(f"two stages are named {shown(stage.name)}")
    if sum(stage.inputs + stage.outputs for stage in stages.values()) > MOST_PORTS:
        raise MalformedError(f"the stages have more than {MOST_PORTS} ports, which is the limit")
    edges: dict[str, Edge] = {}
    for edge in (_edge(each, stages) for each in fields.objects("edges", _EDGE_FIELDS)):
        if edges.setdefault(edge.name, edge) is not edge:
            raise MalformedError(f"two edges are named {shown(edge.name)}")
    plan = Plan(stages, edges)
    try:
        return Header(workers, plan, CouldResultIn(plan))
    except FlowError as error:
        raise MalformedError(str(error)) from None


def _stage(fields: Fields) -> Stage:
    name = text(fields["name"], "a stage's name")
    role = Role(one_of(fields["role"], '"role"', [role.value for role in Role]))
    stage = Stage(
        name,
        role,
        depth=number(fields.get("depth", 0), '"depth"', 0, MOST_DEPTH),
        inputs=number(fields["inputs"], '"inputs"'),
        outputs=number(fields["outputs"], '"outputs"'),
        binding=name,
        starts=fields.get("starts", False),
    )
    if not isinstance(stage.starts, bool):
        raise MalformedError(f'"starts" must be true or false, not {shown(stage.starts)}')
    if stage.starts and role is not Role.VERTEX:
        raise MalformedError(f"only a vertex starts, and {shown(name)} is an {role.value}")
    if (role is Role.INPUT and stage.inputs) or (role is Role.OUTPUT and stage.outputs):
        raise MalformedError(f"{shown(name)} is an {role.value}, so it has no {role.value} ports")
    return stage


def _edge(fields: Fields, stages: dict[str, Stage]) -> Edge:
    name = text(fields["name"], "an edge's name")
    source = _port(fields["source"], {s.name: s.outputs for s in stages.values()}, "output")
    target = _port(fields["target"], {s.name: s.inputs for s in stages.values()}, "input")
    kinds = [crossing.value for crossing in Crossing]
    crossings = [Crossing(one_of(each, "a crossing", kinds)) for each in fields.items("crossings")]
    depth = stages[source.node].depth
    for crossing in crossings:
        if not depth and crossing is not Crossing.INGRESS:
            raise MalformedError(f"edge {shown(name)} has {crossing.value} outside every loop")
        depth += (crossing is Crossing.INGRESS) - (crossing is Crossing.EGRESS)
    if depth != stages[target.node].depth:
        raise MalformedError(
            f"edge {shown(name)} arrives at depth {depth}, "
            f"but {shown(target.node)} has depth {stages[target.node].depth}"
        )
    return Edge(name, source, target, Pipeline(), tuple(crossings))


def _port(value: Any, ports: dict[str, int], side: str) -> Port:
    stage, port = row(value, "stage", "port")
    if number(port, "a port") >= ports.get(text(stage, "a stage's name"), 0):
        raise MalformedError(f"no stage {shown(stage)} has an {side} port {port}")
    return Port(stage, port)
