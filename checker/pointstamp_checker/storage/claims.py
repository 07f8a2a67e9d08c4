"""A scenario's invariants as JSON. Their code stays where it is, and is found again by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp.dataflow.claims import Invariant, invariant_of
from pointstamp.dataflow.flow import blueprint_of
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.storage.references import load_stored_function, reference_to_function
from pointstamp_checker.storage.schedules import entry
from pointstamp_checker.userland.invariants import stages_of


def encode(scenario: Scenario) -> list[dict[str, Any]]:
    plan = scenario.flow.plan()
    return [
        {
            "name": each.name,
            "vertices": None if each.vertex is None else stages_of(each, plan),
            "function": reference_to_function(each.condition),
        }
        for each in scenario.invariants
    ]


def decode(
    stored: list[Any], flow: Dataflow, given: Sequence[Invariant], folders: Sequence[Path]
) -> list[Invariant]:
    """Those to judge besides the flow's own. One that is gone is an error, and not a pass."""
    invariants = list(given)
    known = {each.name for each in (*blueprint_of(flow).invariants, *given)}
    for each in stored:
        name, reference = entry(each, "name", str), entry(each, "function", str | None)
        if name in known:
            continue
        condition = reference and load_stored_function(reference, folders)
        if not condition:
            raise InputError(
                f"the invariant {name!r} cannot be found. Declare it with flow.invariant, or give "
                "it to replay() from Python"
            )
        vertices = entry(each, "vertices", list | None) or [None]
        invariants += [invariant_of(condition, vertex, name) for vertex in vertices]
    return invariants
