import itertools

import pytest

from pointstamp.examples import EXAMPLES
from pointstamp.loading import load_flow
from pointstamp_checker.pictures.outline import outline_of
from pointstamp_spec.graph import Crossing


@pytest.mark.parametrize("optimise", [False, True])
@pytest.mark.parametrize("name", EXAMPLES)
def test_only_feedback_leads_up_and_each_loop_is_in_one_piece(name, optimise):
    plan = load_flow(name).plan(optimise)
    stages = {stage["name"]: stage for stage in outline_of(plan)["stages"]}
    depths = {name: len(stage["loops"]) for name, stage in stages.items()}
    assert depths == {name: stage.depth for name, stage in plan.stages.items()}
    for edge in plan.edges.values():
        is_downward = stages[edge.source.node]["layer"] < stages[edge.target.node]["layer"]
        assert is_downward or Crossing.FEEDBACK in edge.crossings
    for loop in {loop for stage in stages.values() for loop in stage["loops"]}:
        stretches = itertools.groupby(loop in stage["loops"] for stage in stages.values())
        assert sum(is_inside for is_inside, _ in stretches) == 1
