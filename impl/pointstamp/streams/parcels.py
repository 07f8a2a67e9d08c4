"""Between batches and parcels."""

import datetime
from numbers import Integral
from typing import Any

from pointstamp.errors import JobError
from pointstamp.io.marks import Idle, Mark, Watermark
from pointstamp.runtime.codec import encode_batch
from pointstamp.streams.messages import Parcel
from pointstamp_spec.vertex import Batch

_MARKS = frozenset([Watermark, Idle])


def parcel_of(batch: Batch) -> Parcel:
    """The highest `Watermark` among the records holds after all of them, and so does `Idle`."""
    stamps: list[Any] = []
    is_idle = False
    if isinstance(batch, list) and (kinds := _kinds_of_marks(batch)):
        stamps, is_idle = [m.timestamp for m in batch if type(m) is Watermark], Idle in kinds
        batch = [each for each in batch if type(each) not in _MARKS]
    for stamp in stamps:
        # No consumer could read its frame, and that would be sent again for ever.
        if isinstance(stamp, bool) or not isinstance(stamp, Integral | datetime.datetime):
            raise JobError(f"a watermark must be an integer or a datetime, not {stamp!r:.80}")
    body = bytes(encode_batch(batch, "a stream")) if len(batch) else b""
    return Parcel(len(batch), body, max(stamps, default=None), is_idle=is_idle)


def _kinds_of_marks(records: list[Any]) -> set[type]:
    kinds: set[type] = {kind for kind in set(map(type, records)) if issubclass(kind, Mark)}
    if others := sorted(kind.__name__ for kind in kinds - _MARKS):
        raise JobError(
            f"a stream carries no {others[0]} mark, only Watermark and Idle: each producer is one "
            "partition"
        )
    return kinds
