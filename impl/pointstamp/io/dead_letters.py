"""Gives a flow an output for the rows of a file that cannot be read.

They travel with the input's records as far as a vertex that sets them apart. So they are counted,
saved and published like any other record, and need no protocol of their own.
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pointstamp.dataflow.blueprint import Blueprint, InputDeclaration
from pointstamp.dataflow.builder import Endpoint, Stateful, Tap
from pointstamp.dataflow.flow import Dataflow, blueprint_of, flow_of
from pointstamp.errors import InputError
from pointstamp.io.reading.bad_rows import are_dead_letters
from pointstamp.io.reading.text_source import TextSource
from pointstamp.io.source import Source
from pointstamp.operators.steps import BuiltIn
from pointstamp_spec.graph import Link, Node, Port, Role
from pointstamp_spec.plan import Plan, as_sent
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

SUFFIX = ".dead-letters"
"""After an input's name, this names its output for dead letters."""


def with_dead_letters(
    flow: Dataflow, sources: Mapping[str, Source], outputs: Mapping[str, object]
) -> tuple[Dataflow, dict[str, Source]]:
    """The flow and the sources to run, given which outputs are bound."""
    sources = dict(sources)
    bound = set(outputs) if isinstance(outputs, Mapping) else set()
    blueprint = blueprint_of(flow)
    behaviours = blueprint.builder.behaviours.values()
    own = {each.binding for each in behaviours if isinstance(each, Endpoint)}
    names = [name for name in blueprint.schemas if name + SUFFIX in bound - own]
    for name in names:
        source = sources.get(name)
        if not isinstance(source, TextSource):
            raise InputError(
                f"only files of text, CSV, TSV or JSON Lines have dead letters, and input {name!r} "
                "is not bound to one"
            )
        sources[name] = source.setting_aside()
    return flow_of(_Sorting(blueprint, names)) if names else flow, sources


class SetAside(BuiltIn):
    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        if are_dead_letters(batch):
            assert not isinstance(batch, list)
            self.send_batch(1, batch.to_pylist(), time)
        else:
            self.send_batch(0, batch, time)


@dataclass(frozen=True)
class _MixedInput(InputDeclaration):
    def conform(self, batch: Batch) -> Batch:
        return batch if are_dead_letters(batch) else super().conform(batch)


class _Sorting(Blueprint):
    """A copy of a flow's blueprint, in which some inputs lead to a `SetAside`."""

    def __init__(self, original: Blueprint, inputs: list[str]) -> None:
        vars(self).update(vars(original))
        self._original = original
        self._sorted = inputs
        self.builder = copy.copy(original.builder)
        self.builder.nodes = dict(original.builder.nodes)
        self.builder.behaviours = dict(original.builder.behaviours)
        for name in inputs:
            self._add_sorter(name)

    def plan(self, optimise: bool = True) -> Plan:
        plan = super().plan(optimise)
        stages, edges = dict(plan.stages), dict(plan.edges)
        for name in self._sorted:
            sorter = _sorter(name)
            stages[sorter] = replace(stages[sorter], convert=as_sent)
            # Saved messages are found by their edge's name. With the same names, a job that has
            # failed at a bad row can resume with dead letters.
            for edge in plan.edges_from(Port(sorter)):
                former = f"input({name})" + edge.name.removeprefix(sorter)
                edges[former] = replace(edges.pop(edge.name), name=former)
        return replace(plan, stages=stages, edges=edges)

    def input(self, name: str) -> InputDeclaration:
        declaration = self._original.input(name)
        return _MixedInput(**vars(declaration)) if name in self._sorted else declaration

    def _add_sorter(self, name: str) -> None:
        builder, entrance, sorter = self.builder, Port(f"input({name})"), _sorter(name)
        builder.links = [
            (Link(Port(sorter), link.target) if link.source == entrance else link, pact)
            for link, pact in builder.links
        ]
        node = Node(sorter, Role.VERTEX, outputs=2)
        builder.add(node, Stateful(SetAside, (None,)), [[Tap(entrance)]])
        output = Node(f"output({name}{SUFFIX})", Role.OUTPUT, outputs=0)
        columns = ("file", "line", "text", "cause")
        builder.add(output, Endpoint(name + SUFFIX, columns), [[Tap(Port(sorter, 1))]])


def _sorter(name: str) -> str:
    return f"set-aside({name})"
