"""Pointstamps, and the two things that occupy them: messages and claims."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from pointstamp_spec.time import Time


class Location(NamedTuple):
    """An input or output port of a stage. It is the same location on every worker."""

    stage: str
    side: Literal["in", "out"]
    port: int = 0

    def __str__(self) -> str:
        return f"{self.stage}.{self.side}{self.port}"


class Pointstamp(NamedTuple):
    location: Location
    time: Time

    def __str__(self) -> str:
        return f"{self.time} at {self.location}"


class Channel(NamedTuple):
    """One edge, from one worker to one worker. Its messages stay in order."""

    edge: str
    sender: int
    receiver: int


class Message(NamedTuple):
    """One batch on its way. It counts at its target's input port."""

    channel: Channel
    pointstamp: Pointstamp
    payload: Hashable


class Claim(NamedTuple):
    """A stage's right to run later on one worker.

    A requested notification is a claim with a guarantee time. An open input, and a vertex that
    has not started, each have a claim without one.
    """

    stage: str
    guarantee: Time | None
    capability: Time | None
    """The earliest time at which the stage may then send. It counts at every output port."""
