"""From a flow or a schedule file to an engine, and the moves that it is to take first."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pointstamp import Dataflow, InputError
from pointstamp.examples import EXAMPLES
from pointstamp_checker.alone import files
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.flows import FlowSubject, Latitude
from pointstamp_checker.alone.judging import judged, judged_outputs
from pointstamp_checker.api import scenario_of
from pointstamp_checker.explorer.contrast import Stop, first_difference
from pointstamp_checker.explorer.frames import Engine, Move
from pointstamp_checker.explorer.lock_step import LockStep
from pointstamp_checker.explorer.model_alone import NO_MUTANTS, engine_for
from pointstamp_checker.mutants import MUTANTS
from pointstamp_checker.options import Options, selection
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_checker.storage import schedule_file

Source = Dataflow | str | os.PathLike[str]

_DEFAULT_WORKERS = 2
_MARK_OF_A_REPLAY = re.compile(
    rb"<!doctype html>.*require-trusted-types-for.*<title>pointstamp</title>", re.DOTALL
)
_LONGEST_HEAD = 2_000
_PROGRAMS = (".py", ".brooklet", ".cql", ".str", ".szl", ".wfl")


class Request(NamedTuple):
    """The arguments of an `Explorer`."""

    source: Source
    params: Mapping[str, Any] | None
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None
    workers: int | None
    crashes: int
    mutant: str | None
    rules: Path | None
    flow: Dataflow | str | None


class Opened(NamedTuple):
    engine: Engine
    moves: Sequence[Move] = ()
    violated: str | None = None
    """The property that the file says is violated."""
    goal: str | None = None
    stop: Stop | None = None
    """Where it opens, if not at the violation."""
    other: "Opened | None" = None
    """The run that gave another output. With the same setting, it has the same engine."""


def with_other_run(
    opened: Opened, scenario: Scenario, options: Options, other: Schedule | None
) -> Opened:
    if other is None:
        return opened
    engine, ours = opened.engine, Schedule(opened.engine.setting, tuple(opened.moves))
    here, there = first_difference(scenario, options, ours, other) or (None, None)
    if other.setting != engine.setting:
        engine = LockStep(scenario, other.setting, options, other)
    return opened._replace(stop=here, other=Opened(engine, other.moves, stop=there))


def open_source(request: Request) -> Opened:
    options = Options(mutant=request.mutant, crashes=request.crashes)
    if request.mutant is not None:
        selection("mutant", request.mutant, MUTANTS)
        if request.rules is not None:
            raise InputError(f"--mutant cannot go with --rules: {NO_MUTANTS}")
    source = request.source
    if isinstance(source, os.PathLike):
        source = os.fspath(source)
    if isinstance(source, str) and _is_schedule(source):
        return _open_file(Path(source), request)
    if request.flow is not None:
        raise InputError("--flow takes the place of a schedule file's flow, and this is no file")
    return Opened(_engine_of_flow(source, request, options))


def is_replay(path: Path) -> bool:
    """Whether the file is a page that an export or a failed check wrote."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return _MARK_OF_A_REPLAY.match(file.read(_LONGEST_HEAD)) is not None
    return False


def _is_schedule(source: str) -> bool:
    if source in EXAMPLES or source.endswith(_PROGRAMS):
        return False
    return source.lower().endswith(".json") or os.path.lexists(source)


def _engine_of_flow(flow: Dataflow | str, request: Request, options: Options) -> Engine:
    workers = _DEFAULT_WORKERS if request.workers is None else request.workers
    scenario = scenario_of(flow, workers, request.params, request.inputs)
    for name in sorted(scenario.plan().inputs.keys() - scenario.inputs.keys()):
        raise InputError(
            f"input {name!r} has no sample, so there is nothing to explore; give it one, "
            f"as in flow.input({name!r}, sample=[[1, 2], [3]])"
        )
    if request.rules is None:
        setting = Setting(checkpoints="snapshot" if options.crashes else None)
        return LockStep(scenario, setting, options, None)
    change = Change.from_file(request.rules)
    outputs, _ = judged_outputs(scenario, change.rulebook, None, judged(options.properties))
    latitude = Latitude(crashes=options.crashes)
    return engine_for(FlowSubject(scenario, change.rulebook, latitude, outputs=outputs), change)


def _open_file(path: Path, request: Request) -> Opened:
    if is_replay(path):
        beside = path.with_suffix(".json")
        advice = f", or explore its schedule, {beside}" if beside.is_file() else ""
        raise InputError(f"{path} is a replay: open it in a browser{advice}")
    stored = schedule_file.read(path)
    if request.params or request.inputs or request.workers not in (None, stored.get("workers")):
        raise InputError(f"{path} has its own parameters, inputs and workers")
    if stored.get("rules") is not None:
        if request.mutant is not None:
            raise InputError(f"{path} cannot take --mutant: {NO_MUTANTS}")
        with schedule_file.blaming(path):
            alone = files.decode(stored, path, request.rules, request.flow, ())
        return Opened(engine_for(alone.subject, alone.change), alone.moves, stored.get("property"))
    if request.rules is not None:
        raise InputError(f"{path} is a run of the runtime, which cannot take other rules")
    saved = schedule_file.load(path, request.flow)
    options = replace(saved.options, mutant=request.mutant or saved.options.mutant)
    if options.mutant is not None:
        with schedule_file.blaming(path):
            selection("mutant", options.mutant, MUTANTS)
    engine = LockStep(saved.scenario, saved.schedule.setting, options, saved.baseline)
    opened = Opened(engine, saved.schedule.moves, saved.property, saved.goal)
    return with_other_run(opened, saved.scenario, options, saved.baseline)
