"""``pointstamp explain``: a flow's plan, before and after it is optimised."""

from collections.abc import Iterator

import click

from pointstamp.cli.options import param_option
from pointstamp.dataflow.planner import vertex_class
from pointstamp.loading import load_flow
from pointstamp.operators.combiners import Combiner
from pointstamp.river.explaining import explain_program
from pointstamp.river.lowering import RiverFlow
from pointstamp.support.wording import counted
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Edge, Plan


@click.command()
@click.argument("reference", metavar="FLOW")
@param_option
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=2,
    show_default=True,
    help="For how many workers to show a program's placement.",
)
def explain(reference: str, params: dict[str, str], workers: int) -> None:
    """Show a flow's plan before and after optimisation."""
    flow = load_flow(reference, params)
    plain, optimised = flow.plan(optimise=False), flow.plan()
    if isinstance(flow, RiverFlow):
        lines = explain_program(flow, workers)
    else:
        lines = ["Before:", *_stages(plain), "", "After:", *_stages(optimised)]
    click.echo("\n".join(lines))


def _stages(plan: Plan) -> Iterator[str]:
    for name, stage in plan.stages.items():
        remarks = [f"in {counted(stage.depth, 'loop')}"] if stage.depth else []
        if len(stage.operators) > 1:
            remarks.append(f"fuses {', '.join(stage.operators)}")
        elif issubclass(vertex_class(stage.factory) or object, Combiner):
            remarks.append("combines records before their exchange")
        elif stage.role is Role.VERTEX and not stage.operators:
            remarks.append("stateful")
        yield f"  {name}" + (f"  ({'; '.join(remarks)})" if remarks else "")
        yield from (_arrival(edge) for edge in plan.edges.values() if edge.target.node == name)


def _arrival(edge: Edge) -> str:
    pact = type(edge.pact).__name__.lower().replace("column", "column ")
    ways = [pact, *(crossing.value for crossing in edge.crossings)]
    port = f", port {edge.source.number}" if edge.source.number else ""
    return f"      from {edge.source.node}{port}, by {', '.join(ways)}"
