"""Messages a second from and to a real broker, beside a bare loop over the same client.

Run ``tox -e kafka`` once, and then, in that environment,
``PYTHONPATH=. python benchmarks/kafka.py .tox/kafka/jars``.
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

import pointstamp as ps
from tests.kafka.broker import Broker, Topic

PARTITIONS = 4

Measure = Callable[[Topic, int], float]
"""The seconds that a number of messages take."""


def event(number: int) -> dict[str, Any]:
    return {"id": number, "user": f"user-{number % 1000}", "page": "/docs/kafka", "ms": number % 97}


def bare_read(topic: Topic, messages: int) -> float:
    began = perf_counter()
    settings = {"group.id": "bare", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    consumer = Consumer(topic.broker.settings(settings))
    consumer.assign([TopicPartition(topic.name, partition, 0) for partition in range(PARTITIONS)])
    count = 0
    while count < messages:
        count += len([json.loads(message.value()) for message in consumer.consume(5000, 0.05)])
    seconds = perf_counter() - began
    consumer.close()
    return seconds


def bare_write(topic: Topic, messages: int) -> float:
    began = perf_counter()
    producer = Producer(topic.broker.settings({"transactional.id": topic.name}))
    producer.init_transactions()
    for start in range(0, messages, 100_000):
        producer.begin_transaction()
        for number in range(start, min(start + 100_000, messages)):
            producer.produce(topic.name, json.dumps(event(number)).encode())
        producer.commit_transaction()
    return perf_counter() - began


def read(topic: Topic, messages: int, workers: int) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(lambda record: record["page"]).count().output("out")
    with tempfile.TemporaryDirectory() as folder:
        inputs = {"in": topic.url("bounded=true")}
        result = ps.run(flow, inputs, workers=workers, checkpoint_dir=folder)
    assert result["out"] == {0: [("/docs/kafka", messages)]}
    return result.seconds


def write(topic: Topic, messages: int, workers: int) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(event).output("out")
    with tempfile.TemporaryDirectory() as folder:
        bindings = {"in": [list(range(messages))]}, {"out": topic.url()}
        result = ps.run(flow, *bindings, workers=workers, checkpoint_dir=folder)
    assert len(topic.messages("read_uncommitted")) == messages
    return result.seconds


def rate(measure: Measure, topic: Callable[[], Topic], messages: int, repeats: int) -> float:
    return messages / statistics.median(measure(topic(), messages) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jars", help="the folder of the broker's jars")
    parser.add_argument("--messages", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with Broker(options.jars) as broker:
        full = broker.topic(PARTITIONS)
        full.put(json.dumps(event(number)) for number in range(options.messages))
        print(f"{'messages/s':<12}{'bare loop':>12}{'1 worker':>20}{'2 workers':>20}")
        for name, bare, ours, topic in [
            ("in", bare_read, read, lambda: full),
            ("out", bare_write, write, lambda: broker.topic(PARTITIONS)),
        ]:
            measures = bare, partial(ours, workers=1), partial(ours, workers=2)
            peer, *rates = (
                rate(measure, topic, options.messages, options.repeats) for measure in measures
            )
            cells = "".join(f"{f'{each:,.0f} ({each / peer:.2f})':>20}" for each in rates)
            print(f"{name:<12}{peer:>12,.0f}{cells}", flush=True)


if __name__ == "__main__":
    main()
