import copy
from random import Random

import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.recovery.core import RecoverableCore
from pointstamp.recovery.frames import pack, size_of, unpack
from pointstamp.recovery.manifest import Manifest

STAGE = "keeper"


class Worker:
    """One vertex's store and its chain, with the objects kept in a dictionary."""

    def __init__(self, objects=None):
        flow = ps.Dataflow()
        flow.input("in").apply(ps.Vertex, name=STAGE).output("out")
        core = RecoverableCore(flow.plan(), 0, 1, Manifest("job", {}))
        self.context, self.chain = core.residents[STAGE].context, core.recorder.chain
        self.objects = dict(objects or {})
        for name, content in self.objects.items():
            self.chain.load(name, list(unpack(memoryview(content))), [STAGE])
        self.chain.mark_saved()

    def checkpoint(self, name):
        """Returns how many bytes it wrote."""
        frames = self.chain.extend(name)
        self.objects[name] = b"".join(pack(frames))
        self.objects = {name: self.objects[name] for name in self.chain.objects}
        return size_of(frames)

    def contents(self):
        return {name: table.entries for name, table in self.context.store.tables() if table}


@pytest.mark.parametrize("seed", range(8))
def test_a_chain_rebuilds_the_state_through_sweeps_and_restarts(seed):
    random, worker, plain = Random(seed), Worker(), {}
    lengths = []
    for number in range(150):
        for _ in range(random.choice([0, 3, 300]) if number else 3000):
            time, key = (
                random.choice([None, None, None, ps.Time(number // 9)]),
                random.randrange(900),
            )
            tables = worker.context.keyed_state("t", time), plain.setdefault((time, "t", None), {})
            value, removes = [random.randbytes(400)], random.random() < 0.2
            for table in tables:
                table.pop(key, None) if removes else table.update({key: copy.copy(value)})
        if random.random() < 0.2:
            time = ps.Time(random.randrange(number // 9 + 1))
            worker.context.discard_state(time)
            plain.pop((time, "t", None), None)
        worker.checkpoint(str(number))
        lengths.append(len(worker.objects))
        if number % 5 == 0:
            restored = Worker(worker.objects)
            assert restored.contents() == {name: table for name, table in plain.items() if table}
            worker = restored if random.random() < 0.2 else worker
    assert lengths != sorted(lengths), "no sweep ever dropped an object"


def test_every_checkpoint_costs_what_changed_and_the_chain_stays_short():
    random, worker = Random(0), Worker()
    table = worker.context.keyed_state("t")
    table.update({key: random.randbytes(1000) for key in range(10_000)})
    held = worker.checkpoint("first")
    for number in range(250):
        table.update({key: random.randbytes(1000) for key in random.sample(range(10_000), 100)})
        assert worker.checkpoint(str(number)) < 0.05 * held
        assert sum(map(len, worker.objects.values())) < 4 * held
    assert "first" not in worker.objects
    assert Worker(worker.objects).contents() == worker.contents()


def test_state_that_is_gone_leaves_nothing_in_the_checkpoint():
    worker = Worker()
    table = worker.context.keyed_state("t")
    table.update(dict.fromkeys(range(1000), "session"))
    worker.checkpoint("full")
    for key in range(1000):
        del table[key]
    worker.checkpoint("empty")
    assert worker.objects == {}


def test_only_new_batches_of_columns_are_written_and_a_slice_costs_its_own_rows():
    worker = Worker()
    whole = pa.record_batch({"k": range(100_000)})
    table = worker.context.column_state("t", ["k"])
    for start in range(0, 50_000, 10_000):
        table.append(whole.slice(start, 10_000))
    worker.checkpoint("first")
    table.append(whole.slice(50_000, 1000))
    assert worker.checkpoint("second") < 10_000
    restored = Worker(worker.objects).context.column_state("t", ["k"])
    assert pa.Table.from_batches(restored)["k"].to_pylist() == list(range(51_000))
