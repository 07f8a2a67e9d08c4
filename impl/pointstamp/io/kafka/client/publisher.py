"""Sends messages to a topic, and keeps the tally of them as a consumer group's offset.

A session begins by taking over the transactional id, which ends any transaction that an earlier
session left open and fences that session. Only then does it read the tally. So while a session can
still commit, the tally is what it believes. After any failure, a new session finds out afresh.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from pointstamp.io.kafka.client.cluster import REFUSALS, Cluster
from pointstamp.io.kafka.encoding import Payloads
from pointstamp.io.kafka.topic import KafkaFailureError, Topic

Outcome = TypeVar("Outcome")

_CLIENT_MOST_BYTES = 1_000_000
_PAUSE_SECONDS = 0.1
_ABORT_SECONDS = 1.0
_DEFAULTS = {
    # As in Java's client, so that a key goes to the same partition whoever writes it.
    "partitioner": "murmur2_random",
    "retry.backoff.ms": 20,
}


class Publisher:
    def __init__(self, topic: Topic, group: str | None) -> None:
        """Without a group, there are no transactions and no tally."""
        self._topic = topic
        self._group = group
        self._cluster = Cluster(topic)
        self.topic_id, _ = self._cluster.describe()
        limits = self._cluster.topic_settings()
        self.is_compacted = "compact" in limits.get("cleanup.policy", "")
        sizes = limits.get("max.message.bytes"), topic.settings.get("message.max.bytes")
        self.most_bytes = min((int(size) for size in sizes if size), default=_CLIENT_MOST_BYTES)
        self._failures: list[KafkaError] = []
        self._producer: Producer | None = None
        self._tally: int | None = None
        self._consumer: Consumer | None = None
        if group is not None:
            fixed = {"group.id": group, "isolation.level": "read_committed"}
            self._consumer = self._cluster.client(Consumer, {"enable.auto.commit": False}, fixed)

    def close(self) -> None:
        self._end_session()
        if self._consumer is not None:
            self._consumer.close()
        self._cluster.close()

    def send(self, keys: Payloads, values: Payloads) -> None:
        """Without a transaction. Returns once the brokers have acknowledged every message."""
        if self._producer is None:
            self._producer = self._new_producer()
        try:
            with _unwrapped():
                self._produce(self._producer, keys, values)
        except KafkaException as exception:
            error = exception.args[0]
            if error.code() in (KafkaError._TIMED_OUT, KafkaError._MSG_TIMED_OUT):
                raise self._cluster.silence(error) from None
            raise KafkaFailureError(self._cluster.words(error)) from None

    def attempt(self, work: Callable[[int | None], Outcome]) -> Outcome:
        """Call `work` with the tally, in a new session whenever it fails, until the time-out."""
        deadline = None
        while True:
            try:
                with _unwrapped():
                    if self._producer is None:
                        self._begin_session()
                    return work(self._tally)
            except KafkaException as exception:
                error = self._failures[0] if self._failures else exception.args[0]
            self._end_session()
            if error.code() in REFUSALS:
                raise KafkaFailureError(self._cluster.words(error))
            # Counted from the first failure, since this process may have been suspended till now.
            deadline = deadline or time.monotonic() + self._topic.timeout
            if time.monotonic() > deadline:
                raise self._cluster.silence(error)
            time.sleep(_PAUSE_SECONDS)

    def transact(self, keys: Payloads, values: Payloads, tally: int) -> None:
        """Within `attempt`: publish the messages and set the tally, both or neither."""
        producer, consumer, seconds = self._producer, self._consumer, self._topic.timeout
        assert producer is not None and consumer is not None
        producer.begin_transaction()
        self._produce(producer, keys, values)
        place = TopicPartition(self._topic.name, 0, tally)
        producer.send_offsets_to_transaction([place], consumer.consumer_group_metadata(), seconds)
        # A new topic of the same name would take the messages without a word.
        self._cluster.count_partitions(self.topic_id)
        producer.commit_transaction(seconds)
        self._tally = tally
        consumer.poll(0)  # Its complaints would pile up.

    def _begin_session(self) -> None:
        assert self._consumer is not None
        self._cluster.count_partitions(self.topic_id)
        self._consumer.poll(0)  # Only then does it renew an OAuth token that has run out.
        self._producer = self._new_producer()
        self._producer.init_transactions(self._topic.timeout)
        place = TopicPartition(self._topic.name, 0)
        # Under read_committed, this waits for a transaction that is still being completed.
        [found] = self._consumer.committed([place], self._topic.timeout)
        if found.error is not None:
            raise KafkaException(found.error)
        self._tally = found.offset if found.offset >= 0 else None

    def _end_session(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            if self._group is not None:
                # An open transaction would hold up the topic's readers until it timed out.
                with suppress(KafkaException), _unwrapped():
                    producer.abort_transaction(_ABORT_SECONDS)
            with suppress(KafkaException), _unwrapped():
                producer.purge(blocking=False)
                producer.poll(0)
        self._failures = []

    def _new_producer(self) -> Producer:
        failures = self._failures = []
        fixed: dict[str, Any] = {
            "enable.idempotence": True,
            "message.max.bytes": min(max(self.most_bytes, 1000), 1_000_000_000),
            "delivery.report.only.error": True,
            "on_delivery": lambda error, message: failures.append(error),
        }
        if self._group is not None:
            fixed["transactional.id"] = self._group
        return self._cluster.client(Producer, _DEFAULTS, fixed)

    def _produce(self, producer: Producer, keys: Payloads, values: Payloads) -> None:
        produce, name = producer.produce, self._topic.name
        for key, value in zip(keys, values, strict=True):
            try:
                produce(name, value, key)
            except BufferError:
                self._flush(producer)
                self._produce_alone(producer, key, value)
        self._flush(producer)

    def _produce_alone(self, producer: Producer, key: bytes | None, value: bytes | None) -> None:
        try:
            producer.produce(self._topic.name, value, key)
        except BufferError:
            raise KafkaFailureError(
                "a message is larger than the client's queue; raise queue.buffering.max.kbytes"
            ) from None

    def _flush(self, producer: Producer) -> None:
        waiting = len(producer)
        # The time-out is for silence: a slow link may take longer, so long as it gets on.
        while left := producer.flush(self._topic.timeout):
            if left >= waiting:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            waiting = left
        if self._failures:
            raise KafkaException(self._failures[0])


@contextmanager
def _unwrapped() -> Iterator[None]:
    """The client runs callbacks while a fatal error is pending, which Python takes for its bug."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KafkaException):
            raise cause from None
        raise
