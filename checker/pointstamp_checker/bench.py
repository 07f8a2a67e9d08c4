"""The bench, on which one scenario is run under one schedule after another."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from pointstamp_checker.choosers import Chooser, Fair
from pointstamp_checker.history import Event, Resumed, Sent, Step
from pointstamp_checker.monitors import termination
from pointstamp_checker.monitors.conformance import Conformance
from pointstamp_checker.monitors.determinism import Baseline, Determinism
from pointstamp_checker.monitors.event_time import monitors_of_event_time
from pointstamp_checker.monitors.monitor import BreachError, Monitor
from pointstamp_checker.monitors.users import monitors_of_user
from pointstamp_checker.moves import Move
from pointstamp_checker.mutants.mutant import StaleMutantError
from pointstamp_checker.options import judges_watermarks
from pointstamp_checker.rigging import protocol_monitors, system_for
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_checker.survivors import Survivors
from pointstamp_checker.systems.cluster import Cluster, SimulatedCluster
from pointstamp_checker.systems.system import System
from pointstamp_model import WITH_RECOVERY, CopyError, Model
from pointstamp_model.frozen import SetOrderError
from pointstamp_spec.program import Program
from pointstamp_spec.properties import CONFORMANCE, DETERMINISM, TERMINATION
from pointstamp_spec.rules import RULES

Result = TypeVar("Result")

LEAST_STEP_BOUND = 10_000
STEPS_PER_RECORD = 100
RECORDS_PER_STEP = 50


class OutOfTimeError(Exception):
    """The deadline passed in the middle of a run."""


@dataclass(frozen=True)
class Conditions:
    """What is the same for every run of a check."""

    properties: frozenset[str]
    make_cluster: Callable[[Program], Cluster] = SimulatedCluster
    max_steps: int | None = None
    crashes: int = 0
    """The most that a strategy may put in one run."""
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""


@dataclass
class Run:
    setting: Setting
    survivors: Survivors
    steps: list[Step] = field(default_factory=list)
    breach: BreachError | None = None
    reached: set[str] = field(default_factory=set)
    """The properties whose premise it reached."""
    situations: set[str] = field(default_factory=set)
    """Those of `sometimes` that it met in lock step with the model."""
    lasso: Schedule | None = None
    """If it went round a cycle, its first moves and one lap."""

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.setting, tuple(step.move for step in self.steps))


class Bench:
    def __init__(self, scenario: Scenario, conditions: Conditions) -> None:
        self.scenario = scenario
        self.conditions = conditions
        self.baseline: Baseline | None = None
        """The first run that ended well."""
        self.model_obstacle: str | None = None
        """Why the model cannot run this flow, once that has been found."""
        self.audited: set[str] = set()
        """The properties that an audit has judged, in runs of its own."""
        self.step_bound = conditions.max_steps or (
            LEAST_STEP_BOUND + STEPS_PER_RECORD * scenario.records * scenario.workers
        )
        self.models: dict[Setting, Model] = {}

    def model(self, setting: Setting) -> Model:
        if setting not in self.models:
            program = self.scenario.program(setting)
            rules = WITH_RECOVERY if setting.checkpoints else RULES
            alike = [m for m in self.models.values() if m.program.plan is program.plan]
            known = next((model for model in alike if model.rules is rules), None)
            self.models[setting] = known.with_scripts(program) if known else Model(program, rules)
            if alike:
                self.models[setting].share_callbacks(alike[0])
        return self.models[setting]

    @property
    def uses_model(self) -> bool:
        return CONFORMANCE.name in self.conditions.properties and not self.model_obstacle

    def monitors(
        self, program: Program, setting: Setting, determinism: Determinism
    ) -> list[Monitor]:
        """Those that judge the history alone."""
        ours = [*protocol_monitors(program, setting, self.model), determinism]
        chosen = [each for each in ours if each.judges.name in self.conditions.properties]
        # A drill's history has only its outputs.
        if judges_watermarks(self.conditions.properties) and not setting.drill:
            chosen += monitors_of_event_time(self.scenario)
        return chosen + monitors_of_user(self.scenario)

    def run(
        self, setting: Setting, choose: Chooser, lock_step: bool = True, cut: int | None = None
    ) -> Run:
        """Run to the end or the first breach; or give up, with no verdict, after `cut` steps."""
        program = self.scenario.program(setting)
        determinism = Determinism(self.scenario, self.baseline)
        monitors = self.monitors(program, setting, determinism)
        system, cluster = system_for(program, setting, self.conditions.make_cluster)
        run = Run(setting, Survivors())
        if cluster and lock_step and self.uses_model:
            monitors.append(Conformance(self.model(setting), cluster, run.situations))

        try:
            if self._drive(system, choose, monitors, run, cut):
                # Work that is stuck also looks lost, and being stuck is the better explanation.
                for monitor in sorted(monitors, key=lambda each: each.judges is not TERMINATION):
                    monitor.finish()
                self._compare_with_baseline(run, determinism)
        except BreachError as breach:
            run.breach = breach
        run.reached |= {monitor.judges.name for monitor in monitors if monitor.reached}
        return run

    def _drive(
        self, system: System, choose: Chooser, monitors: list[Monitor], run: Run, cut: int | None
    ) -> bool:
        """Returns whether the run came to its end."""
        self._judge(monitors, run, None, guarded(system.start))
        records = 0
        while enabled := guarded(system.enabled):
            if len(run.steps) == cut:
                return False
            self._check_bounds(run, records)
            move = choose(enabled)
            if move is None:
                choose = fair = Fair()
                move = fair(enabled)
            step = Step(move, [])
            run.steps.append(step)
            for event in guarded(system.take, move):
                step.events.append(event)
                records += len(event.records) if isinstance(event, Sent) else 0
            self._judge(monitors, run, move, step.events)
        return True

    def _judge(
        self, monitors: list[Monitor], run: Run, move: Move | None, events: list[Event]
    ) -> None:
        for event in events if run.setting.checkpoints else ():
            run.survivors.observe(event)
            if isinstance(event, Resumed):
                for monitor in monitors:
                    monitor.roll_back(run.survivors.events)
        for monitor in tuple(monitors):
            try:
                monitor.step(move, events)
            except CopyError as error:
                if not isinstance(error, SetOrderError):
                    self.model_obstacle = str(error)
                monitors.remove(monitor)

    def _check_bounds(self, run: Run, records: int) -> None:
        if len(run.steps) >= self.step_bound:
            raise termination.endless(run.steps, f"{self.step_bound:,} steps")
        if records > self.step_bound * RECORDS_PER_STEP:
            raise termination.endless(run.steps, f"sending {records:,} records")
        if time.monotonic() > self.conditions.deadline:
            raise OutOfTimeError

    def _compare_with_baseline(self, run: Run, determinism: Determinism) -> None:
        if self.baseline is None:
            self.baseline = Baseline(run.schedule, determinism.results, run.steps)
        elif determinism.results and run.schedule != self.baseline.schedule:
            run.reached.add(DETERMINISM.name)


def guarded(call: Callable[..., Result], *arguments: object) -> Result:
    """Call into the runtime. Whatever it raises is a finding, and not a fault of the checker."""
    try:
        return call(*arguments)
    except (BreachError, StaleMutantError):
        raise
    except Exception as error:
        raise termination.failed(error) from None
