"""What is checked: a flow with its inputs, and what is expected of it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp.dataflow.claims import Invariant
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.errors import user_traceback
from pointstamp.eventtime.timeline import Timeline
from pointstamp.io.intake.numbering import numbered_epochs
from pointstamp.river.lowering import RiverFlow
from pointstamp_checker.dealing import share_of
from pointstamp_checker.event_time import reading
from pointstamp_checker.event_time.stages import timings_of
from pointstamp_checker.schedule import Setting
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.invariants import (
    Originals,
    stages_of,
    with_invariants,
    with_originals,
)
from pointstamp_checker.userland.shared_state import SharedState, variables_of
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding, Program, deal
from pointstamp_spec.properties import INVARIANT, LOW_WATERMARK, OF_RIVER, Property

Inputs = Mapping[str, list[list[Any]]]
"""Each input's epochs."""

Outputs = Mapping[str, Mapping[Any, list[Any]]]
"""Each output's records, by epoch. If they may be in any epochs, the only key is None."""


@dataclass(frozen=True)
class Scenario:
    name: str
    flow: Dataflow
    inputs: Inputs
    workers: int
    reference: str | None = None
    """The FLOW argument that loads the flow, with `params`, if there is one."""
    params: Mapping[str, str] = field(default_factory=dict)
    expected: Outputs | None = None
    oracle: Callable[[Inputs], Outputs] | None = None
    """Works out `expected` for any inputs, so that they can be shrunk."""
    invariants: tuple[Invariant, ...] = ()
    keeps_records: bool = False
    """Whether `originals` is filled even if no invariant needs it."""
    shared: SharedState = field(default_factory=SharedState, compare=False)
    """The flow's globals and the like, as they were before any run."""
    instrument: Callable[[Plan], Plan] | None = None
    """What a diagnosis does to the plan."""
    repeated_inputs: tuple[str, ...] = ()
    """Those that keep duplicates, so that `inputs` has their epochs twice."""

    @property
    def properties(self) -> tuple[Property, ...]:
        """Those that apply to it besides the specification's."""
        applies = {LOW_WATERMARK: self.has_event_time, INVARIANT: bool(self.invariants)}
        applies |= dict.fromkeys(OF_RIVER, isinstance(self.flow, RiverFlow))
        return tuple(each for each in applies if applies[each])

    @property
    def has_event_time(self) -> bool:
        return bool(blueprint_of(self.flow).intakes)

    @cached_property
    def timeline(self) -> Timeline | None:
        """How to show its times. If only some are dates, all are shown as integers."""
        if not self.has_event_time:
            return None
        return Timeline(all(each.timeline.has_dates for each in timings_of(self.plan()).values()))

    @cached_property
    def readings(self) -> dict[str, list[reading.Epoch]]:
        """What one sequential reader makes of each input with event time."""
        readings = {}
        for timing in timings_of(self.plan()).values():
            name = timing.input
            with suppress(Exception):  # The first run reports an input that cannot be read.
                epochs = copy.deepcopy(self.inputs.get(name, []))
                readings[name] = reading.read(epochs, blueprint_of(self.flow).intakes[name], timing)
        return readings

    @cached_property
    def stages_with_invariants(self) -> list[list[str]]:
        """For each invariant that is about vertices, their names."""
        plan = self.flow.plan()
        return [stages_of(each, plan) for each in self.invariants if each.vertex is not None]

    @cached_property
    def originals(self) -> dict[str, Originals]:
        """For each output, the real records behind the snapshots, if they are needed."""
        if not self.keeps_records and all(each.vertex for each in self.invariants):
            return {}
        names = self.flow.plan().outputs
        return {
            name: Originals() for name in names if not blueprint_of(self.flow).output(name).is_probe
        }

    @property
    def records(self) -> int:
        return sum(len(epoch) for epochs in self.inputs.values() for epoch in epochs)

    def with_inputs(self, inputs: Inputs) -> "Scenario":
        try:
            expected = self.oracle(inputs) if self.oracle else None
        except InputError:  # A user's oracle need not cope with, say, an epoch that is now empty.
            expected = None
        return replace(self, inputs=inputs, expected=expected)

    def keeping_duplicates(self, names: Iterable[str]) -> "Scenario":
        """Each epoch of these inputs comes again, as after a retry. What is expected stays."""
        inputs, repeated = dict(self.inputs), tuple(dict.fromkeys(names))
        for name in repeated:
            blueprint_of(self.flow).input(name)
            if name in inputs:
                inputs[name] = [*inputs[name], *copy.deepcopy(inputs[name])]
        if not repeated:
            return self
        return replace(self, inputs=inputs, oracle=None, repeated_inputs=repeated)

    def plan(self, optimise: bool = True) -> Plan:
        return self._plans[optimise]

    def program(self, setting: Setting) -> Program:
        """A program with records of its own, in the form in which a real run would feed them."""
        try:
            inputs = copy.deepcopy(self.inputs)
        except Exception as error:
            raise InputError(f"the inputs of {self.name} cannot be copied: {error}") from None
        program = deal(self.plan(setting.optimise), self.workers, inputs, setting.batch_size)
        scripts = {}
        for (worker, name), script in program.scripts.items():
            conform = blueprint_of(self.flow).input(name).conform
            scripts[worker, name] = tuple(Feeding(conform(batch), then) for batch, then in script)
        for name, intake in blueprint_of(self.flow).intakes.items():
            epochs = numbered_epochs(name, intake, inputs.get(name, []))
            for worker in range(self.workers):
                scripts[worker, name] = share_of(epochs, worker, self.workers, setting.batch_size)
        return replace(program, scripts=scripts)

    @cached_property
    def _plans(self) -> Mapping[bool, Plan]:
        return {optimise: self._make_plan(optimise) for optimise in (True, False)}

    def _make_plan(self, optimise: bool) -> Plan:
        plan = with_invariants(self.flow.plan(optimise), self.invariants)
        plan = with_originals(plan, self.originals)
        return self.instrument(plan) if self.instrument else plan


