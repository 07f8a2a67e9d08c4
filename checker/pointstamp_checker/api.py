"""Checking a flow from Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp.loading import load_flow
from pointstamp.runtime.cluster import check_worker_count
from pointstamp_checker.alone.checking import check_alone
from pointstamp_checker.campaign import run_campaign
from pointstamp_checker.diagnosis import watchdog
from pointstamp_checker.options import (
    DEFAULT_FOLDER,
    DEFAULT_MEMORY,
    KNOWN_PROPERTIES,
    STRATEGY_NAMES,
    Options,
    selection,
)
from pointstamp_checker.report import Report
from pointstamp_checker.scenario import Scenario, users_scenario
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage.references import find_reference, stop_if_sought
from pointstamp_checker.tally import PROPERTY_NAMES
from pointstamp_checker.userland.invariants import Invariants, invariants_of


def check(
    flow: Dataflow | str,
    workers: int = 2,
    crashes: int = 0,
    seed: int | None = None,
    *,
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
    expected: Mapping[str, Any] | None = None,
    invariants: Invariants = (),
    schedules: int | None = None,
    seconds: float | None = None,
    strategy: str | Iterable[str] | None = None,
    properties: str | Iterable[str] | None = None,
    params: Mapping[str, Any] | None = None,
    processes: bool = False,
    mutant: str | None = None,
    max_steps: int | None = None,
    folder: str | os.PathLike[str] = DEFAULT_FOLDER,
    goals: str | Iterable[str] = (),
    in_flight: int = 1,
    reduction: bool = True,
    cores: int | None = None,
    memory: int = DEFAULT_MEMORY,
    callback_seconds: float | None = None,
    rules: str | os.PathLike[str] | None = None,
    keep_duplicates: str | Iterable[str] = (),
) -> Report:
    """Run a flow under many schedules, in the runtime and the model, and judge every run.

    A seed and a number of schedules fix the report. With neither `schedules` nor `seconds`, the
    check takes 200 schedules, or as many as fit in 25 seconds.

    :param flow: a `Dataflow`, or a reference to one as on the command line.
    :param crashes: the most in one run. With any, runs also take checkpoints, on a simulated disk.
    :param inputs: the epochs of any input, in place of its sample.
    :param expected: the records of any output by epoch, like ``{"least": {0: [4], 1: [8]}}``.
        With ``{None: [4, 8]}``, they may be in any epochs.
    :param invariants: besides the flow's own, functions of the outputs so far, or pairs of a vertex
        and a function of it. See `Dataflow.invariant`.
    :param strategy: any of ``random``, ``hypothesis``, ``z3`` and ``exhaustive``. The default
        is all.
    :param properties: the properties to judge. The default is all.
    :param params: the arguments of a referenced flow's ``build``.
    :param processes: whether real worker processes take the steps.
    :param mutant: a fault to plant in the runtime while the check runs.
    :param max_steps: after how many steps a run counts as endless.
    :param folder: where the schedule of a violation is saved.
    :param goals: situations to find a schedule for, or ``all``.
    :param in_flight: an exhaustive search's bound on announcements in one channel, or 0 for none.
    :param reduction: whether an exhaustive search leaves out equivalent interleavings.
    :param cores: how many processes share an exhaustive search. The default is one for each core.
    :param memory: after how many megabytes an exhaustive search stops.
    :param callback_seconds: after how long a callback counts as stuck. The default is 5.
    :param rules: a file of changed rules, under which the model then runs alone.
    :param keep_duplicates: inputs whose delivery is at least once. Their epochs are fed twice.
    """
    options = Options(
        properties=properties_named(properties),
        strategies=selection("strategy", strategy, STRATEGY_NAMES),
        crashes=crashes,
        seed=seed,
        schedules=schedules,
        seconds=seconds,
        max_steps=max_steps,
        processes=processes,
        mutant=mutant,
        folder=Path(folder),
        goals=goals_named(goals),
        in_flight=in_flight,
        reduction=reduction,
        cores=cores,
        memory=memory,
    )
    scenario = scenario_of(flow, workers, params, inputs, expected, invariants)
    repeated = [keep_duplicates] if isinstance(keep_duplicates, str) else keep_duplicates
    scenario = scenario.keeping_duplicates(repeated)
    with watchdog(callback_seconds):
        if rules is not None:
            return check_alone([scenario], options, Path(rules))
        return run_campaign([scenario], options)


def properties_named(given: str | Iterable[str] | None) -> frozenset[str]:
    """A flow's invariants are judged in any case, so naming only them leaves out all the rest."""
    return selection("property", given or PROPERTY_NAMES, KNOWN_PROPERTIES)


def goals_named(given: str | Iterable[str]) -> frozenset[str]:
    names = selection("goal", given, [*SITUATIONS, "all"]) if given else frozenset()
    return frozenset(SITUATIONS) if "all" in names else names


def scenario_of(
    flow: Dataflow | str,
    workers: int,
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
    expected: Mapping[str, Any] | None = None,
    invariants: Invariants = (),
) -> Scenario:
    check_worker_count(workers)
    reference: str | None
    if isinstance(flow, str):
        reference, flow = flow, load_flow(flow, params)
    elif not isinstance(flow, Dataflow):
        raise InputError(f"a flow must be a Dataflow or a reference to one, not {flow!r}")
    elif params:
        raise InputError("params are for a flow given by reference; this one is already built")
    else:
        reference = find_reference(flow)
        stop_if_sought(flow, reference)
    given = invariants_of(invariants)
    return users_scenario(flow, workers, reference, params or {}, inputs, expected, given)
