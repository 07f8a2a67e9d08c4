"""What a check does for a River program, besides all that it does for any flow."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pointstamp.river.lowering import RiverFlow
from pointstamp.river.program import Arrangement, Program
from pointstamp_checker.bench import Bench
from pointstamp_checker.options import is_chosen
from pointstamp_checker.river.annotations import false_annotation
from pointstamp_checker.river.calculus import departure, followable
from pointstamp_checker.river.equivalence import change_by_optimiser
from pointstamp_checker.river.recording import Recording, record
from pointstamp_model import CopyError
from pointstamp_spec.properties import BROOKLET_RUN, OPTIMISATION, Property

_RUNS = 6
_PLAIN = Arrangement()


class Finding(NamedTuple):
    broken: Property
    text: str


def audit_program(bench: Bench, is_brief: bool) -> Finding | None:
    """The schedules are always the same, so a replay finds what the check found.

    If it `is_brief`, it takes only the first of each kind. It stops at the bench's deadline.
    """
    flow = bench.scenario.flow
    if not isinstance(flow, RiverFlow) or bench.baseline is None:
        return None
    audit = _Audit(flow.program, bench, 1 if is_brief else _RUNS)
    # A false annotation can also spoil a run, and is then the better explanation.
    judges = {OPTIMISATION: audit.fault_of_optimisation, BROOKLET_RUN: audit.fault_of_firings}
    for judged, judge in judges.items():
        if not is_chosen(judged, bench.conditions.properties) or not audit.reaches_premise():
            continue
        try:
            fault = judge()
        except CopyError as error:
            bench.model_obstacle = str(error)
            continue
        if fault:
            return Finding(judged, fault)
        bench.audited.add(judged.name)
    return None


class _Audit:
    def __init__(self, program: Program, bench: Bench, runs: int) -> None:
        self._program = program
        self._bench = bench
        self._seeds = range(runs)
        self._recordings: dict[tuple[Arrangement, int, bool], Recording] = {}

    def reaches_premise(self) -> bool:
        plain = self._plain_runs(self._seeds)
        return any(run.firings or not self._program.operators for run in plain)

    def fault_of_optimisation(self) -> str | None:
        program = self._program
        if fault := false_annotation(program, self._bench, len(self._seeds)):
            return fault
        if program.arrangement == _PLAIN:
            return None
        optimised = [self._run(program.arrangement, seed) for seed in self._seeds]
        if not change_by_optimiser(program, self._plain_runs(self._seeds), optimised):
            return None
        # One plain run cannot show that the plain ones differ among themselves too.
        return change_by_optimiser(program, self._plain_runs(range(_RUNS)), optimised)

    def fault_of_firings(self) -> str | None:
        forms = {followable(self._program): "optimised", _PLAIN: "plain"}
        crashings = (False, True) if self._bench.conditions.crashes else (False,)
        for seed, crashes, arrangement in product(self._seeds, crashings, forms):
            run = self._run(arrangement, seed, crashes)
            # A run that fails is for the other properties to explain.
            if not run.failure and (fault := departure(run, self._bench)):
                return (
                    f"{fault}\nThat run was of the {forms[arrangement]} program"
                    f"{', and had a crash' * crashes}."
                )
        return None

    def _plain_runs(self, seeds: range) -> list[Recording]:
        runs = (self._run(_PLAIN, seed) for seed in seeds)
        return [run for run in runs if not run.failure]

    def _run(self, arrangement: Arrangement, seed: int, crashes: bool = False) -> Recording:
        key = arrangement, seed, crashes
        if key not in self._recordings:
            arranged = replace(self._program, arrangement=arrangement)
            self._recordings[key] = record(arranged, self._bench, seed, crashes)
        return self._recordings[key]
