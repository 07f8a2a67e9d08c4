"""Deals an input with event time to the workers. Its marks and records are in separate batches."""

from collections.abc import Sequence

from pointstamp_spec.program import Feeding
from pointstamp_spec.vertex import Batch


def share_of(
    epochs: Sequence[Sequence[Batch]], worker: int, workers: int, batch_size: int | None
) -> tuple[Feeding, ...]:
    """One worker's feedings, when each epoch's items are dealt in turn."""
    script: list[Feeding] = []
    for epoch, batches in enumerate(epochs):
        pieces: list[Batch] = []
        dealt = 0
        for batch in batches:
            share = batch[(worker - dealt) % workers :: workers]
            size = batch_size or len(share) or 1
            pieces += [share[start : start + size] for start in range(0, len(share), size)]
            dealt += len(batch)
        *early, last = pieces or [[]]
        script += [Feeding(piece, epoch) for piece in early]
        script.append(Feeding(last, epoch + 1 if epoch + 1 < len(epochs) else None))
    return tuple(script)
