"""An output that produces to a stream."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from pointstamp.errors import CheckpointError, InputError, PointstampError
from pointstamp.io.marks import Timestamp
from pointstamp.io.sink import SinkContext, TransactionalSink, redirected
from pointstamp.streams import wire
from pointstamp.streams.folder import StreamFolder
from pointstamp.streams.messages import Parcel, Production
from pointstamp.streams.parcels import parcel_of
from pointstamp.streams.publisher import Publisher
from pointstamp.streams.sender import Outstanding
from pointstamp.streams.urls import Producing, peer_name
from pointstamp_spec.vertex import Batch


class _Frames:
    """Pickles as the bytes of the productions' frames. Most weak transactions never are pickled."""

    def __init__(self, productions: Sequence[Production]) -> None:
        self._productions = productions

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (b"".join(map(wire.encode, self._productions)),)


class StreamSink(TransactionalSink):
    """Every transaction holds the productions that are not yet safe. Its keys are a stored format.

    Strong productions are prepared at a checkpoint, and sent when it has committed. Weak ones are
    prepared, and so sent, after every batch.
    """

    publisher: Publisher

    def __init__(self, options: Producing) -> None:
        self.gives_up: Callable[[], bool] = lambda: False
        """Whether to stop waiting for room, because the job is ending."""
        self.on_error: Callable[[PointstampError], None] = lambda error: None
        self._options = options
        self._is_urgent = True
        self._parcels: list[Parcel] = []
        self._watermark: Timestamp | None = None
        self._is_idle = False
        self._marked_epoch = 0
        """Those two hold once this is complete. After a roll-back, earlier ones come first."""
        self._has_ended = False

    def _publishes_at_once(self, at_least_once: bool) -> bool:
        return self._options.productions == "weak"

    def _vet(self, context: SinkContext) -> None:
        if self._options.productions == "strong" and not context.exactly_once:
            raise InputError(
                f"output {context.output!r} has strong productions, which are committed before "
                "they are sent. Give --checkpoint-dir, or add productions=weak to its URL"
            )
        name = peer_name(self._options.name, "producer", context.output, context.job)
        saved = context.saved
        if saved is not None and not (isinstance(saved, dict) and saved.get("producer") == name):
            raise redirected(context)
        if saved:
            StreamFolder(self._options.folder).check_identity(saved["stream"])

    def open(self, context: SinkContext) -> None:
        self._vet(context)
        name = peer_name(self._options.name, "producer", context.output, context.job)
        saved = context.saved
        stream = StreamFolder(self._options.folder, create=saved is None)
        peer, outstanding = stream.peer("producer", name), Outstanding()
        if saved:
            if (claim := peer.newest()) and claim.state == "removed":
                raise CheckpointError(f"{peer} has been removed, so its job cannot resume")
            held, _ = wire.productions_in(saved["held"])
            outstanding = Outstanding(saved["last"], saved["total"], held)
            self._watermark, self._is_idle = saved["watermark"], saved.get("is_idle", False)
            self._marked_epoch = saved.get("epoch", 0)
        self._identity = {"stream": stream.identity, "producer": name}
        self.publisher = Publisher(peer, self._options, outstanding, self.on_error)

    def encoder(self) -> Callable[[Batch], Any]:
        return parcel_of

    def write(self, epoch: int, records: Parcel) -> None:
        if epoch != self._marked_epoch:  # Any that are left are from before a roll-back.
            self._is_idle = False
        if records.watermark is not None:
            self._watermark, self._marked_epoch = records.watermark, epoch
        if records.is_idle:
            self._watermark = self._watermark if epoch == self._marked_epoch else None
            self._is_idle, self._marked_epoch = True, epoch
        if records.records:
            self._parcels.append(records._replace(watermark=None, is_idle=False))

    def complete(self, epoch: int) -> None:
        last = self._parcels.pop() if self._parcels and not self._parcels[-1].ends_epoch else None
        last = (last or Parcel())._replace(ends_epoch=True)
        if epoch >= self._marked_epoch:
            last = last._replace(watermark=self._watermark, is_idle=self._is_idle)
            self._watermark, self._is_idle = None, False
        self._parcels.append(last)

    def prepare(self, is_last: bool) -> dict[str, Any]:
        parcels, self._parcels = self._parcels, []
        self.publisher.produce(parcels)
        last, total, held = self.publisher.outstanding()
        return {
            **self._identity,
            "last": last,
            "total": total,
            "held": _Frames(held),
            "watermark": self._watermark,
            "is_idle": self._is_idle,
            "epoch": self._marked_epoch,
            "is_last": is_last,
        }

    def commit(self, transaction: dict[str, Any]) -> None:
        self.publisher.seal(transaction["last"])
        self._has_ended = transaction["is_last"]
        self.publisher.wait_for_room(self.gives_up)

    def close(self) -> None:
        self.publisher.close(self._has_ended)

    def abort(self) -> None:
        with suppress(PointstampError):
            self.publisher.close(has_ended=False)
