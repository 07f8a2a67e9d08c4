import os
import socket
import tracemalloc

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp.runtime.anonymous import anonymous_file
from pointstamp.runtime.codec import decode_batch, encode_batch
from pointstamp.runtime.link import Link
from pointstamp.runtime.ring import Rings


def linked(shared_bytes):
    memory = anonymous_file(shared_bytes)
    links = [Link(end, Rings(memory, side)) for side, end in enumerate(socket.socketpair())]
    os.close(memory)
    return links


sizes = st.sampled_from([0, 1, 1000, 40_000, 70_000, 120_000, 700_000])


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 1), st.none() | sizes), max_size=40))
def test_frames_arrive_whole_and_in_order_however_full_the_memory_is(script):
    links, sent, received = linked(400_000), ([], []), ([], [])

    def serve(side):
        links[side].write()
        received[side].extend((header, bytes(body)) for header, body in links[side].read())

    for number, (side, size) in enumerate(script):
        if size is None:
            serve(side)
        else:
            sent[side].append((("frame", number), os.urandom(size)))
            links[side].send(*sent[side][-1])
    for _ in range(1000):
        serve(0)
        serve(1)
        if list(map(len, received)) == list(map(len, sent[::-1])):
            break
    for link in links:
        link.close()
    assert received == sent[::-1]


def test_large_arrow_batches_cross_by_shared_memory():
    sender, receiver = linked(8 << 20)
    batch = pa.record_batch({"n": range(400_000)}).slice(7, 300_000)
    for _ in range(5):  # More in all than the memory holds, so it must be reused.
        sender.send(("data",), encode_batch(batch, "test"))
        assert sender.backlog == 0  # A socket would not have taken 2.4 MB at once.
        ((_, body),) = receiver.read()
        assert decode_batch(body, "test").equals(batch)
        sender.read()
    sender.close()
    receiver.close()


@pytest.mark.parametrize("size", [1000, 100_000])
def test_a_long_backlog_is_not_copied_as_it_drains_and_grows(size):
    sender, receiver = map(Link, socket.socketpair())
    body, longest = bytes(size), 0
    tracemalloc.start()
    try:
        for _ in range(40):
            for _ in range(1_000_000 // size):
                sender.queue(("data",), body)
            longest = max(longest, sender.backlog)
            sender.write()
            receiver.read()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        sender.close()
        receiver.close()
    assert longest > 10_000_000
    assert peak < 1.4 * longest
