"""What is checked: a flow with its inputs, and what is expected of it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp_checker.schedule import Setting
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Feeding, Program, deal
from pointstamp_spec.properties import Property

Inputs = Mapping[str, list[list[Any]]]
"""Each input's epochs."""

Outputs = Mapping[str, Mapping[int, list[Any]]]
"""Each output's records, by epoch."""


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

    @property
    def properties(self) -> tuple[Property, ...]:
        """Those that apply to it besides the specification's."""
        return ()

    @property
    def records(self) -> int:
        return sum(len(epoch) for epochs in self.inputs.values() for epoch in epochs)

    def with_inputs(self, inputs: Inputs) -> "Scenario":
        return replace(self, inputs=inputs, expected=self.oracle(inputs) if self.oracle else None)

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
            conform = self.flow._input(name).conform
            scripts[worker, name] = tuple(Feeding(conform(batch), then) for batch, then in script)
        return replace(program, scripts=scripts)

    @cached_property
    def _plans(self) -> Mapping[bool, Plan]:
        return {optimise: self.flow.plan(optimise=optimise) for optimise in (True, False)}


def inputs_for(flow: Dataflow, given: Mapping[str, Iterable[Iterable[Any]]] | None) -> Inputs:
    """The given epochs, and the samples of the other inputs."""
    if not isinstance(given, Mapping | None):
        raise InputError('inputs must map names to lists of epochs, like {"numbers": [[1], [2]]}')
    listed = {}
    for name, epochs in (given or {}).items():
        if isinstance(epochs, str) or not isinstance(epochs, Iterable):
            raise InputError(f"input {name!r} must be a list of epochs, like [[1, 2], [3]]")
        listed[name] = flow._epochs(name, epochs)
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
            isinstance(epoch, int) and isinstance(records, list)
            for epoch, records in by_epoch.items()
        ):
            raise InputError(f"expected[{name!r}] must give each epoch's list, like {{0: [4]}}")
        outputs[name] = dict(by_epoch)
    return outputs
