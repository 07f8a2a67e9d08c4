"""A topic as an output, exactly once.

Messages are saved in a checkpoint first, and then sent in Kafka's transactions. Each of those also
moves the tally: how many of this output's messages the topic has. So whoever commits a
checkpoint's messages again, at whatever time, sends only those that the tally does not cover.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any, Literal, TypedDict

from pointstamp.errors import InputError, JobError, PointstampError
from pointstamp.io.kafka.encoding import Encoder, Payloads
from pointstamp.io.kafka.layout import Format, checked_layout
from pointstamp.io.kafka.topic import (
    DEFAULT_TIMEOUT,
    Config,
    KafkaFailureError,
    Topic,
    check_choice,
)
from pointstamp.io.sink import SinkContext, TransactionalSink, redirected
from pointstamp.io.writing.tables import encode_or_blame
from pointstamp_spec.vertex import Batch

# Kafka aborts a transaction that takes too long, so a large checkpoint is sent in several.
_MOST_MESSAGES = 100_000
_MOST_BYTES = 16 << 20
# Kafka forgets a tally that has not been written for days.
_RENEW_SECONDS = 600
_KEPT = "The checkpoint keeps these records, and sends them when the job is run again."
_START_AFRESH = "Start afresh in another folder"


class Transaction(TypedDict):
    """Checkpoints store this, so its layout must not change."""

    topic_id: str
    group: str
    """The consumer group that holds the tally. It is the producer's transactional id too."""
    before: int
    """How many messages the output had before these."""
    keys: Payloads
    values: Payloads


