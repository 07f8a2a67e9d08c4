"""The engines that run the model alone, under changed rules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, cast

from pointstamp import InputError
from pointstamp_checker.alone import claims, files
from pointstamp_checker.alone.changes import Change
from pointstamp_checker.alone.deviations import DEVIATIONS, Deviant
from pointstamp_checker.alone.flows import FlowSubject
from pointstamp_checker.alone.instances import INSTANCES, InstanceSubject
from pointstamp_checker.alone.stepping import begins_a_checkpoint
from pointstamp_checker.alone.subject import Finding, Subject, Taken
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.explorer.frames import Engine, Frame, Move
from pointstamp_checker.options import Options
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.sometimes import SITUATIONS, Transition
from pointstamp_checker.typesetting.fired import Fired, bindings_of
from pointstamp_model import CopyError, Model
from pointstamp_model.compile import Compiler
from pointstamp_spec.actions import SUPERVISOR, Action, Crash, Pause
from pointstamp_spec.rulebook import DATAFLOW, by_action

NO_MUTANTS = "a mutant is a fault in the runtime, and under changed rules the model runs alone"


def engine_for(subject: Subject | FlowSubject, change: Change) -> Engine:
    if isinstance(subject, FlowSubject):
        return _FlowAlone(subject, change)
    assert isinstance(subject, InstanceSubject)
    return _InstanceAlone(subject, change)


class _Alone:
    """A frame's memo is the subject's node, and the breaches of the step that led there."""

    scenario: Scenario | None = None
    setting = Setting()
    mutant: str | None = None

    def __init__(self, subject: Subject, change: Change) -> None:
        self.name = subject.name
        self.rulebook = change.rulebook
        self.changed_rules: str | None = str(change)
        self._subject = subject
        self._change = change

    def begin(self) -> Frame:
        frame = Frame()
        with self._running(frame):
            taken = self._subject.begin()
        return self._fill(frame, taken)

    def allows(self, frame: Frame, move: Move) -> bool:
        return not frame.has_failed and self._subject.allows(frame.memo.node, move)

    def advance(self, frame: Frame, move: Move) -> Frame:
        after, node = frame.after(move), frame.memo.node
        with self._running(after):
            taken = self._subject.take(node, move)
        if taken.node is not None:
            with telling_time(self.scenario.timeline if self.scenario else None):
                after.text = self._subject.describe(node, move)
            self._explain(frame, after)
        return self._fill(after, taken)

    def encode(self, frame: Frame) -> dict[str, Any]:
        run = frame.run()
        breaches = [breach for each in run for breach in each.memo.breaches]
        moves = tuple(each.move for each in run[1:])
        breach = breaches[-1] if breaches else Breach(claims.STEPS_ARE_DEFINED, "")
        stored = files.encode(Finding(self._subject, moves, breach), self._change, Options())
        return stored if breaches else stored | {"property": None}

    @contextmanager
    def _running(self, frame: Frame) -> Iterator[None]:
        try:
            with frame.listening():
                yield
        except CopyError as error:
            raise InputError(f"the model cannot run {self.name}: {error}") from None

    def _fill(self, frame: Frame, taken: Taken) -> Frame:
        frame.memo = taken
        for claim, message in taken.breaches:
            frame.violate(claims.property_of(claim), message[:1].upper() + message[1:])
        if taken.node is None:
            frame.has_failed, frame.state = True, frame.parent.state if frame.parent else None
            return frame
        frame.state, frame.enabled = taken.node.state, self._subject.moves(taken.node)
        frame.disturbances = self._disturbances(taken.node) if frame.enabled else ()
        return frame

    def _disturbances(self, node: Any) -> Sequence[Move]:
        return ()

    def _explain(self, before: Frame, after: Frame) -> None:
        """Says which rule fired."""
        raise NotImplementedError


class _FlowAlone(_Alone):
    def __init__(self, subject: FlowSubject, change: Change) -> None:
        super().__init__(cast(Subject, subject), change)
        self.scenario, self.setting = subject.scenario, subject.setting
        self._flow = subject
        rules = by_action(change.rulebook, with_recovery=bool(self.setting.checkpoints))
        self.model = Model(subject.scenario.program(self.setting), rules)
        self._compiler = Compiler(self.model.order, subject.scenario.workers)

    def variant(self, mutant: str | None, with_checkpoints: bool) -> Engine:
        if mutant is not None:
            raise InputError(NO_MUTANTS)
        flow = self._flow
        latitude = replace(flow.latitude, crashes=int(with_checkpoints))
        subject = FlowSubject(flow.scenario, self.rulebook, latitude, flow.setting, flow.outputs)
        return _FlowAlone(subject, self._change)

    def _disturbances(self, node: Any) -> Sequence[Move]:
        workers = range(self._flow.scenario.workers)
        possible: list[Action] = [*map(Pause, workers), *map(Crash, [*workers, SUPERVISOR])]
        if not self.setting.checkpoints:
            return possible
        enabled = [move for move in possible if move in node.enabled]
        return [m for m in enabled if isinstance(m, Crash) or begins_a_checkpoint(node.state, m)]

    def _explain(self, before: Frame, after: Frame) -> None:
        assert before.state is not None
        model, state, action, deviation = self.model, before.state, after.move, None
        if isinstance(action, Deviant):
            apply, action = DEVIATIONS[action.deviation].apply, action.action
            deviation = partial(apply, model.program.plan, action.worker)
        step = after.step = model.step(state, action, deviation)
        rule = model.rules[type(action)]
        bindings = bindings_of(rule, action, step)
        after.fired = Fired(rule, DATAFLOW.variables, self._compiler, state, bindings, step.state)
        transition = Transition(model, state, action, step.state)
        for name, situation in SITUATIONS.items():
            applies = self.setting.checkpoints or not situation.needs_crashes
            if applies and isinstance(action, situation.kinds) and situation.holds(transition):
                after.situations.add(name)


class _InstanceAlone(_Alone):
    """A rule set that runs no flow, such as fencing."""

    model = None

    def __init__(self, subject: InstanceSubject, change: Change) -> None:
        super().__init__(subject, change)
        instances = (each for instances in INSTANCES.values() for each in instances)
        instance = next(each for each in instances if each.name == subject.name)
        self._machine = instance.machine(change.rulebook)
        self._compiler = Compiler(self._machine.order, 0, self._machine.domains)

    def begin(self) -> Frame:
        frame = super().begin()
        frame.without_model = "These rules run no flow, so there are no workers to show."
        return frame

    def variant(self, mutant: str | None, with_checkpoints: bool) -> Engine:
        raise InputError(NO_MUTANTS)

    def _explain(self, before: Frame, after: Frame) -> None:
        assert before.state is not None
        machine, state, firing = self._machine, before.state, after.move
        after.fired = Fired(
            self.rulebook[firing.rule],
            machine.rule_set.variables,
            self._compiler,
            state,
            machine.bindings(firing),
            machine.step(state, firing),
        )
