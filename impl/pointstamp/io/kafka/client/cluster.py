"""Makes clients, keeps secrets out of what they say, and asks the brokers about a topic."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from typing import Any, Literal, TypeVar

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
)

from pointstamp.io.kafka.topic import KafkaFailureError, Topic

Client = TypeVar("Client")

_LOGGER = logging.getLogger("pointstamp.kafka")

_DEFAULTS = {
    "client.id": "pointstamp",
    "enable.metrics.push": False,
    "allow.auto.create.topics": False,
    "reconnect.backoff.max.ms": 1000,
}
_PAUSE_SECONDS = 0.1
# A broker may not yet have heard of a topic that has just been made.
_MISSING_SECONDS = 1.0
_HANDSHAKE_ERRORS = (KafkaError._AUTHENTICATION, KafkaError._SSL)
# Asking again would not help.
REFUSALS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_TIMESTAMP,
    KafkaError.POLICY_VIOLATION,
    KafkaError.TOPIC_EXCEPTION,
    KafkaError.UNSUPPORTED_COMPRESSION_TYPE,
    KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT,
    KafkaError.UNSUPPORTED_VERSION,
    KafkaError._UNSUPPORTED_FEATURE,
)


class Complaints:
    """Takes what clients say on the side. A call that times out does not itself say why."""

    def __init__(self, topic: Topic) -> None:
        self.last: KafkaError | None = None
        self._topic = topic
        self._level = logging.WARNING if "debug" in topic.settings else logging.DEBUG

    def note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.last = error

    def log(self, level: int, template: str, *arguments: object) -> None:
        _LOGGER.log(self._level, "%s", self._topic.redacted(template % arguments))


class Cluster:
    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.complaints = Complaints(topic)
        self._has_answered = False
        self._admin = self.client(AdminClient)

    def client(
        self,
        kind: Callable[[dict[str, Any]], Client],
        defaults: Mapping[str, Any] | None = None,
        fixed: Mapping[str, Any] | None = None,
    ) -> Client:
        """The user's settings override the `defaults`, and not those that are `fixed`."""
        theirs = {n: value for n, value in self.topic.settings.items() if n != "transactional.id"}
        reporting = {"error_cb": self.complaints.note, "logger": self.complaints}
        try:
            return kind({**_DEFAULTS, **(defaults or {}), **theirs, **reporting, **(fixed or {})})
        except KafkaException as error:
            cause = self.words(error.args[0])
        except (TypeError, ValueError) as error:
            cause = self.topic.redacted(str(error))
        raise KafkaFailureError(f"the client refuses its settings: {cause}")

    def close(self) -> None:
        del self._admin  # A client ends with its last reference.

    def words(self, error: KafkaError) -> str:
        return self.topic.redacted(error.str())

    def describe(self) -> tuple[str, int]:
        """The topic's id, and how many partitions it has."""

        def ask(seconds: float) -> Mapping[Any, Future[Any]]:
            topics = TopicCollection([self.topic.name])
            return self._admin.describe_topics(topics, request_timeout=seconds)

        def is_led(description: Any) -> bool:
            return all(partition.leader is not None for partition in description.partitions)

        [description] = self._answers(ask, is_led).values()
        return str(description.topic_id), len(description.partitions)

    def count_partitions(self, topic_id: str) -> int:
        """Raises unless the topic is still the same one."""
        found_id, partitions = self.describe()
        if found_id != topic_id:
            raise KafkaFailureError("it was deleted and made again while the job ran")
        return partitions

    def offsets(self, end: Literal["earliest", "latest"], partitions: Iterable[int]) -> list[int]:
        """The latest offset is the first of any transaction that is still open."""
        spec = OffsetSpec.earliest() if end == "earliest" else OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = [TopicPartition(self.topic.name, partition) for partition in partitions]

        def ask(seconds: float) -> Mapping[Any, Future[Any]]:
            return self._admin.list_offsets(
                dict.fromkeys(wanted, spec),
                isolation_level=IsolationLevel.READ_COMMITTED,
                request_timeout=seconds,
            )

        found = {each.partition: info.offset for each, info in self._answers(ask).items()}
        return [found[each.partition] for each in wanted]

    def topic_settings(self) -> dict[str, str]:
        """Nothing, if this user may not see them."""

        def ask(seconds: float) -> Mapping[Any, Future[Any]]:
            resource = ConfigResource("topic", self.topic.name)
            return self._admin.describe_configs([resource], request_timeout=seconds)

        try:
            [entries] = self._answers(ask).values()
        except RefusalError:
            return {}
        return {name: entry.value for name, entry in entries.items()}

    def silence(self, error: KafkaError) -> KafkaFailureError:
        """For when the time-out has passed."""
        cause = self.words(self.complaints.last or error)
        return KafkaFailureError(f"gave up after {self.topic.timeout:g} s: {cause}")

    def _answers(
        self,
        ask: Callable[[float], Mapping[Any, Future[Any]]],
        is_led: Callable[[Any], bool] = lambda answer: True,
    ) -> dict[Any, Any]:
        began = time.monotonic()
        while True:
            try:
                futures = ask(max(began + self.topic.timeout - time.monotonic(), _PAUSE_SECONDS))
                self._await(futures.values())
                answers = {key: future.result() for key, future in futures.items()}
                if all(map(is_led, answers.values())):
                    self._has_answered, self.complaints.last = True, None
                    return answers
                error = KafkaError(KafkaError.LEADER_NOT_AVAILABLE)
            except KafkaException as exception:
                error = exception.args[0]
            waited = time.monotonic() - began
            if error.code() in REFUSALS:
                raise RefusalError(self.words(error))
            is_missing = error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART
            # A broker that is starting knows of no topic, so a running job waits for longer.
            patience = self.topic.timeout if self._has_answered else _MISSING_SECONDS
            if is_missing and waited > min(patience, self.topic.timeout):
                raise KafkaFailureError("there is no such topic, and pointstamp creates none")
            if waited > self.topic.timeout:
                raise self.silence(error)
            time.sleep(_PAUSE_SECONDS)

    def _await(self, futures: Iterable[Future[Any]]) -> None:
        waiting = set(futures)
        while waiting:
            waiting = wait(waiting, _PAUSE_SECONDS).not_done
            self._admin.poll(0)
            complaint = self.complaints.last
            if not self._has_answered and complaint and complaint.code() in _HANDSHAKE_ERRORS:
                raise KafkaFailureError(self.words(complaint))


class RefusalError(KafkaFailureError):
    """A broker has answered, and said no."""
