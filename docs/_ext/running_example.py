"""The flow from which the rules' worked steps come, and two runs of it in the model."""

from collections.abc import Iterator
from functools import cache

import pointstamp as ps
from pointstamp_checker.scenario import Scenario, users_scenario
from pointstamp_checker.schedule import Setting
from pointstamp_model import WITH_RECOVERY, Model, Step
from pointstamp_model.state import State
from pointstamp_spec.actions import (
    Action,
    Commit,
    Crash,
    Feed,
    Flush,
    Learn,
    Notify,
    Pause,
    Publish,
    Receive,
    Recover,
    Snapshot,
    Start,
)


class Sum(ps.Vertex):
    def __init__(self) -> None:
        self.total = 0

    def on_start(self, time: ps.Time) -> None:
        if self.context.worker == 0:
            self.notify_at(time)

    def on_recv(self, port: int, number: int, time: ps.Time) -> None:
        self.total += number

    def on_notify(self, time: ps.Time) -> None:
        self.send_by(0, self.total, time)


flow = ps.Dataflow()
numbers = flow.input("numbers", sample=[[3, 4]])
numbers.exchange(lambda number: 0).apply(Sum).output("total")


def scenario() -> Scenario:
    return users_scenario(flow, 2, None, {}, None, None)


@cache
def model() -> Model:
    return Model(scenario().program(Setting()), WITH_RECOVERY)


def schedules() -> dict[str, list[Action]]:
    """By the page that tells each. Both begin before the vertices have started."""
    plan = model().program.plan
    source = plan.inputs["numbers"].name
    to_sum, to_output = plan.edges
    starts: list[Action] = [Start(0, "Sum"), Start(1, "Sum")]
    feeds = [Feed(0, source), Feed(1, source)]
    receipts = [Receive(0, to_sum, 0), Receive(0, to_sum, 1)]
    ending: list[Action] = [
        Flush(0),
        Flush(1),
        Learn(0, 1),
        Notify(0, "Sum", ps.Time(0)),
        Receive(0, to_output, 0),
    ]
    checkpoint: list[Action] = [Pause(0), Pause(1), Snapshot(0), Snapshot(1), Commit(), Publish()]
    failure: list[Action] = [Crash(1), Recover(0), Recover(1)]
    return {
        "progress": [*starts, *feeds, *receipts, *ending],
        "recovery": [
            *(*starts, *feeds, receipts[0], *checkpoint[:-1], receipts[1], *failure),
            *(Publish(), receipts[1], ending[0], *ending[-2:], *checkpoint),
        ],
    }


def steps(name: str) -> Iterator[tuple[State, Action, Step]]:
    """Each action of a schedule, with the state before it and where it led."""
    state = model().unstarted()
    for action in schedules()[name]:
        step = model().step(state, action)
        yield state, action, step
        state = step.state
