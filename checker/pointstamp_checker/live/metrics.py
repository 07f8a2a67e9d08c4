"""A sample as Prometheus metrics."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pointstamp.monitoring.monitor import Monitor
from pointstamp.monitoring.sample import Checkpoints, Sample, State, WaitKind
from pointstamp_spec.time import Time

Values = Mapping[tuple[object, ...], float]
"""By the values of their labels."""

Key = TypeVar("Key", bound=tuple[object, ...])


class JobCollector(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        sample = self._monitor.sample
        for part in (_job, _stages, _edges, _workers, _inputs_and_outputs, _event_time):
            yield from part(sample)
        if sample.checkpoints:
            yield from _checkpoints(sample.checkpoints)


def _job(sample: Sample) -> Iterator[Metric]:
    states: Values = {(state,): state == sample.state for state in get_args(State)}
    yield _metric("state", "1 for the state that the job is in.", states, "state")
    yield _metric("restarts_total", "Restarts from a checkpoint.", {(): sample.restarts})
    yield _metric("still_seconds", "Time since the job last moved.", {(): sample.still_seconds})
    waits: Values = {
        (kind,): max((wait.seconds for wait in sample.waits if wait.kind == kind), default=0)
        for kind in get_args(WaitKind)
    }
    yield _metric("wait_seconds", "The longest present wait of each kind.", waits, "kind")


def _stages(sample: Sample) -> Iterator[Metric]:
    stages = {(n, w.worker): stage for w in sample.workers for n, stage in w.stages.items()}
    for name, field, text in [
        ("stage_received_records_total", "records_in", "Records that a stage has received."),
        ("stage_sent_records_total", "records_out", "Records that a stage has sent."),
        ("stage_busy_seconds_total", "busy_seconds", "Time spent in a stage's steps."),
        ("stage_pending_notifications", "notifications", "Times with a notification pending."),
        ("stage_held_capabilities", "capabilities", "Capabilities that a stage holds."),
    ]:
        yield _metric(name, text, _field(stages, field), "stage", "worker")
    epochs: Values = {(f.stage, f.port): _least_epoch(f.times) for f in sample.frontiers}
    text = "The least epoch that could still reach an input port."
    yield _metric("frontier_epoch", text, epochs, "stage", "port")


def _edges(sample: Sample) -> Iterator[Metric]:
    edges = {(name, w.worker): edge for w in sample.workers for name, edge in w.edges.items()}
    for name, field, text in [
        ("edge_received_records_total", "records", "Records received over an edge."),
        ("edge_queued_messages", "queued_messages", "Messages that wait at an edge's target."),
        ("edge_queued_records", "queued_records", "The records in those messages."),
        ("edge_queued_bytes", "queued_bytes", "The estimated size of those messages."),
    ]:
        yield _metric(name, text, _field(edges, field), "edge", "worker")


def _workers(sample: Sample) -> Iterator[Metric]:
    workers = {(worker.worker,): worker for worker in sample.workers}
    for name, field, text in [
        ("worker_congested", "is_congested", "1 while a worker is over its budget."),
        ("worker_silent_seconds", "silent_seconds", "How long it has failed to report."),
        ("worker_input_backlog_bytes", "input_backlog_bytes", "Input waiting to go to it."),
        ("worker_peer_backlog_bytes", "peer_backlog_bytes", "Waiting to go to other workers."),
        ("worker_output_backlog_bytes", "output_backlog_bytes", "Waiting to go to the outputs."),
    ]:
        yield _metric(name, text, _field(workers, field), "worker")
    steps: Values = {key: w.callback.seconds if w.callback else 0 for key, w in workers.items()}
    yield _metric("worker_callback_seconds", "The age of the running callback.", steps, "worker")


def _inputs_and_outputs(sample: Sample) -> Iterator[Metric]:
    inputs = {(name,): each for name, each in sample.inputs.items()}
    outputs = {(name,): each for name, each in sample.outputs.items()}
    for name, field, text in [
        ("input_epoch", "epoch", "The earliest epoch at which an input is open."),
        ("input_idle_seconds", "idle_seconds", "How long an open input has given nothing."),
    ]:
        yield _metric(name, text, _field(inputs, field), "input")
    for name, field, text in [
        ("output_epoch", "epoch", "The first epoch that is not complete at an output."),
        ("output_records_total", "records", "Records that have come out."),
    ]:
        yield _metric(name, text, _field(outputs, field), "output")


def _event_time(sample: Sample) -> Iterator[Metric]:
    inputs = {(name,): each for name, each in sample.event_time.items()}
    if inputs:
        moved = {key: each for key, each in inputs.items() if each.low_watermark is not None}
        text = "An input's low watermark. For dates, in seconds since 1970."
        yield _metric("input_low_watermark", text, _field(moved, "low_watermark"), "input")
        text = "Records that an input has set aside as late."
        yield _metric("input_late_records_total", text, _field(inputs, "late_records"), "input")


def _checkpoints(checkpoints: Checkpoints) -> Iterator[Metric]:
    yield _metric("checkpoints_total", "Checkpoints committed.", {(): checkpoints.committed})
    yield _metric("key_moves_total", "Moves of key ranges.", {(): checkpoints.moves})
    yield _metric("key_move_pause_seconds_total", "Their pauses.", {(): checkpoints.pause_seconds})
    if (pause := checkpoints.last_pause_seconds) is not None:
        yield _metric("last_key_move_pause_seconds", "The pause of the last move.", {(): pause})
    for name, field, text in [
        ("last_checkpoint_timestamp_seconds", "taken_at", "When the last one was taken."),
        ("last_checkpoint_size_bytes", "bytes", "The size of all the objects that it needs."),
        ("last_checkpoint_duration_seconds", "duration_seconds", "How long it took."),
    ]:
        if (value := getattr(checkpoints.last, field, None)) is not None:
            yield _metric(name, text, {(): value})


def _field(parts: Mapping[Key, object], field: str) -> Values:
    """An epoch of None follows every other."""
    values = {labels: getattr(part, field) for labels, part in parts.items()}
    return {labels: math.inf if value is None else value for labels, value in values.items()}


def _least_epoch(times: Iterable[Time]) -> float:
    return min((time.epoch for time in times), default=math.inf)


def _metric(name: str, text: str, values: Values, *labels: str) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"pointstamp_{name}", text, labels=labels)
    for label_values, value in values.items():
        # A name that came from a file's name may not be valid Unicode.
        texts = [str(each).encode(errors="backslashreplace").decode() for each in label_values]
        family.add_metric(texts, float(value))
    return family
