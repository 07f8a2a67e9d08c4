"""One Arrow batch as bytes, in Arrow's stream format."""

import pyarrow as pa


def pack(batch: pa.RecordBatch) -> bytes:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, batch.schema) as writer:
        writer.write_batch(batch)
    packed: bytes = stream.getvalue().to_pybytes()
    return packed


def unpack(packed: bytes | memoryview) -> pa.RecordBatch:
    return pa.ipc.open_stream(packed).read_next_batch()
