"""A sample as plain text."""

from collections.abc import Iterator

from pointstamp.monitoring.sample import Checkpoints, Sample
from pointstamp.monitoring.wording import describe_callback, describe_frontier, duration


def describe_sample(flow: str, sample: Sample) -> str:
    sections = {
        "Waiting": [line for w in sample.waits for line in (w.text, *_indented(w.stack))],
        "Stages": [
            f"{name!r}: {stage.records_in:,} in ({stage.rate_in:,.0f}/s), "
            f"{stage.records_out:,} out ({stage.rate_out:,.0f}/s), "
            f"{stage.notifications:,} notifications pending"
            for name, stage in sample.stages.items()
        ],
        "Event time": [f"{name!r}: {each}" for name, each in sample.event_time.items()],
        "Queues": list(_queues(sample)),
        "Frontiers": list(map(describe_frontier, sample.frontiers)),
        "Workers": [
            f"{worker.worker}: "
            + (f"in {describe_callback(worker.callback)}" if worker.callback else "between steps")
            + ", over its budget" * worker.is_congested
            for worker in sample.workers
        ],
        "Checkpoints": list(_checkpoints(sample.checkpoints)) if sample.checkpoints else [],
    }
    state = f"{sample.state}, after {duration(sample.seconds)}; restarts: {sample.restarts}"
    lines = [f"{flow}: {state}"]
    for title, section in sections.items():
        if section:
            lines += ["", title, *_indented(section)]
    return "\n".join(lines) + "\n"


def _queues(sample: Sample) -> Iterator[str]:
    for name, edge in sample.edges.items():
        if edge.queued_messages:
            yield f"{name!r}: {edge.queued_records:,} records in {edge.queued_messages:,} messages"
    for worker in sample.workers:
        backlogs = {
            "input for": worker.input_backlog_bytes,
            "messages to other workers from": worker.peer_backlog_bytes,
            "output from": worker.output_backlog_bytes,
        }
        for what, size in backlogs.items():
            if size:
                yield f"{what} worker {worker.worker}: {size:,} bytes"


def _checkpoints(checkpoints: Checkpoints) -> Iterator[str]:
    yield f"{checkpoints.committed:,} committed"
    if last := checkpoints.last:
        yield f"the last is {duration(last.age_seconds)} old, and has {last.bytes or 0:,} bytes"
    if (pause := checkpoints.last_pause_seconds) is not None:
        yield f"moves of key ranges: {checkpoints.moves:,}; the last paused {1000 * pause:,.0f} ms"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
