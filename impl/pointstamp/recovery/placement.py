"""What a plan says about which worker a record must be on."""

from pointstamp.dataflow.pacts import Broadcast, Chained, ColumnExchange, Exchange, Pipeline
from pointstamp.dataflow.planner import vertex_class
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Edge, Pact, Plan, Stage


def last_pact(edge: Edge) -> Pact:
    """The pact that has the last word on where an edge's records go."""
    pact = edge.pact
    while isinstance(pact, Chained):
        pact = pact.second
    return pact


def is_exchange(edge: Edge) -> bool:
    return isinstance(last_pact(edge), Exchange | ColumnExchange)


def is_partitioned(plan: Plan, stage: str, but_for_broadcasts: bool = False) -> bool:
    """Whether an exchange has placed every record that reaches a stage."""
    nearby = _reached_on_one_worker(plan, {stage})
    entrances = [edge for edge in plan.edges.values() if edge.target.node in nearby]
    if but_for_broadcasts:
        entrances = [edge for edge in entrances if not isinstance(last_pact(edge), Broadcast)]
    return all(plan.stages[name].role is not Role.INPUT for name in nearby) and all(
        isinstance(edge.pact, Pipeline) or is_exchange(edge) for edge in entrances
    )


def exchanges_before(plan: Plan, stage: str) -> list[Edge]:
    """The edges whose exchanges place the records that reach a stage."""
    nearby = _reached_on_one_worker(plan, {stage})
    return [
        edge for edge in plan.edges.values() if edge.target.node in nearby and is_exchange(edge)
    ]


def stages_placed_by(plan: Plan, exchanges: set[str]) -> set[str]:
    """The stages whose records these edges place, and those that feed such state on one worker."""
    placed = {
        name
        for name in plan.stages
        if any(edge.name in exchanges for edge in exchanges_before(plan, name))
    }
    return placed | _reached_on_one_worker(plan, placed & _stateful(plan))


def placed_edges(plan: Plan) -> list[Edge]:
    """The pipeline edges whose records may be on their way to state for their keys.

    Those keys are not known there, so such a message cannot follow the state to another worker.
    """
    particular = {name for name in _stateful(plan) if not _takes_any_record(plan.stages[name])}
    nearby = _reached_on_one_worker(plan, particular)
    edges = plan.edges.values()
    return [
        edge for edge in edges if isinstance(edge.pact, Pipeline) and edge.target.node in nearby
    ]


def holds_placed_records(plan: Plan, stage: str) -> bool:
    """Whether what a stage holds back was exchanged by key, for state that comes after it."""
    feeds_state = any(edge.source.node == stage for edge in placed_edges(plan))
    is_exchanged = bool(exchanges_before(plan, stage))
    return _takes_any_record(plan.stages[stage]) and feeds_state and is_exchanged


def _takes_any_record(stage: Stage) -> bool:
    """Some built-in vertices have state, but do not mind which worker a record is on."""
    return getattr(vertex_class(stage.factory), "takes_any_record", False)


def _stateful(plan: Plan) -> set[str]:
    return {s.name for s in plan.stages.values() if s.role is Role.VERTEX and not s.operators}


def _reached_on_one_worker(plan: Plan, stages: set[str]) -> set[str]:
    """These stages, and those from which pipeline edges lead to them."""
    found = set(stages)
    pipelines = [edge for edge in plan.edges.values() if isinstance(edge.pact, Pipeline)]
    while more := {edge.source.node for edge in pipelines if edge.target.node in found} - found:
        found |= more
    return found
