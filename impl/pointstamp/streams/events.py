"""The producer's side of event time."""

from typing import Any

from pointstamp.dataflow.stream import Stream
from pointstamp.io.marks import Watermark


def publish(records: Stream[Any], watermarks: Stream[Any], name: str) -> None:
    """One output with both. A stream's sink sends each watermark after its epoch's records."""
    marks = watermarks.map(Watermark, name=f"watermarks({name})")
    records._like(records._taps, None).concat(marks).output(name)
