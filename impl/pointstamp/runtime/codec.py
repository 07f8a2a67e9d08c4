"""How batches and envelopes become frames: pickle for records, Arrow IPC for columns."""

import pickle
import reprlib
from typing import Any

import pyarrow as pa

from pointstamp.errors import JobError
from pointstamp.runtime.shipping import pickle_records
from pointstamp.worker.effects import Data, Envelope, Holding, Marker, Pressure, Progress

Header = tuple[Any, ...]
"""A kind of frame, and then plain values."""

Body = bytes | bytearray | memoryview
Frame = tuple[Header, Body]

# Every pickle since protocol 2 begins with this byte, and no Arrow stream does.
_PICKLE = 0x80


def encode_batch(batch: Any, where: str) -> Body:
    """`where` says, in an error, where the batch was going."""
    if isinstance(batch, pa.RecordBatch):
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, batch.schema) as writer:
            writer.write_batch(batch)
        return memoryview(stream.getvalue()).cast("B")
    try:
        return pickle_records(batch)
    except Exception as error:
        raise JobError(f"{where}: {_first_unpicklable(batch)} cannot be pickled: {error}") from None


def decode_batch(body: Body, where: str) -> Any:
    if body[0] != _PICKLE:
        return pa.ipc.open_stream(pa.BufferReader(body)).read_next_batch()
    try:
        return pickle.loads(body)
    except Exception as error:
        raise JobError(
            f"{where}: a record was pickled but cannot be unpickled: {error!r}"
        ) from None


def encode_envelope(envelope: Envelope) -> Frame:
    if isinstance(envelope, Progress):
        return ("progress", envelope.sender, envelope.changes), b""
    if isinstance(envelope, Pressure):
        return ("pressure", *envelope), b""
    if isinstance(envelope, Marker):
        return ("marker", *envelope), b""
    return ("data", *envelope[:-1]), encode_batch(envelope.batch, envelope.edge)


def decode_envelope(header: Header, body: Body) -> Envelope:
    if header[0] == "progress":
        return Progress(header[1], header[2])
    if header[0] == "pressure":
        return Pressure(*header[1:])
    if header[0] == "marker":
        return Marker(*header[1:])
    _, sender, receiver, edge, stamp = header
    return Data(sender, receiver, edge, stamp, decode_batch(body, edge))


NODE_FRAMES = frozenset(["progress", "sum", "holding"])
"""The kinds of frame that pass through a worker's switchboard, on several nodes."""


def encode_node_frame(envelope: Progress | Holding) -> Header:
    if isinstance(envelope, Holding):
        return "holding", *envelope
    return ("sum", *envelope) if envelope.shares else encode_envelope(envelope)[0]


def decode_node_frame(header: Header) -> Progress | Holding:
    return Holding(*header[1:]) if header[0] == "holding" else Progress(*header[1:])


def _first_unpicklable(batch: Any) -> str:
    brief = reprlib.Repr()
    brief.maxother = 100
    for record in batch if isinstance(batch, list) else ():
        try:
            pickle_records(record)
        except Exception:
            return f"the record {brief.repr(record)}"
    return "a batch"