class KafkaSink(TransactionalSink):
    """Writes to a Kafka topic: with checkpoints, exactly once. See :doc:`kafka` for the options.

    :param brokers: ``HOST:PORT``, with commas between several.
    :param key: the field of a record that is also its message's key, or a function that gives it.
    :param config: the client's settings, or the path of a file of them.
    """

    def __init__(
        self,
        brokers: str,
        topic: str,
        *,
        format: Format = "json",
        key_format: Format = "text",
        fields: Sequence[str] = ("value",),
        key: str | Callable[[Any], Any] | None = None,
        if_unsure: Literal["refuse", "send", "skip"] = "refuse",
        timeout: float = DEFAULT_TIMEOUT,
        config: Config = None,
    ) -> None:
        check_choice("if_unsure", if_unsure, ("refuse", "send", "skip"))
        self._topic = Topic(brokers, topic, config, timeout)
        self._layout = checked_layout(fields, ("key", "value"), format, key_format)
        if key is not None and "key" in self._layout.fields:
            raise InputError("a Kafka output takes its key from key= or from fields=, not both")
        self._key = key
        self._if_unsure = if_unsure

    def _vet(self, context: SinkContext) -> None:
        if context.saved is not None and not _is_transaction(context.saved):
            raise redirected(context)

    def open(self, context: SinkContext) -> None:
        from pointstamp.io.kafka.client.publisher import Publisher

        self._vet(context)
        saved: Transaction | None = context.saved
        prefix = self._topic.settings.get("transactional.id", "pointstamp")
        self._group = saved["group"] if saved else f"{prefix}-{context.job}-{context.output}"
        self._is_exact = context.exactly_once
        self._count = _end_of(saved) if saved else 0
        self._keys: Payloads = []
        self._values: Payloads = []
        self._renewed_at = -math.inf
        with self._reported(InputError):
            self._publisher = Publisher(self._topic, self._group if self._is_exact else None)
            try:
                if saved and saved["topic_id"] != self._publisher.topic_id:
                    raise self._mismatch("the job wrote to another topic, or it was made again")
                if self._is_exact:
                    self._publisher.attempt(partial(self._start, saved or self._transaction()))
            except BaseException:
                self._publisher.close()
                raise
        limits = self._publisher.most_bytes, self._publisher.is_compacted
        self._encoder = Encoder(self._layout, self._key, context.columns, *limits)

    def encoder(self) -> Callable[[Batch], tuple[Payloads, Payloads]]:
        return partial(encode_or_blame, self._encoder, str(self._topic))

    def write(self, epoch: int, records: tuple[Payloads, Payloads]) -> None:
        self._keys += records[0]
        self._values += records[1]

    def prepare(self, is_last: bool) -> Transaction:
        transaction = self._transaction()
        self._keys, self._values, self._count = [], [], _end_of(transaction)
        is_stale = monotonic() - self._renewed_at > _RENEW_SECONDS
        if self._is_exact and transaction["values"] and is_stale:
            # After a crash, only the tally can tell whether these messages were sent.
            with self._reported(JobError):
                self._publisher.attempt(partial(self._renew, transaction["before"]))
        return transaction

    def commit(self, transaction: Transaction) -> None:
        if not transaction["values"]:
            return
        with self._reported(JobError, f"\n{_KEPT}" if self._is_exact else ""):
            if not self._is_exact:
                self._publisher.send(transaction["keys"], transaction["values"])
                return
            while self._publisher.attempt(partial(self._send_some, transaction)):
                pass

    def close(self) -> None:
        self._publisher.close()

    def abort(self) -> None:
        self._publisher.close()

    def _remainder(self, transaction: Any) -> Any:
        # Once a checkpoint has noted this, the job resumes even if Kafka has forgotten the tally.
        if _is_transaction(transaction) and transaction["values"]:
            return transaction | {"before": _end_of(transaction), "keys": [], "values": []}
        return transaction

    def _transaction(self) -> Transaction:
        return Transaction(
            topic_id=self._publisher.topic_id,
            group=self._group,
            before=self._count,
            keys=self._keys,
            values=self._values,
        )

    def _start(self, saved: Transaction, tally: int | None) -> None:
        if tally is None and saved["values"] and self._if_unsure == "refuse":
            raise self._unsure(saved)
        if tally is not None and tally > _end_of(saved):
            raise self._mismatch(
                f"the topic is ahead of the checkpoint: it has {tally} of the job's messages, and "
                f"the checkpoint ends at {_end_of(saved)}",
                advice="Resume from the job's newest checkpoint, or use a new folder",
            )
        if tally is None and self._if_unsure == "skip":
            tally = _end_of(saved)
        self._renew(saved["before"], tally)

    def _renew(self, before: int, tally: int | None) -> None:
        """Write the tally again. The topic is known to have the first `before` messages."""
        self._transact([], [], before if tally is None else self._checked(tally, before))

    def _send_some(self, transaction: Transaction, tally: int | None) -> bool:
        """Returns whether there are more to send."""
        if tally is None:
            raise self._unsure(transaction)
        keys, values = transaction["keys"], transaction["values"]
        start = stop = self._checked(tally, transaction["before"]) - transaction["before"]
        size, limit = 0, min(len(values), start + _MOST_MESSAGES)
        while stop < limit and size < _MOST_BYTES:
            size += len(keys[stop] or b"") + len(values[stop] or b"")
            stop += 1
        if stop > start:
            self._transact(keys[start:stop], values[start:stop], transaction["before"] + stop)
        return stop < len(values)

    def _transact(self, keys: Payloads, values: Payloads, tally: int) -> None:
        self._publisher.transact(keys, values, tally)
        self._renewed_at = monotonic()

    def _checked(self, tally: int, at_least: int) -> int:
        if tally < at_least:
            raise self._mismatch(
                f"the topic is behind the checkpoint: it has {tally} of the job's messages, and "
                f"the job has sent {at_least}"
            )
        return tally

    def _unsure(self, transaction: Transaction) -> InputError:
        return self._mismatch(
            f"Kafka no longer has the group {self._group!r}, so there is no telling whether the "
            f"last checkpoint's {len(transaction['values'])} messages were sent",
            advice="Look at the topic, and then give the option if_unsure=send or if_unsure=skip",
        )

    def _mismatch(self, cause: str, advice: str = _START_AFRESH) -> InputError:
        return InputError(f"cannot continue {self._topic}: {cause}. {advice}")

    @contextmanager
    def _reported(self, kind: type[PointstampError], note: str = "") -> Iterator[None]:
        try:
            yield
        except KafkaFailureError as error:
            raise kind(f"cannot write to {self._topic}: {error}{note}") from None


def _is_transaction(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == Transaction.__annotations__.keys()


def _end_of(transaction: Transaction) -> int:
    return transaction["before"] + len(transaction["values"])
