"""Messages a second from and to a real broker, beside a bare loop over the same client.

Run ``tox -e kafka`` once, and then, in that environment,
``PYTHONPATH=. python benchmarks/kafka.py .tox/kafka/jars``.
"""

import argparse
import json
import statistics
from functools import partial

from jobs.kafka_loop import PARTITIONS, event
from measure import JOBS, finished_process, in_turns

from tests.kafka.broker import Broker, Topic

ENGINES = {"bare loop": None, "1 worker": 1, "2 workers": 2}


def seconds(direction: str, topic: Topic, messages: int, workers: int | None) -> list[float]:
    """Of the job, and of its whole process."""
    script, *more = ["kafka_flows.py", str(workers)] if workers else ["kafka_loop.py"]
    place = topic.broker.address, topic.name
    finished = finished_process(JOBS / script, direction, *place, str(messages), *more)
    if direction == "out":
        assert len(topic.messages("read_uncommitted")) == messages
    return [float(finished.output), finished.seconds]


def compare(direction: str, full: Topic, messages: int, repeats: int) -> None:
    def run(workers: int | None) -> list[float]:
        topic = full if direction == "in" else full.broker.topic(PARTITIONS)
        return seconds(direction, topic, messages, workers)

    runs = in_turns({engine: partial(run, workers) for engine, workers in ENGINES.items()}, repeats)
    for index, part in enumerate(["job", "process"]):
        medians = [statistics.median(times[index] for times in each) for each in runs.values()]
        peer, *rates = (messages / each for each in medians)
        cells = "".join(f"{f'{each:,.0f} ({each / peer:.2f})':>20}" for each in rates)
        print(f"{f'{direction}, {part}':<14}{peer:>20,.0f}{cells}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jars", help="the folder of the broker's jars")
    parser.add_argument("--messages", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with Broker(options.jars) as broker:
        full = broker.topic(PARTITIONS)
        full.put(json.dumps(event(number)) for number in range(options.messages))
        print(f"{'messages/s':<14}" + "".join(f"{engine:>20}" for engine in ENGINES))
        for direction in "in", "out":
            compare(direction, full, options.messages, options.repeats)


if __name__ == "__main__":
    main()
