"""Messages a second from and to a real broker, beside a bare loop over the same client.

Run ``tox -e kafka`` once, and then, in that environment,
``PYTHONPATH=. python benchmarks/kafka.py .tox/kafka/jars``.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from time import perf_counter
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

import pointstamp as ps
from tests.kafka.broker import Broker, Topic

MESSAGES = 500_000
PARTITIONS = 4
REPEATS = 3


def event(number: int) -> dict[str, Any]:
    return {"id": number, "user": f"user-{number % 1000}", "page": "/docs/kafka", "ms": number % 97}


def bare_read(topic: Topic) -> float:
    began = perf_counter()
    settings = {"group.id": "bare", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    consumer = Consumer(topic.broker.settings(settings))
    consumer.assign([TopicPartition(topic.name, partition, 0) for partition in range(PARTITIONS)])
    count = 0
    while count < MESSAGES:
        count += len([json.loads(message.value()) for message in consumer.consume(5000, 0.05)])
    seconds = perf_counter() - began
    consumer.close()
    return seconds


def bare_write(topic: Topic) -> float:
    began = perf_counter()
    producer = Producer(topic.broker.settings({"transactional.id": topic.name}))
    producer.init_transactions()
    for start in range(0, MESSAGES, 100_000):
        producer.begin_transaction()
        for number in range(start, start + 100_000):
            producer.produce(topic.name, json.dumps(event(number)).encode())
        producer.commit_transaction()
    return perf_counter() - began


def read(topic: Topic, workers: int) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(lambda record: record["page"]).count().output("out")
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"in": topic.url("bounded=true")}
        result = ps.run(flow, inputs, workers=workers, checkpoint_dir=folder)
    assert result["out"] == {0: [("/docs/kafka", MESSAGES)]}
    return result.seconds


def write(topic: Topic, workers: int) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(event).output("out")
    with tempfile.TemporaryDirectory() as folder:
        bindings = {"in": [list(range(MESSAGES))]}, {"out": topic.url()}
        result = ps.run(flow, *bindings, workers=workers, checkpoint_dir=folder)
    assert len(topic.messages("read_uncommitted")) == MESSAGES
    return result.seconds


def rate(measure: Callable[[], float]) -> float:
    return MESSAGES / statistics.median(measure() for _ in range(REPEATS))


def main(jars: str) -> None:
    with Broker(jars) as broker:
        full = broker.topic(PARTITIONS)
        full.put(json.dumps(event(number)) for number in range(MESSAGES))
        print(f"{'messages/s':<12}{'bare loop':>12}{'1 worker':>20}{'2 workers':>20}")
        for name, bare, ours, topic in [
            ("in", bare_read, read, lambda: full),
            ("out", bare_write, write, lambda: broker.topic(PARTITIONS)),
        ]:
            peer = rate(lambda: bare(topic()))  # noqa: B023
            rates = [rate(lambda: ours(topic(), workers)) for workers in (1, 2)]  # noqa: B023
            cells = "".join(f"{f'{each:,.0f} ({each / peer:.2f})':>20}" for each in rates)
            print(f"{name:<12}{peer:>12,.0f}{cells}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
