"""What a check does for a River program, besides all that it does for any flow."""

from dataclasses import replace
from typing import NamedTuple

from pointstamp.river.lowering import RiverFlow
from pointstamp.river.program import Arrangement, Program
from pointstamp_checker.bench import Bench
from pointstamp_checker.options import is_chosen
from pointstamp_checker.river.annotations import false_annotation
from pointstamp_checker.river.calculus import departure
from pointstamp_checker.river.equivalence import change_by_optimiser
from pointstamp_checker.river.recording import Recording, record
from pointstamp_model import CopyError
from pointstamp_spec.properties import BROOKLET_RUN, OF_RIVER, Property

_RUNS = 6
_RUNS_IF_BRIEF = 1


class Finding(NamedTuple):
    broken: Property
    text: str


def audit_program(bench: Bench, is_brief: bool) -> Finding | None:
    """The schedules are always the same, so a replay finds what the check found."""
    flow = bench.scenario.flow
    chosen = [each for each in OF_RIVER if is_chosen(each, bench.conditions.properties)]
    if not isinstance(flow, RiverFlow) or not chosen or bench.baseline is None:
        return None
    program, runs = flow.program, _RUNS_IF_BRIEF if is_brief else _RUNS
    plain = _runs_of(_with(program, Arrangement()), bench, runs)
    # A plain run that fails is for the other properties to explain.
    plain = [run for run in plain if not run.failure]
    if not any(run.firings for run in plain) and (program.operators or not plain):
        return None
    for judged in chosen:
        judge = _judge_firings if judged is BROOKLET_RUN else _judge_optimisation
        try:
            fault = judge(program, bench, plain, runs)
        except CopyError as error:
            bench.model_obstacle = str(error)
            continue
        if fault:
            return Finding(judged, fault)
        bench.audited.add(judged.name)
    return None


def _judge_firings(program: Program, bench: Bench, plain: list[Recording], runs: int) -> str | None:
    # Copies take one queue's items in several places at once, which no rule of the calculus does.
    whole = Arrangement(fused=program.arrangement.fused, placed=program.arrangement.placed)
    arranged = [] if whole == Arrangement() else _runs_of(_with(program, whole), bench, runs)
    sound = (run for run in [*plain, *arranged] if not run.failure)
    faults = (departure(program, run, bench.scenario.inputs) for run in sound)
    return next(filter(None, faults), None)


def _judge_optimisation(
    program: Program, bench: Bench, plain: list[Recording], runs: int
) -> str | None:
    if fault := false_annotation(program, bench, runs):
        return fault
    if program.arrangement == Arrangement():
        return None
    return change_by_optimiser(program, plain, _runs_of(program, bench, runs))


def _with(program: Program, arrangement: Arrangement) -> Program:
    return replace(program, arrangement=arrangement)


def _runs_of(program: Program, bench: Bench, runs: int) -> list[Recording]:
    return [record(program, bench, seed) for seed in range(runs)]
