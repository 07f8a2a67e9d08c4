"""Seeded runs of the model with crashes, each state beside the proofs' own reading of it."""

from itertools import product
from random import Random
from typing import NamedTuple

from pointstamp_model import Model
from pointstamp_model.interpreter import WITH_RECOVERY
from pointstamp_proofs import dataflow
from pointstamp_proofs.dataflow.laws.workers import EVERYONE
from pointstamp_proofs.dataflow.vocabulary import WORKERS
from pointstamp_proofs.evaluation import Reading
from pointstamp_proofs.lower import parameter, state_symbol
from pointstamp_spec import rules
from pointstamp_spec.language import operators as op
from pointstamp_spec.pointstamps import Channel, Pointstamp
from pointstamp_spec.time import Time
from tests.model.programs import Sum, chain, loop

THEOREMS = dataflow.theorems()
SYSTEM = THEOREMS[0].parts[0].lemma.system
LEMMAS = list(dict.fromkeys(lemma for theorem in THEOREMS for lemma in theorem.lemmas))


class Starter(Sum):
    """It also asks for notifications that hold a later capability, and none."""

    def on_start(self, time):
        self.notify_at(time, capability=time.next_epoch())
        self.notify_at(time.next_epoch(), capability=None)

    def on_notify(self, time):
        pass


PROGRAMS = {
    "sum": chain(Sum, [[1, 2, 3], [4]], workers=2),
    "loop": loop([[1, 0], [1]], workers=2),
    "starter": chain(Starter, [[1, 2]], workers=3, starts=True),
}
WEIGHTS = {"Crash": 0.05, "Pause": 0.5, "Snapshot": 3, "Commit": 3, "Publish": 3}


class Transition(NamedTuple):
    model: Model
    state: object
    action: object
    after: object
    step: object
    reading: Reading
    """The state before the step, with the step's parameters and outcome."""
    next_reading: Reading


def walk(model, seed, length):
    random, state, starts = Random(seed), model.unstarted(), model.starts()
    for _ in range(length):
        if starts:
            action = starts.pop()
        else:
            enabled = model.enabled(state)
            (action,) = random.choices(enabled, [WEIGHTS.get(type(a).__name__, 1) for a in enabled])
        taken = model.step(state, action)
        yield state, action, taken
        state = taken.state


def transitions(name, seed, length=70):
    model = Model(PROGRAMS[name], WITH_RECOVERY)
    run = list(walk(model, seed, length))
    first, workers = run[0][0], model.program.workers
    # Z3 is told only the program's scripts and memories. It works out all else by itself.
    given = {
        state_symbol(variable).name: lambda worker, variable=variable: first.read(variable, worker)
        for variable in (rules.script, rules.memory)
    }
    reading = Reading(model.order, domains_of(model, run), given)
    reading = reading.binding({WORKERS: workers, EVERYONE: frozenset(range(workers))})
    reading = reading.after(SYSTEM.initial)
    for state, action, taken in run:
        rule = WITH_RECOVERY[type(action)]
        values = {name: getattr(action, name.name) for name in rule.parameters}
        values |= {name: getattr(taken, name.name) for name in rule.outcome}
        if rule.outcome:
            # Messages are the same if their lanes are, and the model keeps them sorted by lane.
            values[rules.sent] = op.post.meaning((), taken.sent)
        unused = dict.fromkeys((rules.p, rules.q, rules.v, rules.e, rules.t))
        reading = reading.binding({parameter(n): value for n, value in (unused | values).items()})
        step = SYSTEM.steps[rule.name]
        after = reading.after(step)
        yield Transition(model, state, action, taken.state, step, reading, after)
        reading = after


def domains_of(model, run):
    """Every value of each sort that the run meets, and a few beside them."""
    plan, workers = model.program.plan, range(model.program.workers)
    met = {}
    for state, _, taken in run:
        for variable in SYSTEM.rule_set.variables:
            for indices in product(workers, repeat=len(variable.indices)):
                met.setdefault(variable.sort.name, {})[state.read(variable, *indices)] = None
        met["MESSAGES"][op.post.meaning((), taken.sent)] = None
    domains = {sort.title(): list(values) for sort, values in met.items()}
    messages = list(dict.fromkeys(each for some in domains["Messages"] for each in some))
    claims = sorted({claim for some in domains["Claims"] for claim in some}, key=repr)
    times = {
        depth: [Time(epoch, counters) for epoch in range(3) for counters in rounds]
        for depth, rounds in enumerate([[()], [(0,), (1,), (2,)]])
    }
    callbacks = sum(taken.callback is not None for _, _, taken in run)
    return domains | {
        "Int": range(-1, callbacks + 2),
        **dict.fromkeys("pqrs", workers),
        "k": range(-1, 4),
        "Stage": list(plan.stages),
        "Edge": list(plan.edges),
        "Time": [*times[0], *times[1]],
        "Pointstamp": [
            Pointstamp(location, time)
            for location in model.order.locations
            for time in times[plan.stages[location.stage].depth]
        ],
        "Channel": [Channel(*each) for each in product(plan.edges, workers, workers)],
        "Message": messages,
        "Lane": list(dict.fromkeys([(), *((m,) for m in messages), *((m, m) for m in messages)])),
        "Claim": claims,
    }
