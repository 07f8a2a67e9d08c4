from hypothesis import given
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.runtime import outputs
from pointstamp.runtime.codec import encode_batch


class Transcript(ps.Sink):
    def __init__(self):
        self.calls = []

    def write(self, epoch, records):
        self.calls += [(epoch, "record", record) for record in records]

    def complete(self, epoch):
        self.calls.append((epoch, "sealed", None))


@given(st.lists(st.tuples(st.integers(0, 1), st.booleans(), st.integers(0, 3)), max_size=40))
def test_a_sink_sees_epochs_in_order_however_workers_interleave(script):
    sink, frontiers, published = Transcript(), [0, 0], []
    output = outputs.Output("out", sink, workers=2)
    for number, (worker, advances, ahead) in enumerate(script):
        epoch = frontiers[worker] + ahead
        if advances:
            frontiers[worker] = epoch
            output.complete(worker, epoch)
        else:
            published.append((epoch, "record", number))
            output.emit(0, epoch, 1, encode_batch([number], "test"))
        assert all(epoch < min(frontiers) for epoch, kind, _ in sink.calls if kind == "sealed")
    output.complete(0, None)
    output.complete(1, None)
    output.end(succeeded=True)
    assert sink.calls == sorted(published + list({(e, "sealed", None) for e, _, _ in published}))


def test_epochs_that_wait_survive_going_to_disk(monkeypatch):
    monkeypatch.setattr(outputs, "_HELD_IN_MEMORY_BYTES", 100)
    sink = Transcript()
    output = outputs.Output("out", sink, workers=1)
    for epoch in range(200, 0, -1):
        output.emit(0, epoch, 1, encode_batch([epoch], "test"))
    for epoch in range(1, 202):
        output.complete(0, epoch)
    output.end(succeeded=True)
    assert [record for _, kind, record in sink.calls if kind == "record"] == list(range(1, 201))
