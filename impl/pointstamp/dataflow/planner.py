"""From a graph to a plan: loop nodes become part of edges, chains fuse, and combiners go in."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pointstamp.batches import Layout, as_arrow, as_rows
from pointstamp.dataflow.builder import Builder, Endpoint, Stateful, Stateless
from pointstamp.dataflow.pacts import Pipeline, chain
from pointstamp.errors import FlowError
from pointstamp.operators.steps import Chain, Step
from pointstamp_spec.graph import Crossing, Graph, Node, Port, Role
from pointstamp_spec.plan import Edge, Pact, Plan, Stage
from pointstamp_spec.vertex import Batch, Vertex


class _Path(NamedTuple):
    source: Port
    target: Port
    pact: Pact
    crossings: tuple[Crossing, ...] = ()


def make_plan(builder: Builder, optimise: bool) -> Plan:
    graph = Graph(tuple(builder.nodes.values()), tuple(link for link, _ in builder.links))
    paths = list(_paths_between_stages(builder))
    steps = {
        name: Step(name, behaviour.transform)
        for name, behaviour in builder.behaviours.items()
        if isinstance(behaviour, Stateless) and not (optimise and behaviour.combiner)
    }
    fused_after = _fusable(paths, steps) if optimise else {}
    absorbed = set(fused_after.values())

    stages: dict[str, Stage] = {}
    stage_of: dict[str, str] = {}
    for node in graph.nodes:
        if isinstance(node.kind, Role) and node.name not in absorbed:
            members = [node.name]
            while members[-1] in fused_after:
                members.append(fused_after[members[-1]])
            stage = _stage(builder, node, [steps[name] for name in members if name in steps])
            if stage.name in stages:
                raise FlowError(f"the name {stage.name!r} is also that of some fused operators")
            stages[stage.name] = stage
            stage_of |= dict.fromkeys(members, stage.name)
    return Plan(stages, _edges([p for p in paths if p.target.node not in absorbed], stage_of))


def _paths_between_stages(builder: Builder) -> Iterator[_Path]:
    leaving: dict[str, list[_Path]] = {name: [] for name in builder.nodes}
    for link, pact in builder.links:
        leaving[link.source.node].append(_Path(link.source, link.target, pact))

    def extend(path: _Path, passed: tuple[str, ...]) -> Iterator[_Path]:
        node = builder.nodes[path.target.node]
        if isinstance(node.kind, Role):
            yield path
            return
        if node.name in passed:
            raise FlowError(f"records pass no operator in {node.scope[-1]!r}, so it never ends")
        for onward in leaving[node.name]:
            pact, crossings = chain(path.pact, onward.pact), (*path.crossings, node.kind)
            yield from extend(
                _Path(path.source, onward.target, pact, crossings), (*passed, node.name)
            )

    for node in builder.nodes.values():
        if isinstance(node.kind, Role):
            for path in leaving[node.name]:
                yield from extend(path, ())


def _fusable(paths: list[_Path], steps: dict[str, Step]) -> dict[str, str]:
    """Each step's successor, where the two are joined only to each other, by a plain edge."""
    fan_out = Counter(path.source.node for path in paths)
    fan_in = Counter(path.target.node for path in paths)
    return {
        source.node: target.node
        for source, target, pact, crossings in paths
        if source.node in steps and target.node in steps
        if fan_out[source.node] == fan_in[target.node] == 1
        if isinstance(pact, Pipeline) and not crossings
    }


def _stage(builder: Builder, node: Node, steps: list[Step]) -> Stage:
    assert isinstance(node.kind, Role)
    stage = Stage(node.name, node.kind, len(node.scope), node.inputs, node.outputs)
    limits = (builder.round_limits[loop] for loop in node.scope if loop in builder.round_limits)
    stage = replace(stage, round_limits=tuple(limits))
    match builder.behaviours[node.name]:
        case Endpoint(binding=binding, order_dependent=order_dependent, ordered=ordered):
            return replace(stage, binding=binding, order_dependent=order_dependent, ordered=ordered)
        case Stateful(factory, layouts):
            convert = partial(_convert, layouts)
            return replace(stage, factory=factory, convert=convert, starts=_may_start(factory))
        case Stateless(combiner=combiner) if combiner and not steps:
            convert = partial(_convert, (None,))
            return replace(stage, factory=combiner, convert=convert, operators=(node.name,))
    names = tuple(step.name for step in steps)
    factory = partial(Chain, tuple(steps))
    return replace(stage, name=" + ".join(names), factory=factory, operators=names)


def _edges(paths: list[_Path], stage_of: dict[str, str]) -> dict[str, Edge]:
    edges = {}
    uses: Counter[str] = Counter()
    for path in paths:
        source, target = (
            Port(stage_of[end.node], end.number) for end in (path.source, path.target)
        )
        name = f"{_describe(source)} -> {_describe(target)}"
        uses[name] += 1
        if uses[name] > 1:
            name += f" ({uses[name]})"
        edges[name] = Edge(name, source, target, path.pact, path.crossings)
    return edges


def _describe(port: Port) -> str:
    return f"{port.node}[{port.number}]" if port.number else port.node


def _convert(
    layouts: tuple[Layout, ...], port: int, batch: Batch, wants_arrow: bool | None
) -> Batch:
    if wants_arrow is None:
        return batch
    if not wants_arrow:
        return as_rows(batch)
    return as_arrow(batch, layouts[port]) if isinstance(batch, list) else batch


def vertex_class(factory: Callable[[], Vertex]) -> type[Vertex] | None:
    """The class that a factory builds, if that can be known without calling it."""
    while isinstance(factory, partial):
        factory = factory.func
    return factory if isinstance(factory, type) and issubclass(factory, Vertex) else None


def _may_start(factory: Callable[[], Vertex]) -> bool:
    built = vertex_class(factory)
    return built is None or built.on_start is not Vertex.on_start
