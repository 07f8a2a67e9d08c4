"""Where a job began in a topic, and how far it has got. Checkpoints store both layouts."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import TypedDict

import numpy as np

from pointstamp.io.source import Position

_KIND = "a Kafka topic: "

Run = tuple[int, int, int]
"""A partition, an offset, and how many records have that offset and those that follow it."""


@dataclass(frozen=True)
class Origin:
    """What is fixed when a job first starts."""

    topic: str
    topic_id: str
    starts: list[int]
    """For each partition. One that is added later starts at 0."""
    ends: list[int] | None
    epoch_seconds: float | None
    time: float
    """When epoch 0 began, in seconds since 1970."""

    def as_kind(self) -> str:
        return _KIND + json.dumps(asdict(self))

    @staticmethod
    def of_kind(kind: str | None) -> "Origin | None":
        if kind is None or not kind.startswith(_KIND):
            return None
        return Origin(**json.loads(kind.removeprefix(_KIND)))


class Place(TypedDict):
    """The value of a bookmark."""

    offsets: dict[int, int]
    """The next offset of each partition."""
    runs: list[Run]
    """Where the records that follow the bookmark came from. A checkpoint may fall among them, and
    Kafka would not give them again in the same order."""
    epoch: int


def runs_of(partitions: Sequence[int], offsets: Sequence[int]) -> list[Run]:
    """
    >>> runs_of([0, 0, 1, 1], [7, 8, 3, 5])
    [(0, 7, 2), (1, 3, 1), (1, 5, 1)]
    """
    if not offsets:
        return []
    breaks = np.flatnonzero((np.diff(partitions) != 0) | (np.diff(offsets) != 1)) + 1
    edges = [0, *breaks.tolist(), len(offsets)]
    return [(partitions[a], offsets[a], b - a) for a, b in pairwise(edges)]


def merged(positions: Sequence[Position]) -> Place:
    """The place of all the readers together, after exactly the records that the job has taken."""
    offsets: dict[int, int] = {}
    epoch = 0
    for position in positions:
        place: Place | None = position.bookmark
        if place is None:
            continue
        reached = dict(place["offsets"])
        remaining = position.records
        for partition, first, count in place["runs"]:
            if taken := min(count, remaining):
                reached[partition] = first + taken
                remaining -= taken
        for partition, offset in reached.items():
            offsets[partition] = max(offset, offsets.get(partition, 0))
        epoch = max(epoch, place["epoch"])
    return Place(offsets=offsets, runs=[], epoch=epoch)
