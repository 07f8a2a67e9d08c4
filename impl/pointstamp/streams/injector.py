"""A producer that is a plain program."""

import datetime
import operator
from collections.abc import Iterable
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from pointstamp.dataflow.blueprint import as_batch
from pointstamp.errors import InputError, JobError, PointstampError
from pointstamp.io.marks import Timestamp
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.messages import Parcel
from pointstamp.streams.parcels import parcel_of
from pointstamp.streams.publisher import Publisher
from pointstamp.streams.sender import Outstanding
from pointstamp.streams.urls import producing
from pointstamp_spec.vertex import Batch


class Injector:
    """Pushes records and watermarks to a stream, like ``stream://FOLDER/NAME?name=PRODUCER``.

    Strong productions are durable when each call returns, and weak ones after `flush`. Calls wait
    while the backlog is full. Leaving a ``with`` block ends the producer, unless by an exception.
    """

    def __init__(self, url: str) -> None:
        options = producing(url)
        if options.name is None:
            raise InputError("an injector needs a name to come back by: add name=NAME to its URL")
        self._peer = StreamFolder(options.folder, create=True).peer("producer", options.name)
        self._is_weak = options.productions == "weak"
        self._publisher = Publisher(self._peer, options, Outstanding())
        self._is_closed = False

    @property
    def records(self) -> int:
        """How many records this producer has sent, in all its runs. After a crash, go on from here.

        With weak productions it may then be too low, which leads to repeats, and never to a loss.
        """
        return self._publisher.total

    def send(self, record: Any) -> None:
        """Send one record, as an epoch of its own."""
        self.send_batch([record])

    def send_batch(
        self, records: Iterable[Any] | Batch, *, watermark: Timestamp | None = None
    ) -> None:
        """Send many records or an Arrow batch, as one epoch, with the watermark that follows."""
        try:
            parcel = parcel_of(as_batch(self._peer.name, records))
        except JobError as error:
            raise InputError(str(error)) from None
        if watermark is not None:
            parcel = parcel._replace(watermark=watermark)
        if parcel.records or parcel.watermark is not None or parcel.is_idle:
            self._produce(parcel._replace(ends_epoch=True))

    def watermark(self, timestamp: Timestamp) -> None:
        """Say that this producer's later records are late if they are earlier than this."""
        self.send_batch([], watermark=timestamp)

    def flush(self) -> None:
        """Return once all that was sent would outlive this process."""
        self._check_open()
        self._publisher.flush()

    def close(self, *, end: bool = True) -> None:
        """Flush and leave. Unless it is the `end`, consumers' watermarks wait for its return."""
        if not self._is_closed:
            # While still open, so that Ctrl-C here loses nothing. `close` raises a failure again.
            with suppress(PointstampError):
                self._publisher.flush()
        self._is_closed = True
        self._publisher.close(end)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            self.close(end=error is None)
        finally:
            self.close(end=False)  # In case Ctrl-C broke the first, which nobody would call again.

    def _produce(self, parcel: Parcel) -> None:
        self._check_open()
        if parcel.watermark is not None:
            parcel = parcel._replace(watermark=_checked(parcel.watermark))
        self._publisher.wait_for_room()
        if self._is_weak:
            self._publisher.produce([parcel])
        else:
            self._publisher.commit(parcel)

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError(f"{self._peer} is closed")


def _checked(timestamp: Any) -> Timestamp:
    if isinstance(timestamp, datetime.datetime):
        return timestamp
    try:
        return operator.index(timestamp)
    except TypeError:
        raise InputError(f"a watermark is an integer or a datetime, not {timestamp!r}") from None
