"""An event's order as bytes, which a column can hold."""

import math
import struct
from fractions import Fraction
from typing import Any


def sortable(order: Any) -> bytes:
    """Bytes that compare as events' orders do. None of them is the beginning of another.

    >>> sorted([(1, "b"), (1, "ab"), (-2.5,), (1,), (1, "a")], key=sortable)
    [(-2.5,), (1,), (1, 'a'), (1, 'ab'), (1, 'b')]
    """
    if isinstance(order, tuple | list):
        return b"".join([b"\1" + sortable(part) for part in order]) + b"\0"
    if isinstance(order, str):
        return sortable(order.encode("utf-8", "surrogatepass"))
    if isinstance(order, bytes):
        return order.replace(b"\0", b"\0\1") + b"\0\0"
    # The nearest float, then the nearest to what that leaves, and so on until nothing is left.
    nearest = float(order) + 0.0
    (bits,) = struct.unpack(">Q", struct.pack(">d", nearest))
    head: bytes = (bits ^ (2**64 - 1 if nearest < 0 else 2**63)).to_bytes(8)
    if nearest == order or math.isinf(nearest) or not nearest:
        return head + b"\1"
    rest = Fraction(order) - Fraction(nearest)
    return head + (b"\0" if rest < 0 else b"\2") + sortable(rest)
