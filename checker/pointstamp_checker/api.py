"""Checking a flow from Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp.loading import load_flow
from pointstamp.runtime.cluster import check_worker_count
from pointstamp_checker.campaign import run_campaign
from pointstamp_checker.options import DEFAULT_FOLDER, STRATEGY_NAMES, Options, selection
from pointstamp_checker.report import Report
from pointstamp_checker.scenario import Scenario, inputs_for, outputs_for
from pointstamp_checker.storage.references import find_reference, stop_if_sought
from pointstamp_checker.tally import PROPERTY_NAMES


def check(
    flow: Dataflow | str,
    workers: int = 2,
    crashes: int = 0,
    seed: int | None = None,
    *,
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
    expected: Mapping[str, Any] | None = None,
    schedules: int | None = None,
    seconds: float | None = None,
    strategy: str | Iterable[str] | None = None,
    properties: str | Iterable[str] | None = None,
    params: Mapping[str, Any] | None = None,
    processes: bool = False,
    mutant: str | None = None,
    max_steps: int | None = None,
    folder: str | os.PathLike[str] = DEFAULT_FOLDER,
) -> Report:
    """Run a flow under many schedules, in the runtime and the model, and judge every run.

    A seed and a number of schedules fix the report. With neither `schedules` nor `seconds`, the
    check takes 200 schedules, or as many as fit in 25 seconds.

    :param flow: a `Dataflow`, or a reference to one as on the command line.
    :param crashes: the most in one run. With any, runs also take checkpoints, on a simulated disk.
    :param inputs: the epochs of any input, in place of its sample.
    :param expected: the records of any output by epoch, like ``{"least": {0: [4], 1: [8]}}``.
    :param strategy: any of ``random``, ``hypothesis`` and ``z3``. The default is all.
    :param properties: the properties to judge. The default is all.
    :param params: the arguments of a referenced flow's ``build``.
    :param processes: whether real worker processes take the steps.
    :param mutant: a fault to plant in the runtime while the check runs.
    :param max_steps: after how many steps a run counts as endless.
    :param folder: where the schedule of a violation is saved.
    """
    options = Options(
        properties=selection("property", properties, PROPERTY_NAMES),
        strategies=selection("strategy", strategy, STRATEGY_NAMES),
        crashes=crashes,
        seed=seed,
        schedules=schedules,
        seconds=seconds,
        max_steps=max_steps,
        processes=processes,
        mutant=mutant,
        folder=Path(folder),
    )
    return run_campaign([scenario_of(flow, workers, params, inputs, expected)], options)


def scenario_of(
    flow: Dataflow | str,
    workers: int,
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
    expected: Mapping[str, Any] | None = None,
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
    outputs = None if expected is None else outputs_for(flow, expected)
    name = reference or "the flow"
    return Scenario(name, flow, inputs_for(flow, inputs), workers, reference, params or {}, outputs)
