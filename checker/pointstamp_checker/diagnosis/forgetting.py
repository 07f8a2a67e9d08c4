"""State that a checkpoint misses."""

import copy
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from pointstamp_checker.diagnosis.rerun import Call, Cause, Probe, Rerun
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.invariants import brief
from pointstamp_checker.userland.places import definition_of, quoted
from pointstamp_spec.vertex import Vertex, attach

FORGOTTEN = "forgotten state"

_ABSENT = object()

_Attribute = tuple[str, str]
"""A stage, and a name."""


class _Loss(NamedTuple):
    kind: type[Vertex]
    before: str
    after: str
    is_saved: bool
    """Whether the checkpoint depends on the attribute at all."""


class _Recovering(Probe):
    """After each callback, sees what a recovery would lose, and does lose what it is told to."""

    def __init__(self, forgotten: Collection[_Attribute] = ()) -> None:
        self._forgotten = forgotten
        self.losses: dict[_Attribute, _Loss] = {}

    def after(self, call: Call) -> None:
        vertex = call.vertex
        try:
            recovered = Vertex.checkpoint(_recovered(call))
        except Exception:
            return  # The violation itself shows that error.
        attributes = Vertex.checkpoint(vertex)
        for name in {**attributes, **recovered}:
            before, after = attributes.get(name, _ABSENT), recovered.get(name, _ABSENT)
            if (before is _ABSENT) != (after is _ABSENT) or snapshot(before) != snapshot(after):
                attribute = call.stage.name, name
                if attribute not in self.losses:
                    is_saved = _is_saved(vertex, name, before, after)
                    seen = getattr(type(vertex), name, after) if after is _ABSENT else after
                    self.losses[attribute] = _Loss(type(vertex), _is(before), _is(seen), is_saved)
                if attribute in self._forgotten:
                    _assign(vertex, name, after)


def find_forgotten_state(rerun: Rerun) -> Cause | None:
    """An attribute that can be rebuilt, such as a cache, changes nothing that is sent."""
    survey = _Recovering()
    rerun.run(survey)
    if not survey.losses or not rerun.is_repeatable():
        return None
    titles = "Without a crash", "With a recovery after each callback"
    differences = {
        attribute: rerun.difference(rerun.run(_Recovering([attribute])), titles)
        for attribute in survey.losses
    }
    guilty = [attribute for attribute, found in differences.items() if found]
    guilty = guilty or list(survey.losses)
    if (found := rerun.difference(rerun.run(_Recovering(guilty)), titles)) is None:
        return None
    accusations = [_accusation(*attribute, survey.losses[attribute]) for attribute in guilty]
    return Cause(FORGOTTEN, "\n".join([*accusations, *found.lines]))


def _recovered(call: Call) -> Vertex:
    vertex = call.stage.factory()
    attach(vertex, call.context)
    kept = {id(table): table for table in call.context.tables.values()} | {id(call.vertex): vertex}
    vertex.restore(copy.deepcopy(call.vertex.checkpoint(), kept))
    return vertex


def _is_saved(vertex: Vertex, name: str, actual: Any, other: Any) -> bool:
    saved = snapshot(vertex.checkpoint())
    _assign(vertex, name, other)
    try:
        with suppress(Exception):
            return snapshot(vertex.checkpoint()) != saved
        return True
    finally:
        _assign(vertex, name, actual)


def _assign(vertex: Vertex, name: str, value: Any) -> None:
    if value is _ABSENT:
        object.__delattr__(vertex, name)
    else:
        object.__setattr__(vertex, name, value)


def _is(value: Any) -> str:
    return "does not exist" if value is _ABSENT else f"is {brief(value)}"


def _accusation(stage: str, name: str, loss: _Loss) -> str:
    fault, method = "its checkpoint() leaves it out", loss.kind.checkpoint
    if loss.is_saved:
        fault = "its restore() does not put it back as it was"
        method = loss.kind.restore  # type: ignore[assignment]
    return (
        f"{stage!r} loses its attribute {name!r} in a crash: {fault}."
        f"{quoted(definition_of(method))}\n"
        f"At a checkpoint self.{name} {loss.before}, and after recovery it {loss.after}."
    )
