"""The optimisations, in the order in which they are tried."""

from collections.abc import Collection
from dataclasses import replace

from pointstamp import InputError
from pointstamp.river.optimiser.decision import Decision
from pointstamp.river.optimiser.fission import replicate
from pointstamp.river.optimiser.fusion import fuse
from pointstamp.river.optimiser.placement import place
from pointstamp.river.program import Arrangement, Program
from pointstamp.river.validation import validate

_PASSES = {"fusion": fuse, "fission": replicate, "placement": place}
OPTIMISATIONS = tuple(_PASSES)


def optimise(
    program: Program, enabled: Collection[str] = OPTIMISATIONS
) -> tuple[Program, list[Decision]]:
    """The program, arranged afresh, and what was applied and refused."""
    validate(program)
    program = replace(program, arrangement=Arrangement())
    decisions: list[Decision] = []
    for name, run_pass in _PASSES.items():
        if name in enabled:
            program, more = run_pass(program)
            decisions += more
    return program, decisions


def optimisations_named(text: str) -> tuple[str, ...]:
    """The value of the parameter ``optimise``.

    >>> optimisations_named("placement, fusion"), optimisations_named("none")
    (('fusion', 'placement'), ())
    """
    names = {name.strip() for name in text.split(",")}
    if names == {"all"}:
        return OPTIMISATIONS
    if names != {"none"} and not names.issubset(OPTIMISATIONS):
        raise InputError(
            f"parameter optimise: {text!r} is not all, none, or some of {','.join(OPTIMISATIONS)}"
        )
    return tuple(name for name in OPTIMISATIONS if name in names)
