"""Named faults of the runtime, which show that the checker can fail."""

from contextlib import AbstractContextManager, nullcontext

from pointstamp import InputError
from pointstamp_checker.mutants import (
    accumulation,
    delivery,
    event_time,
    flow_control,
    progress,
    recovery,
    resuming,
    streams,
)
from pointstamp_checker.mutants.mutant import Mutant

_MODULES = progress, accumulation, delivery, flow_control, recovery, resuming, streams, event_time

MUTANTS = {
    found.name: found
    for module in _MODULES
    for found in vars(module).values()
    if isinstance(found, Mutant)
}


def planted(name: str | None) -> AbstractContextManager[None]:
    """While this is entered, the runtime in this process has the fault, if one is named."""
    if name is None:
        return nullcontext()
    if name not in MUTANTS:
        raise InputError(f"there is no mutant {name!r}; there are: {', '.join(MUTANTS)}")
    return MUTANTS[name].planted()