def users_scenario(
    flow: Dataflow,
    workers: int,
    reference: str | None,
    params: Mapping[str, Any],
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None,
    expected: Mapping[str, Any] | None,
    invariants: Iterable[Invariant] = (),
) -> Scenario:
    """What is given here adds to what the flow declares, or takes its place."""
    epochs = inputs_for(flow, inputs)
    given = {} if expected is None else outputs_for(flow, expected)
    outputs = {**declared_outputs(flow, epochs), **given}
    scenario = Scenario(
        reference or "the flow",
        flow,
        epochs,
        workers,
        reference,
        params,
        outputs or None,
        oracle=partial(declared_outputs, flow) if blueprint_of(flow).expectations else None,
        invariants=(*blueprint_of(flow).invariants, *invariants),
        shared=SharedState(variables_of(flow.plan(optimise=False))),
    )
    scenario.plan()  # Refuses an invariant that is about no vertex.
    return scenario


def declared_outputs(flow: Dataflow, inputs: Inputs) -> Outputs:
    """What the flow expects for these inputs. Listed records are only for its samples."""
    declared = {}
    for name, expectation in blueprint_of(flow).expectations.items():
        if callable(expectation):
            try:
                declared[name] = expectation(copy.deepcopy(inputs))
            except Exception as error:
                raise InputError(
                    f"what is expected of {name!r} cannot be worked out for {inputs!r:.200}:\n"
                    + user_traceback(error)
                ) from None
        elif snapshot(inputs) == snapshot(flow.samples):
            declared[name] = expectation
    return outputs_for(flow, declared)


def inputs_for(flow: Dataflow, given: Mapping[str, Iterable[Iterable[Any]]] | None) -> Inputs:
    """The given epochs, and the samples of the other inputs."""
    if not isinstance(given, Mapping | None):
        raise InputError('inputs must map names to lists of epochs, like {"numbers": [[1], [2]]}')
    listed = {}
    for name, epochs in (given or {}).items():
        if isinstance(epochs, str) or not isinstance(epochs, Iterable):
            raise InputError(f"input {name!r} must be a list of epochs, like [[1, 2], [3]]")
        listed[name] = blueprint_of(flow).epochs(name, epochs)
    return {**flow.samples, **listed}


def outputs_for(flow: Dataflow, given: Mapping[str, Any]) -> Outputs:
    """Expected outputs, each given by epoch as `run` returns it, or as a list of epochs."""
    if not isinstance(given, Mapping):
        raise InputError('expected must map outputs to their epochs, like {"least": {0: [4]}}')
    known = flow.plan().outputs
    outputs = {}
    for name, epochs in given.items():
        if name not in known:
            raise InputError(f"the flow has no output {name!r}; it has: {', '.join(known)}")
        by_epoch = dict(enumerate(epochs)) if isinstance(epochs, list | tuple) else epochs
        if not isinstance(by_epoch, Mapping) or not all(
            (isinstance(epoch, int) or list(by_epoch) == [None]) and isinstance(records, list)
            for epoch, records in by_epoch.items()
        ):
            raise InputError(
                f"expected[{name!r}] must give each epoch's list, like {{0: [4]}}, "
                "or one list for all epochs, like {None: [4, 8]}"
            )
        outputs[name] = dict(by_epoch)
    return outputs
