from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp_checker import ViolationError, generate, run_schedule
from tests.checker import flows

quick = settings(max_examples=10, deadline=None, derandomize=True, database=None)
numbers = generate.inputs({"numbers": st.integers(0, 9)})


@quick
@given(numbers, generate.schedules(crashes=2))
def test_a_right_flow_gives_its_result_under_any_schedule(inputs, schedule):
    epochs = enumerate(inputs["numbers"])
    expected = {number: [min(epoch)] for number, epoch in epochs if epoch}
    assert run_schedule(flows.least, schedule, inputs=inputs) == {"out": expected}


@settings(quick, max_examples=6)
@given(generate.graphs(), numbers, generate.schedules())
def test_a_drawn_graph_agrees_with_its_oracle(graph, inputs, schedule):
    def counted(outputs):
        return {epoch: Counter(records) for epoch, records in outputs["results"].items()}

    assert counted(run_schedule(graph.flow, schedule, inputs=inputs)) == counted(
        graph.expected(inputs)
    )


@pytest.mark.slow
def test_hypothesis_shrinks_a_violation():
    tried = []

    @settings(quick, max_examples=200, phases=[Phase.generate, Phase.shrink])
    @given(
        generate.inputs({"numbers": st.integers(0, 1)}, max_epochs=1, max_records=3),
        generate.schedules(),
    )
    def is_deterministic(inputs, schedule):
        tried.append((inputs, schedule))
        run_schedule(flows.first, schedule, inputs=inputs)

    with pytest.raises(ViolationError, match="order in which its records arrive") as caught:
        is_deterministic()
    assert caught.value.property == "determinism"
    inputs, schedule = tried[-1]
    assert sorted(sum(inputs["numbers"], [])) == [0, 1]  # noqa: RUF017
    assert len(schedule.choices) <= 3


def test_a_drawn_crash_really_happens():
    class Forgetful(flows.MinPerEpoch):
        def checkpoint(self):
            return {}

    flow = flows.flow_of(flows.gathered(Forgetful))
    with pytest.raises(ViolationError, match="loses its attribute 'least'"):
        run_schedule(flow, generate.DrawnSchedule(crashes=((6, 0),)))


def test_what_is_no_schedule_is_refused():
    with pytest.raises(ps.InputError, match=r"generate\.schedules"):
        run_schedule(flows.least, [1, 2])
