"""Tiny programs, and ways to run them."""

import random

from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Stage
from pointstamp_spec.program import deal
from pointstamp_spec.vertex import Vertex
from tests.spec.plans import EGRESS, FEEDBACK, INGRESS, edge, plan_of

INPUT = Stage("in", Role.INPUT, inputs=0, binding="numbers")
OUTPUT = Stage("out", Role.OUTPUT, outputs=0, binding="results")


class Sum(Vertex):
    def on_recv(self, port, record, time):
        table = self.context.keyed_state("sum", time)
        table[0] = table.get(0, 0) + record
        self.notify_at(time)

    def on_notify(self, time):
        self.send_by(0, self.context.keyed_state("sum", time)[0], time)
        self.context.discard_state(time)


class Countdown(Vertex):
    """Sends n - 1 round the loop. When a round is over, it reports the round's number."""

    def on_recv(self, port, record, time):
        if record:
            self.send_by(0, record - 1, time)
        else:
            self.notify_at(time)

    def on_notify(self, time):
        self.send_by(1, time.counters[-1], time)


def chain(factory, epochs, workers, starts=False):
    """An input, a vertex "v" and an output."""
    vertex = Stage("v", Role.VERTEX, factory=factory, starts=starts)
    plan = plan_of([INPUT, vertex, OUTPUT], [edge("in", "v"), edge("v", "out")])
    return deal(plan, workers, {"numbers": epochs})


def loop(epochs, workers):
    vertex = Stage("v", Role.VERTEX, depth=1, outputs=2, factory=Countdown)
    edges = [edge("in", "v", INGRESS), edge("v", "v", FEEDBACK), edge("v", "out", EGRESS, out=1)]
    return deal(plan_of([INPUT, vertex, OUTPUT], edges), workers, {"numbers": epochs})


def after(model, *actions):
    state = model.initial()
    for action in actions:
        state = model.step(state, action).state
    return state


def published(model, seed=0):
    """The sorted records of each epoch, from one random schedule taken to its end."""
    choices, state, epochs = random.Random(seed), model.initial(), {}
    while enabled := model.enabled(state):
        step = model.step(state, choices.choice(enabled))
        state, callback = step.state, step.callback
        if callback and callback.stage == "out":
            epochs.setdefault(callback.time.epoch, []).extend(callback.payload.thaw())
    return {epoch: sorted(records) for epoch, records in epochs.items()}


def all_states(model):
    """Every reachable state, with the steps that leave it."""
    found, unexplored = {}, [model.initial()]
    while unexplored:
        state = unexplored.pop()
        if state not in found:
            found[state] = [model.step(state, action) for action in model.enabled(state)]
            unexplored += [step.state for step in found[state]]
    return found
