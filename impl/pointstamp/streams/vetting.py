"""Finds what an input could not take, before it is in the input's log, where it would stay."""

import logging
from collections.abc import Iterator

from pointstamp.batches import as_arrow, as_rows
from pointstamp.errors import InputError
from pointstamp.io.intake.numbering import Numberer
from pointstamp.io.marks import Timestamp
from pointstamp.io.source import SourceContext
from pointstamp.runtime.codec import decode_batch
from pointstamp.streams.messages import Parcel
from pointstamp_spec.vertex import Batch

_LOGGER = logging.getLogger("pointstamp")


class Vetter:
    def __init__(self, context: SourceContext, skips: bool) -> None:
        self._context = context
        self._skips = skips

    def batches(self, producer: str, parcel: Parcel) -> Iterator[Batch]:
        """The parcel's records, but for those that are skipped."""
        if not parcel.records:
            return
        context = self._context
        batch = decode_batch(parcel.body, f"input {context.input!r}")
        wants_columns = context.schema is not None or context.prefers_arrow
        yield from self._fit(producer, batch if wants_columns else as_rows(batch))

    def watermark(self, producer: str, parcel: Parcel) -> Timestamp | None:
        intake = self._context._intake
        if parcel.watermark is not None and intake and intake.instant:
            try:
                intake.instant(parcel.watermark)
            except InputError as error:
                self._reject(f"the watermark {parcel.watermark}", producer, error)
                return None
        return parcel.watermark

    def _fit(self, producer: str, batch: Batch) -> Iterator[Batch]:
        error = self._fault(batch)
        if error is None:
            yield batch
        elif len(batch) == 1:
            self._reject(f"the record {as_rows(batch)[0]!r:.200}", producer, error)
        else:
            middle = len(batch) // 2
            yield from self._fit(producer, batch[:middle])
            yield from self._fit(producer, batch[middle:])

    def _fault(self, batch: Batch) -> Exception | None:
        context, intake = self._context, self._context._intake
        try:
            if intake and intake.instants:
                for numbered in Numberer(context.input, intake).number(batch):
                    intake.instants(numbered)
            elif context.schema is not None:
                as_arrow(batch, context.schema)
        except Exception as error:  # The input's own functions may raise anything.
            return error
        return None

    def _reject(self, what: str, producer: str, error: Exception) -> None:
        # A delay, even of no time, would overrule the producers' watermarks.
        cause = str(error).replace("delay='0s'", "allowance='0s'")
        name = self._context.input
        fault = f"{what} from producer {producer!r}: {cause.removeprefix(f'input {name!r}: ')}"
        if not self._skips:
            raise InputError(
                f"input {name!r} cannot take {fault}. To go on without it, add unfit=skip to the "
                "stream's URL"
            )
        _LOGGER.warning("input %r skips %s", name, fault)
