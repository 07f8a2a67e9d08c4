"""Small programs, and a way to run them in this process that keeps the order of their outputs."""

import random
from operator import itemgetter

from pointstamp.batches import as_rows
from pointstamp.river.lowering import lower
from pointstamp.river.optimiser.passes import optimise
from pointstamp.river.program import END, Annotations, Feed, Input, Keys, Operator, Output, Program
from pointstamp.river.templates import mapping
from pointstamp.worker.core import WorkerCore
from pointstamp.worker.effects import Data, Emit, Progress
from pointstamp_spec.program import deal

BY_FIRST = Keys(("key",), (itemgetter(0),))


def operator(name, function, inputs, outputs, state="", hears_ends=False, **notes):
    """Queues and variables are given as words."""
    ends = tuple(inputs.split()), tuple(outputs.split())
    variables = tuple(state.split())
    return Operator(name, function, *ends, variables, variables, Annotations(**notes), hears_ends)


def program(*operators, feed=Feed.RECORDS, sample=None, **more):
    """From the input `in` to the output `out`."""
    return Program((Input("in", feed, sample=sample),), (Output("out", "out"),), operators, **more)


def optimised(plain):
    return lower(optimise(plain)[0])


same = mapping(lambda item: item)


def number(item, port, seen):
    seen = (seen or 0) + 1
    return [(seen, item)], seen


def number_by_key(item, port, seen):
    seen = seen or {}
    seen[item[0]] = seen.get(item[0], 0) + 1
    return [(*item, seen[item[0]])], seen


def add_up(item, port, total):
    return ([total], None) if item is END else ([], (total or 0) + item)


def running_totals(item, port, totals):
    """At each end, it reports also the keys that have had nothing new."""
    totals = totals or {}
    if item is END:
        return list(totals.items()), totals
    totals[item[0]] = totals.get(item[0], 0) + 1
    return [], totals


TOTALS = operator(
    "totals",
    running_totals,
    "in",
    "out",
    "totals",
    hears_ends=True,
    parallel=True,
    commutative=True,
    keys=BY_FIRST,
)


class Lists:
    def split(self, item, part_of, parts):
        return [[record for record in item if part_of(record) == part] for part in range(parts)]

    def join(self, items):
        return [record for item in items for record in item]


def carry(cores, effects, published):
    for effect in effects:
        if isinstance(effect, Emit):
            published.setdefault(effect.epoch, []).extend(as_rows(effect.batch))
        elif isinstance(effect, Data):
            cores[effect.receiver].deliver(effect)
        elif isinstance(effect, Progress):
            for core in cores:
                if core.worker != effect.sender:
                    core.deliver(effect)


def run(flow, epochs, workers=2, seed=0, batch_size=2, cores=None):
    """The one output's records by epoch, under a random schedule."""
    plan, published = flow.plan(), {}
    cores = cores or [WorkerCore(plan, worker, workers) for worker in range(workers)]
    inputs = epochs if isinstance(epochs, dict) else {"in": epochs}
    for (worker, name), script in deal(plan, len(cores), inputs, batch_size).scripts.items():
        for feeding in script:
            cores[worker].offer(plan.inputs[name].name, feeding)
    for core in cores:
        for action in core.starts():
            carry(cores, core.take(action), published)
    choose = random.Random(seed).choice
    while enabled := [action for core in cores for action in core.enabled()]:
        action = choose(enabled)
        carry(cores, cores[action.worker].take(action), published)
    assert all(core.is_done for core in cores)
    return published
