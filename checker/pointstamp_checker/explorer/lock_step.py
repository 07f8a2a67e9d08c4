"""The engine that takes each step in the runtime and the model together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pointstamp import InputError
from pointstamp_checker.bench import Bench, Conditions, guarded
from pointstamp_checker.choosers import Following
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.exhaustive.copies import fork
from pointstamp_checker.explorer.following import Follower
from pointstamp_checker.explorer.frames import Frame, Move
from pointstamp_checker.history import Event, Resumed, Step
from pointstamp_checker.monitors.determinism import Baseline, Determinism
from pointstamp_checker.monitors.monitor import BreachError, Monitor
from pointstamp_checker.moves import Ask, Disturbance
from pointstamp_checker.options import Options
from pointstamp_checker.rigging import system_for
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.storage.schedule_file import Saved
from pointstamp_checker.survivors import Survivors
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_checker.systems.system import System
from pointstamp_model import CopyError, Model
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import SUPERVISOR, Crash, Pause
from pointstamp_spec.properties import CONFORMANCE, DETERMINISM, TERMINATION
from pointstamp_spec.rulebook import RULEBOOK, Rulebook

_STEPS_BETWEEN_COPIES = 40
_GROWTH_COPIED_PER_STEP = 20
_OUTPUTS_ONLY = frozenset([DETERMINISM.name])


@dataclass
class _Live:
    """The runtime and its monitors. Unlike the model, they are at one moment only."""

    system: System
    cluster: Cluster | None
    monitors: list[Monitor]
    determinism: Determinism
    survivors: Survivors
    next_copy: int = 0
    """The step after which it is copied again."""


class LockStep:
    """To go on from an earlier frame, it replays the runtime from the nearest copy."""

    rulebook: Rulebook = RULEBOOK
    changed_rules: str | None = None

    def __init__(
        self,
        scenario: Scenario,
        setting: Setting,
        options: Options,
        baseline: Schedule | None,
        models: dict[Setting, Model] | None = None,
    ) -> None:
        """A run's output is compared with that of the `baseline`, or else of a fair run."""
        self.name = scenario.name
        self.scenario: Scenario | None = scenario
        self.setting = setting
        self.mutant = options.mutant
        self._options = replace(options, properties=Options().properties, processes=False)
        self._other = baseline
        self._bench = Bench(scenario, Conditions(self._options.properties))
        if models is not None:
            self._bench.models = models
        is_followed = setting.budget is None and not setting.drill
        self._follower = Follower(self._bench.model(setting)) if is_followed else None
        self._live: tuple[Frame, _Live] | None = None
        self._copies: dict[Frame, _Live] = {}
        self._can_copy = is_followed
        self._first_size = 0

    @property
    def model(self) -> Model | None:
        return self._follower.model if self._follower else None

    def variant(self, mutant: str | None, with_checkpoints: bool) -> "LockStep":
        checkpoints = self.setting.checkpoints or ("snapshot" if with_checkpoints else None)
        setting = self.setting._replace(checkpoints=checkpoints)
        options = replace(self._options, mutant=mutant)
        # Models remember what callbacks did, and a mutant may change a built-in vertex.
        models = self._bench.models if mutant == self.mutant else None
        return LockStep(self._bench.scenario, setting, options, self._other, models)

    def allows(self, frame: Frame, move: Move) -> bool:
        return move in frame.enabled or (bool(frame.enabled) and isinstance(move, Disturbance))

    def begin(self) -> Frame:
        frame = Frame()
        if self._follower is None:
            driver = "A drill" if self.setting.drill else "The production scheduler"
            frame.without_model = f"{driver} drives this run, so the model does not follow it."
        return self._fill(frame, self._fresh())

    def advance(self, frame: Frame, move: Move) -> Frame:
        return self._fill(frame.after(move), self._live_at(frame))

    def encode(self, frame: Frame) -> dict[str, Any]:
        moves = tuple(each.move for each in frame.run()[1:])
        names = [each["property"] for each in frame.violations]
        # A replay of conformance stops at the first disagreement, before any harm that it does.
        violated = min(names, key=lambda name: name == CONFORMANCE.name, default=None)
        saved = Saved(
            self._bench.scenario, self._options, violated, Schedule(self.setting, moves), None
        )
        if violated == DETERMINISM.name and self._baseline is not None:
            options = replace(self._options, properties=_OUTPUTS_ONLY)
            saved = saved._replace(options=options, baseline=self._baseline.schedule)
        return schedule_file.encode(saved)

    # One step

    def _fill(self, frame: Frame, live: _Live) -> Frame:
        self._live = None  # An interruption leaves it between two moments.
        try:
            with frame.listening():
                frame.events = _take(live, frame.move)
            frame.enabled = tuple(guarded(live.system.enabled))
        except BreachError as breach:
            frame.violate(breach.property, breach.explanation)
            frame.has_failed = True
            if frame.parent and not frame.without_model:
                frame.state = frame.parent.state
            return frame
        if frame.move is not None:
            with telling_time(self._bench.scenario.timeline):
                frame.text = " ".join(_told(Step(frame.move, list(frame.events))))
        if self._follower and live.cluster and not frame.without_model:
            self._follower.follow(frame, live.cluster)
        for found in self._judge(live, frame):
            frame.violate(found.property, found.explanation)
        if not frame.enabled:
            self._finish(live, frame)
            return frame
        frame.disturbances = self._disturbances(frame)
        if frame.number >= live.next_copy and (copy := self._copy(live, frame)):
            self._copies[frame] = copy
        self._live = frame, live
        return frame

    def _judge(self, live: _Live, frame: Frame) -> list[BreachError]:
        """A monitor that has found a breach has no more to say."""
        events, breaches = list(frame.events), []
        surviving = None
        for event in events if self.setting.checkpoints else ():
            live.survivors.observe(event)
            if isinstance(event, Resumed):
                surviving = list(live.survivors.events)
        for monitor in tuple(live.monitors):
            try:
                if surviving is not None:
                    monitor.roll_back(surviving)
                monitor.step(frame.move, events)
            except (BreachError, CopyError) as error:
                live.monitors.remove(monitor)
                breaches += [error] if isinstance(error, BreachError) else []
        return breaches

    def _finish(self, live: _Live, frame: Frame) -> None:
        determinism = Determinism(self._bench.scenario, self._baseline)
        determinism.results = live.determinism.results
        monitors = [determinism if each is live.determinism else each for each in live.monitors]
        for monitor in sorted(monitors, key=lambda each: each.judges is not TERMINATION):
            try:
                monitor.finish()
            except BreachError as breach:
                frame.violate(breach.property, breach.explanation)

    @cached_property
    def _baseline(self) -> Baseline | None:
        if self.setting.drill:
            return None
        other = self._other or Schedule(Setting(), ())
        bench = Bench(self._bench.scenario, Conditions(_OUTPUTS_ONLY))
        bench.scenario.shared.restore()
        bench.run(other.setting, Following(other.moves), lock_step=False)
        return bench.baseline

    def _disturbances(self, frame: Frame) -> list[Move]:
        if self.setting.drill:
            return []
        is_under_way = any(isinstance(move, Pause) for move in frame.enabled)
        if frame.state is not None:
            is_under_way |= bool(frame.state.read(recovery.marked) or frame.state.read(rules.down))
        crashes = map(Crash, [*range(self._bench.scenario.workers), SUPERVISOR])
        return [*([] if is_under_way else [Ask()]), *crashes]

    # Bringing the runtime to a frame

    def _fresh(self) -> _Live:
        scenario = self._bench.scenario
        scenario.shared.restore()
        program, determinism = scenario.program(self.setting), Determinism(scenario, None)
        monitors = self._bench.monitors(program, self.setting, determinism)
        system, cluster = system_for(program, self.setting, self._bench.conditions.make_cluster)
        return _Live(system, cluster, monitors, determinism, Survivors())

    def _live_at(self, frame: Frame) -> _Live:
        if self._live and self._live[0] is frame:
            return self._live[1]
        missing: list[Frame] = []
        nearest: Frame | None = frame
        while nearest is not None and nearest not in self._copies:
            missing.append(nearest)
            nearest = nearest.parent
        live = self._copy(self._copies[nearest], nearest) if nearest else None
        if live is None:
            live, missing = self._fresh(), frame.run()
        else:
            missing.reverse()
        for earlier in missing:
            self._repeat(live, earlier)
        return live

    def _repeat(self, live: _Live, frame: Frame) -> None:
        try:
            is_same = _take(live, frame.move) == frame.events
        except BreachError:
            is_same = False
        if not is_same:
            raise InputError(
                f"the run cannot go on from here, since step {frame.number} did something else "
                "when it was taken again; does the flow read a clock, a random source or a "
                "global that changes?"
            )
        self._judge(live, frame)

    def _copy(self, live: _Live, frame: Frame) -> _Live | None:
        """None if a vertex cannot be copied. Replays then begin at the start."""
        if not self._can_copy:
            return None
        shared = [self._bench.scenario, *self._bench.models.values()]
        objects: dict[int, Any] = {id(each): each for each in shared}
        try:
            # A copy whose functions still refer to the original would change both.
            self._bench.model(self.setting).vouch()
            copied = fork(live, objects)
        except Exception:
            self._can_copy = False
            return None
        # Monitors and vertices may grow with the run. Ever rarer copies keep its cost linear.
        self._first_size = self._first_size or len(objects)
        steps_for_growth = (len(objects) - self._first_size) // _GROWTH_COPIED_PER_STEP
        steps = max(_STEPS_BETWEEN_COPIES, steps_for_growth)
        live.next_copy = copied.next_copy = frame.number + steps
        return copied


def _take(live: _Live, move: Move) -> list[Event]:
    return guarded(live.system.start) if move is None else guarded(live.system.take, move)


def _told(step: Step) -> list[str]:
    first, *others = (line.strip() for line in str(step).splitlines())
    return [first, "; ".join(others)] if others else [first]
