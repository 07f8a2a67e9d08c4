"""Faults in the delivery of records."""

from typing import Any

from pointstamp.worker.effects import Data
from pointstamp_checker.mutants.mutant import Fault, mutant

CORE = "pointstamp.worker.core:WorkerCore"


@mutant(CORE, "deliver")
def drop_last_record(original: Fault, core: Any, envelope: Any) -> None:
    """A batch of several records from another worker loses its last."""
    if isinstance(envelope, Data) and len(envelope.batch) > 1:
        envelope = envelope._replace(batch=envelope.batch[:-1])
    original(core, envelope)


@mutant(CORE, "deliver")
def deliver_twice(original: Fault, core: Any, envelope: Any) -> None:
    """A message from another worker is queued twice if others are waiting."""
    if isinstance(envelope, Data) and core.messages.size:
        original(core, envelope)
    original(core, envelope)


@mutant("pointstamp.worker.core", "isolated")
def share_records(original: Fault, records: Any) -> Any:
    """Two branches on one worker get the same record objects, and see each other's changes."""
    return list(records)


@mutant("pointstamp.dataflow.pacts:Exchange", "route")
def route_by_sender(original: Fault, pact: Any, batch: Any, sender: int, workers: int) -> Any:
    """Each worker hashes keys in its own way, so equal keys do not meet."""
    routes = original(pact, batch, sender, workers)
    return [((receiver + sender) % workers, part) for receiver, part in routes]


@mutant("pointstamp.operators.combiners:Combiner", "on_notify")
def combiner_keeps_rest(original: Fault, combiner: Any, time: Any) -> None:
    """A combiner never sends what it has held back."""
