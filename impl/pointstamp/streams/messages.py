"""What producers and consumers say to each other."""

from typing import NamedTuple, TypeAlias

from pointstamp.io.marks import Timestamp

_SERIAL_BITS = 40


def id_before(run: int) -> int:
    """Each run of a producer has ids of its own, all higher than this and than the last run's."""
    return run << _SERIAL_BITS


def run_of(production_id: int) -> int:
    return production_id >> _SERIAL_BITS


class Parcel(NamedTuple):
    """Some records, and what holds after them."""

    records: int = 0
    body: bytes = b""
    watermark: Timestamp | None = None
    ends_epoch: bool = False
    is_idle: bool = False
    """Whether watermarks need not wait for the producer, until it next speaks."""


class Production(NamedTuple):
    id: int
    previous: int
    """The id of the production before it, or 0."""
    total: int
    """How many records the producer has had, with these."""
    parcel: Parcel


class Floor(NamedTuple):
    """Tells a consumer which ids will not come over the channel. Each field is the last such id."""

    heard: int
    """It has acknowledged these, and so need not remember them."""
    gone: int
    """Every consumer had acknowledged these, and they no longer exist."""
    spooled: int
    """It must fetch these from the spool."""


class Hello(NamedTuple):
    """A consumer's first message."""

    consumer: str
    run: int
    acknowledged: int


class Acknowledgement(NamedTuple):
    id: int
    """The consumer has committed this production, and every one before it."""


Message: TypeAlias = Production | Floor | Hello | Acknowledgement
