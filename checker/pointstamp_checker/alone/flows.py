"""A flow under some rules, as the subject of a search."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pointstamp.support.wording import counted
from pointstamp_checker import history
from pointstamp_checker.alone import wording
from pointstamp_checker.alone.deviations import DEVIATIONS, Deviant, is_telling, worth_trying
from pointstamp_checker.alone.outputs import OutputClaims
from pointstamp_checker.alone.progress_claims import work_left
from pointstamp_checker.alone.stepping import Stepper, begins_a_checkpoint
from pointstamp_checker.alone.subject import Taken
from pointstamp_checker.alone.world import World
from pointstamp_checker.modelled import events_of
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.priorities import strand_of
from pointstamp_model import Model
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Action, Crash, Flush, Learn, Receive, Recover, Start
from pointstamp_spec.properties import TERMINATION
from pointstamp_spec.rulebook import Rulebook, by_action

FlowMove = Action | Deviant


@dataclass(frozen=True)
class Latitude:
    """Which of the runs that the rules allow are tried."""

    crashes: int = 0
    """The most in one run. With any, a run may begin one more checkpoint than that."""
    in_flight: int = 1
    """The most announcements on one channel in an exhaustive search. With 0, there is no bound."""
    deviations: bool = False
    """Whether one callback of a changed rule may deviate."""
    late_starts: bool = False
    """Whether a start is a step like any other. If not, each is taken as soon as it can be."""


class FlowSubject:
    def __init__(
        self,
        scenario: Scenario,
        rulebook: Rulebook,
        latitude: Latitude,
        setting: Setting = Setting(),  # noqa: B008 - it is immutable
        outputs: OutputClaims | None = None,
    ) -> None:
        self.name = scenario.name
        self.scenario = scenario
        self.latitude = latitude
        self.setting = setting._replace(checkpoints="snapshot" if latitude.crashes else None)
        self._rules = by_action(rulebook, with_recovery=latitude.crashes > 0)
        self.outputs = outputs
        self._rulebook = rulebook
        self._variants: dict[Setting, FlowSubject] = {}
        self._workers = range(scenario.workers)
        self._deviations = {kind: worth_trying(rule) for kind, rule in self._rules.items()}

    @property
    def bounds(self) -> str:
        crashes, in_flight = self.latitude.crashes, self.latitude.in_flight
        parts = ["the model alone", counted(self.scenario.workers, "worker"), "whole batches"]
        if in_flight:
            parts.append(f"up to {counted(in_flight, 'announcement')} in each channel")
        if crashes:
            faults = f"{crashes} crash{'es' * (crashes > 1)}"
            parts.append(f"up to {faults} and {counted(crashes + 1, 'checkpoint')}")
        return ", ".join(parts)

    def with_setting(self, setting: Setting) -> "FlowSubject":
        """The same flow with another plan, or other batches."""
        if setting not in self._variants:
            self._variants[setting] = FlowSubject(
                self.scenario, self._rulebook, self.latitude, setting, self.outputs
            )
        return self._variants[setting]

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(Model(self.scenario.program(self.setting), self._rules))

    @cached_property
    def _standard(self) -> Model:
        return Model(self._stepper.model.program)

    def begin(self) -> Taken:
        return self._judged(None, self._started(self._stepper.begin()))

    def moves(self, node: World) -> Sequence[FlowMove]:
        if self._is_over(node):
            return ()
        return [action for action in node.enabled if not _disturbs(node, action)]

    def disturbances(self, node: World) -> Sequence[FlowMove]:
        found: list[FlowMove] = []
        for action in node.enabled:
            if isinstance(action, Crash):
                # Under the standard rule, it makes no difference who dies.
                is_same = action.worker != 0 and self._rules[Crash] is recovery.CRASH
                found += [action] * (node.crashes < self.latitude.crashes and not is_same)
            elif begins_a_checkpoint(node.state, action):
                found += [action] * (node.checkpoints <= self.latitude.crashes)
            elif self.latitude.deviations and not node.has_deviated:
                deviants = [Deviant(action, name) for name in self._deviations[type(action)]]
                found += [each for each in deviants if is_telling(self._standard, node.state, each)]
        return found

    def allows(self, node: World, move: FlowMove) -> bool:
        return _action(move) in node.enabled

    def take(self, node: World, move: FlowMove) -> Taken:
        deviation = move.deviation if isinstance(move, Deviant) else None
        taken = self._stepper.take(node, _action(move), deviation)
        if self.outputs and isinstance(move, Receive):
            self.outputs.note_callback(
                self._stepper.model.program.plan.edges[move.edge].target.node
            )
        return self._judged(node, self._started(taken) if isinstance(move, Recover) else taken)

    def is_in_bounds(self, node: World) -> bool:
        queues = (
            each for cell, each in node.state.cells.items() if cell[0] == rules.announced.name
        )
        bound = self.latitude.in_flight
        return not bound or all(isinstance(q, tuple) and len(q) <= bound for q in queues)

    def describe(self, node: World, move: FlowMove) -> str:
        action, model = _action(move), self._stepper.model
        if isinstance(move, Flush):
            return f"{move}: {wording.counts(node.state.read(rules.unsent, move.worker))}"
        if isinstance(move, Learn):
            queue = node.state.read(rules.announced, move.sender, move.worker)
            return f"{move}: {wording.counts(queue[0])}" if queue else str(move)
        try:
            events = events_of(model.program.plan, action.worker, model.step(node.state, action))
        except Exception:  # The breach says what went wrong.
            return str(move)
        ordered = sorted(events, key=lambda e: str(e) if isinstance(e, history.Requested) else "")
        told = history.Step(action, [e for e in ordered if not isinstance(e, history.Started)])
        first, *others = (line.strip() for line in str(told).splitlines())
        line = f"{first} {'; '.join(others)}".strip()
        if isinstance(move, Deviant):
            return f"{line}; but this callback {DEVIATIONS[move.deviation].wording}"
        return line

    def rule_of(self, move: FlowMove) -> str:
        return self._rules[type(_action(move))].name

    def strand_of(self, move: FlowMove) -> Hashable:
        return move if isinstance(move, Deviant) else strand_of(move)

    def _started(self, taken: Taken) -> Taken:
        """Takes the starts that are due, unless they are left to the schedule."""
        for start in () if self.latitude.late_starts else self._stepper.model.starts():
            world = taken.node
            if world is not None and start in world.enabled and _is_due(world, start):
                started = self._stepper.take(world, start)
                taken = Taken(started.node, taken.breaches + started.breaches)
        return taken

    def _judged(self, before: World | None, taken: Taken) -> Taken:
        """Adds what is false of the flow, as opposed to the rules."""
        world = taken.node
        if world is None or world.has_deviated:
            return taken
        breaches = tuple(self._breaches(before, world))
        return Taken(world, taken.breaches + breaches) if breaches else taken

    def _breaches(self, before: World | None, world: World) -> Iterator[Breach]:
        outputs = world.history.outputs
        if self.outputs and before and len(outputs) > len(before.history.outputs):
            yield from self.outputs.so_far(outputs)
        if self._is_over(world):
            if self.outputs:
                yield from self.outputs.at_the_end(outputs, self.setting)
        elif all(_disturbs(world, action) for action in world.enabled):
            left = work_left(world.state, self._workers) or self._unfinished(world)
            yield Breach(TERMINATION.name, f"nothing more can happen, but {left}")

    def _is_over(self, world: World) -> bool:
        has_claims = any(world.state.read(rules.claims, worker) for worker in self._workers)
        return not (world.work or has_claims or self._unfinished(world))

    def _unfinished(self, world: World) -> str | None:
        """Why the job is not done, once no message or claim is left."""
        state = world.state
        if down := state.read(rules.down):
            return f"worker {min(down)} has not recovered"
        if state.read(rules.paused) or state.read(recovery.marked):
            return "a checkpoint has been begun and not committed"
        if state.read(recovery.owed):
            return "the last checkpoint's output is not published"
        for worker in self._workers:
            if list(view := state.read(rules.view, worker)):
                return f"worker {worker}'s view still shows work: {wording.counts(view)}"
        return f"capabilities are held: {wording.counts(world.work)}" if world.work else None


def _action(move: FlowMove) -> Action:
    return move.action if isinstance(move, Deviant) else move


def _disturbs(world: World, action: Action) -> bool:
    return isinstance(action, Crash) or begins_a_checkpoint(world.state, action)


def _is_due(world: World, start: Start) -> bool:
    own = world.state.read(rules.claims, start.worker)
    return any(claim.stage == start.stage and claim.guarantee is None for claim in own)
