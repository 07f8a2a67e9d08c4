"""Programs: a plan, a number of workers, and what each worker's inputs will be fed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pointstamp_spec.errors import FlowError
from pointstamp_spec.plan import Plan
from pointstamp_spec.vertex import Batch


class Feeding(NamedTuple):
    """One step of an input on one worker: send `batch` in the current epoch, then move on."""

    batch: Batch
    next_epoch: int | None
    """The input's epoch afterwards, which may be the same one. None closes the input."""


@dataclass(frozen=True)
class Program:
    plan: Plan
    workers: int
    scripts: Mapping[tuple[int, str], tuple[Feeding, ...]]
    """The feedings of each worker and input binding, in order."""


def deal(
    plan: Plan,
    workers: int,
    inputs: Mapping[str, Sequence[Sequence[Any]]],
    batch_size: int | None = None,
) -> Program:
    """The program that deals each epoch's records to the workers in turn, then closes.

    A worker's share of an epoch is one batch, unless `batch_size` cuts it. Of an ordered input,
    the first worker gets all.
    """
    for name in inputs.keys() - plan.inputs.keys():
        raise FlowError(f"the flow has no input {name!r}; it has: {', '.join(plan.inputs)}")
    scripts = {}
    for name, stage in plan.inputs.items():
        takers = 1 if stage.ordered else workers
        for worker in range(workers):
            epochs = inputs.get(name, ())
            shares = [list(each[worker::takers]) if worker < takers else [] for each in epochs]
            scripts[worker, name] = _script(shares or [[]], batch_size)
    return Program(plan, workers, scripts)


def _script(epochs: list[list[Any]], batch_size: int | None) -> tuple[Feeding, ...]:
    script = []
    for epoch, records in enumerate(epochs):
        size = batch_size or len(records) or 1
        *early, last = [records[i : i + size] for i in range(0, len(records), size)] or [[]]
        script += [Feeding(batch, epoch) for batch in early]
        script.append(Feeding(last, epoch + 1 if epoch + 1 < len(epochs) else None))
    return tuple(script)
