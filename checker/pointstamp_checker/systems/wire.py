"""The simulated wire, which puts everything through the runtime's own codec."""

from pointstamp.runtime.codec import decode_batch, decode_envelope, encode_batch, encode_envelope
from pointstamp.worker.effects import Emit, Envelope


def across(envelope: Envelope) -> Envelope:
    """The copy that another worker would get."""
    header, body = encode_envelope(envelope)
    return decode_envelope(header, bytes(body))


def to_sink(publish: Emit) -> Emit:
    """The copy that the supervisor would get."""
    where = f"output {publish.output!r}"
    return publish._replace(batch=decode_batch(bytes(encode_batch(publish.batch, where)), where))
