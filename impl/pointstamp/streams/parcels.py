"""Between batches and parcels."""

from typing import Any

from pointstamp.io.marks import Timestamp, Watermark
from pointstamp.runtime.codec import encode_batch
from pointstamp.streams.messages import Parcel
from pointstamp_spec.vertex import Batch


def parcel_of(batch: Batch) -> Parcel:
    """The highest `Watermark` among the records holds after all of them."""
    watermark: Timestamp | None = None
    if isinstance(batch, list) and Watermark in set(map(type, batch)):
        stamps: list[Any] = [each.timestamp for each in batch if type(each) is Watermark]
        watermark, batch = max(stamps), [each for each in batch if type(each) is not Watermark]
    body = bytes(encode_batch(batch, "a stream")) if len(batch) else b""
    return Parcel(len(batch), body, watermark)
