"""One worker's share of a topic's partitions. It joins no consumer group, and commits nothing."""

import logging
from collections.abc import Mapping, Set
from time import monotonic
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from pointstamp.io.kafka.client.cluster import REFUSALS, Cluster
from pointstamp.io.kafka.offsets import Origin, Run, runs_of
from pointstamp.io.kafka.topic import KafkaFailureError, Topic

_LOGGER = logging.getLogger("pointstamp")

_MOST_MESSAGES = 5000
_WAIT_SECONDS = 0.05
_LOOK_SECONDS = 1.0
_DEFAULTS = {
    "group.id": "pointstamp",
    "check.crcs": True,
    "queued.max.messages.kbytes": 16 << 10,
    # By default, a full queue stops fetching for a whole second.
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 100,
}
_FIXED = {
    "isolation.level": "read_committed",
    "auto.offset.reset": "error",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
}
# The client tries these again for ever, in vain.
_UNREADABLE = (KafkaError._BAD_MSG, KafkaError._BAD_COMPRESSION, KafkaError._NOT_IMPLEMENTED)


class Fetcher:
    """Reader i has partitions i, i + readers, and so on."""

    def __init__(
        self,
        topic: Topic,
        origin: Origin,
        saved: Mapping[int, int],
        skip: Set[tuple[int, int]],
        skip_lost: bool,
    ) -> None:
        self.offsets: dict[int, int] = {}
        """The next offset of each of this reader's partitions."""
        self._last_ends: dict[int, int] = {}
        """Where the client has last found each partition to end."""
        self._passed_ends: dict[int, int] = {}
        """Those ends before the last fetch, whose messages may not yet have been fed."""
        self._topic = topic
        self._origin = origin
        self._starts = dict(enumerate(origin.starts)) | dict(saved)
        self._skip = skip
        self._skip_lost = skip_lost
        self._open: set[int] = set()
        self._leaders_heard_at = monotonic()
        self._cluster = Cluster(topic)
        self._consumer = self._cluster.client(Consumer, _DEFAULTS, _FIXED)

    def begin(self, reader: int, readers: int) -> None:
        self._reader, self._readers = reader, readers
        self._look()

    def close(self) -> None:
        self._consumer.close()
        self._cluster.close()

    @property
    def has_ended(self) -> bool:
        return self._origin.ends is not None and not self._open

    @property
    def ended(self) -> set[int]:
        """This reader's partitions that have reached the end of a bounded input."""
        return set() if self._origin.ends is None else self.offsets.keys() - self._open

    def has_backlog(self, partition: int) -> bool:
        """Whether the reader has yet to get to the partition's end, since its last message."""
        return self._passed_ends.get(partition, -1) < self.offsets.get(partition, 0)

    def fetch(self) -> tuple[list[Message], list[Run]]:
        """The next messages, if any come soon, and where they are from."""
        self._passed_ends = dict(self._last_ends)
        try:
            fetched = self._consumer.consume(_MOST_MESSAGES, _WAIT_SECONDS)
        except KafkaException as error:
            raise KafkaFailureError(self._cluster.words(error.args[0])) from None
        self._check_complaints()
        # The client would go on at the same offsets in a new topic of the same name.
        if fetched or monotonic() - self._looked_at > _LOOK_SECONDS:
            self._look()
            self._check_leaders()
        events = list(filter(Message.error, fetched))
        messages = [each for each in fetched if not each.error()] if events else fetched
        runs = _runs(messages)
        reached = {partition: first + count for partition, first, count in runs}
        if not all(map(self._is_wanted, runs)):
            messages = [m for m in messages if self._is_wanted(_lone_run(m))]
            runs = _runs(messages)
        for partition, offset in reached.items():
            self._reach(partition, offset)
        for event in events:
            self._hear(event)
        return messages, runs

    def _is_wanted(self, run: Run) -> bool:
        partition, first, count = run
        ends = self._origin.ends
        if ends is not None and first + count > ends[partition]:
            return False
        return not any(p == partition and first <= o < first + count for p, o in self._skip)

    def _look(self) -> None:
        """Make sure of the topic, and take up any new partitions."""
        partitions = self._cluster.count_partitions(self._origin.topic_id)
        self._looked_at = monotonic()
        ends = self._origin.ends
        for partition in range(self._reader, len(ends) if ends else partitions, self._readers):
            if partition not in self.offsets:
                start = self.offsets[partition] = self._starts.get(partition, 0)
                if ends is None or start < ends[partition]:
                    self._assign(partition)

    def _check_leaders(self) -> None:
        """Any broker can describe a topic, and the client waits for a silent leader for ever."""
        if self._open and monotonic() - self._leaders_heard_at > _LOOK_SECONDS:
            self._cluster.offsets("latest", self._open)
            self._leaders_heard_at = monotonic()

    def _assign(self, partition: int) -> None:
        self._open.add(partition)
        place = TopicPartition(self._topic.name, partition, self.offsets[partition])
        self._consumer.incremental_assign([place])

    def _unassign(self, partition: int) -> None:
        self._open.remove(partition)
        self._consumer.incremental_unassign([TopicPartition(self._topic.name, partition)])

    def _reach(self, partition: int, offset: int) -> None:
        self.offsets[partition] = max(offset, self.offsets[partition])
        ends = self._origin.ends
        if ends is not None and offset >= ends[partition] and partition in self._open:
            self._unassign(partition)

    def _hear(self, event: Any) -> None:
        error, partition = event.error(), event.partition()
        if error.code() == KafkaError._PARTITION_EOF:
            # This passes transactions' markers, whose removal would later look like a loss.
            self._reach(partition, event.offset())
            self._last_ends[partition] = event.offset()
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:
            if partition in self._open:
                self._find_gap(partition)
        elif error.fatal() or error.code() in (*REFUSALS, *_UNREADABLE):
            where = f"partition {partition}: " if partition in self.offsets else ""
            raise KafkaFailureError(where + self._cluster.words(error))
        else:
            self._cluster.complaints.note(error)

    def _check_complaints(self) -> None:
        complaint = self._cluster.complaints.last
        if complaint is not None and "receive.message.max.bytes" in complaint.str():
            cause = self._cluster.words(complaint)
            raise KafkaFailureError(f"a message is too large for the client's settings: {cause}")

    def _find_gap(self, partition: int) -> None:
        offset = self.offsets[partition]
        [earliest] = self._cluster.offsets("earliest", [partition])
        if earliest <= offset:
            raise KafkaFailureError(
                f"partition {partition} has been cut back to before offset {offset}, which the "
                "job had reached: its brokers have lost messages. Start afresh in another folder"
            )
        loss = f"offsets {offset} to {earliest - 1} of partition {partition} were deleted unread"
        if not self._skip_lost:
            raise KafkaFailureError(
                f"{loss}, as by retention. To go on without them, give the option skip_lost=true"
            )
        _LOGGER.warning("%s: %s", self._topic, loss)
        self._reach(partition, earliest)
        if partition in self._open:
            self._unassign(partition)
            self._assign(partition)


def _runs(messages: list[Any]) -> list[Run]:
    partitions: list[Any] = list(map(Message.partition, messages))
    offsets: list[Any] = list(map(Message.offset, messages))
    return runs_of(partitions, offsets)


def _lone_run(message: Any) -> Run:
    return message.partition(), message.offset(), 1
