"""The names that a flow's author knows, and its plan does not keep."""

import sys
from dataclasses import dataclass
from pathlib import Path

from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.loading import REFERENCES
from pointstamp_spec.graph import Scope
from pointstamp_spec.plan import Plan


@dataclass(frozen=True)
class Names:
    flow: str
    scopes: dict[str, Scope]
    """The loops around each stage, outermost first."""


def name_of(flow: Dataflow) -> str:
    """The reference by which it was given, or else the program that built it."""
    program = getattr(sys.modules["__main__"], "__file__", None)
    return REFERENCES.get(flow) or (Path(program).name if program else "dataflow")


def scopes_of(flow: Dataflow, plan: Plan) -> dict[str, Scope]:
    nodes = blueprint_of(flow).builder.nodes
    return {
        name: nodes[stage.operators[0] if stage.operators else name].scope if stage.depth else ()
        for name, stage in plan.stages.items()
    }
