"""A bare loop over Kafka's client, which prints the seconds that its messages took."""

import json
import sys
from time import perf_counter
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

PARTITIONS = 4
_PER_TRANSACTION = 100_000
_QUIET = {"enable.metrics.push": False, "log_level": 0, "retry.backoff.ms": 20}


def event(number: int) -> dict[str, Any]:
    return {"id": number, "user": f"user-{number % 1000}", "page": "/docs/kafka", "ms": number % 97}


def read(broker: str, topic: str, messages: int) -> float:
    began = perf_counter()
    settings = {"group.id": "bare", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    consumer = Consumer({"bootstrap.servers": broker, **_QUIET, **settings})
    consumer.assign([TopicPartition(topic, partition, 0) for partition in range(PARTITIONS)])
    count = 0
    while count < messages:
        count += len([json.loads(message.value()) for message in consumer.consume(5000, 0.05)])
    seconds = perf_counter() - began
    consumer.close()
    return seconds


def write(broker: str, topic: str, messages: int) -> float:
    producer = Producer({"bootstrap.servers": broker, **_QUIET, "transactional.id": topic})
    producer.init_transactions()
    began = perf_counter()  # Our sink, too, connects before its job is timed.
    for start in range(0, messages, _PER_TRANSACTION):
        producer.begin_transaction()
        for number in range(start, min(start + _PER_TRANSACTION, messages)):
            producer.produce(topic, json.dumps(event(number)).encode())
        producer.commit_transaction()
    return perf_counter() - began


if __name__ == "__main__":
    direction, broker, topic, messages = sys.argv[1:]
    print({"in": read, "out": write}[direction](broker, topic, int(messages)))
