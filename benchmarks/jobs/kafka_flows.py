"""Our side of `kafka_loop`, with checkpoints. It prints the seconds that its messages took."""

import sys
import tempfile

from kafka_loop import event

import pointstamp as ps


def read(url: str, messages: int, workers: int, checkpoints: str) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(lambda record: record["page"]).count().output("out")
    inputs = {"in": f"{url}?bounded=true"}
    result = ps.run(flow, inputs, workers=workers, checkpoint_dir=checkpoints)
    assert result["out"] == {0: [("/docs/kafka", messages)]}
    return result.seconds


def write(url: str, messages: int, workers: int, checkpoints: str) -> float:
    flow = ps.Dataflow()
    flow.input("in").map(event).output("out")
    bindings = {"in": [list(range(messages))]}, {"out": url}
    return ps.run(flow, *bindings, workers=workers, checkpoint_dir=checkpoints).seconds


if __name__ == "__main__":
    direction, broker, topic, messages, workers = sys.argv[1:]
    job = {"in": read, "out": write}[direction]
    with tempfile.TemporaryDirectory() as folder:
        print(job(f"kafka://{broker}/{topic}", int(messages), int(workers), folder))
