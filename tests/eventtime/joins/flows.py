import random
from operator import itemgetter

from hypothesis import strategies as st

import pointstamp as ps
from tests import simulation
from tests.eventtime.helpers import everything

COLUMNS = {"key": int, "time": int, "id": int}
KEY, TIME, ID = map(itemgetter, range(3))

timings = st.fixed_dictionaries({"delay": st.integers(0, 4), "allowance": st.integers(0, 4)})


@st.composite
def records(draw, first_id=0):
    """Roughly in order of time."""
    steps = st.tuples(st.integers(0, 2), st.integers(0, 3), st.sampled_from([0, 0, 1, 3, 7]))
    now, drawn = -5, []
    for number, (key, step, lag) in enumerate(draw(st.lists(steps, max_size=16)), first_id):
        now += step
        drawn.append((key, now - lag, number))
    return drawn


def dense(seed, count=300):
    """Many records in short epochs, so that late ones often find their partners long gone by."""
    rng = random.Random(seed)
    listed = [(rng.randrange(3), n // 2 - rng.randrange(9), n + 1) for n in range(count)]
    return listed, [listed[start : start + 5] for start in range(0, count, 5)]


def keyed(flow, name, has_columns=False, **options):
    if has_columns:
        return flow.events(name, COLUMNS, time="time", **options).key_by("key")
    return flow.events(name, time=TIME, **options).key_by(KEY)


def summary(record):
    left, right = record.value
    return record.key, left and ID(left), right and ID(right), record.timestamp


def publish(pairs):
    pairs.records().map(summary).output("pairs")
    pairs.watermarks().output("watermarks")


def joining(join, left=None, right=None, has_columns=False):
    flow = ps.Dataflow()
    sides = {"left": left or {}, "right": right or {}}
    publish(join(*(keyed(flow, name, has_columns, **each) for name, each in sides.items())))
    return flow


def pairs_of(outputs):
    return sorted(everything(outputs["pairs"]), key=repr)


def simulate(flow, inputs, **shape):
    """Also insists that no state is left."""
    cores = []

    class Watched(simulation.WorkerCore):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            cores.append(self)

    original, simulation.WorkerCore = simulation.WorkerCore, Watched
    try:
        outputs = simulation.simulate(flow, inputs, **shape)
    finally:
        simulation.WorkerCore = original
    for core in cores:
        for name, (_, context) in core._vertices.items():
            if not name.startswith("watermarks"):
                assert not any(table for _, table in context.store.tables()), name
    return outputs


def assert_none_is_behind_the_watermark(outputs, allowance):
    for epoch, (watermark,) in outputs["watermarks"].items():
        later = [pairs for each, pairs in outputs["pairs"].items() if each > epoch]
        assert all(pair[-1] >= watermark - allowance for pairs in later for pair in pairs)
