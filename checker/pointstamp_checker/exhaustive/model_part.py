"""The model's part of a row: one place for each of its cells."""

from collections.abc import Hashable, Mapping
from itertools import product
from typing import Any

from pointstamp_checker.exhaustive.rows import Draft, Layout
from pointstamp_checker.exhaustive.shelf import Shelf
from pointstamp_checker.history import Event
from pointstamp_checker.modelled import events_of
from pointstamp_checker.sometimes import SITUATIONS, Transition
from pointstamp_model import Model, State
from pointstamp_model.state import Cell
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import SUPERVISOR, Action, Crash, Recover

_LIVE = {*rules.VARIABLES, recovery.marked} - {rules.staged}
_WORK = (rules.memory, rules.network, recovery.saved, recovery.durable)


class ModelPart:
    def __init__(self, model: Model, layout: Layout) -> None:
        self.model = model
        self.situations: set[str] = set()
        """Those that have been met."""
        self.values: Shelf[Hashable] = Shelf()
        workers = range(model.program.workers)
        variables = rules.VARIABLES + (recovery.VARIABLES if Crash in model.rules else ())
        self.places: dict[Cell, int] = {
            (variable.name, indices): layout.place(variable in _LIVE)
            for variable in variables
            for indices in product(workers, repeat=len(variable.indices))
        }
        names = [variable.name for variable in _WORK]
        self.work_places = [place for (name, _), place in self.places.items() if name in names]
        """The places that show what callbacks have done, now and in the snapshots."""

    def state(self, draft: Draft) -> State:
        return _DraftState(self, draft, {})

    def start(self, draft: Draft) -> list[Event]:
        return self._start(draft, self.state(draft).with_cells(self.model.unstarted().cells))

    def take(self, draft: Draft, action: Action) -> list[Event]:
        """Returns what the callbacks did."""
        before = self.state(draft)
        step = self.model.step(before, Crash(SUPERVISOR) if isinstance(action, Crash) else action)
        transition = Transition(self.model, before, action, step.state)
        for situation in SITUATIONS.values():
            # One that has been met is still asked, so that this always reads the same places.
            if isinstance(action, situation.kinds) and situation.holds(transition):
                self.situations.add(situation.name)
        if isinstance(action, Recover):
            return self._start(draft, step.state)
        self._write(draft, step.state)
        return list(events_of(self.model.program.plan, action.worker, step))

    def _start(self, draft: Draft, state: State) -> list[Event]:
        events: list[Event] = []
        for start in self.model.starts():
            if self.model.allows(state, start):
                step = self.model.step(state, start)
                state = step.state
                events += events_of(self.model.program.plan, start.worker, step)
        self._write(draft, state)
        return events

    def _write(self, draft: Draft, state: State) -> None:
        assert isinstance(state, _DraftState)
        for cell, value in state.changes.items():
            if cell in self.places:
                draft[self.places[cell]] = self.values.put_value(value)


class _DraftState(State):
    """A state that looks up each cell in a draft as it is asked for."""

    __slots__ = ("_draft", "_part", "changes")

    def __init__(self, part: ModelPart, draft: Draft, changes: Mapping[Cell, Hashable]) -> None:
        self._part, self._draft, self.changes = part, draft, changes

    @property
    def cells(self) -> Any:  # type: ignore[override]
        return self

    def get(self, cell: Cell, empty: Hashable) -> Hashable:
        if cell in self.changes:
            return self.changes[cell]
        place = self._part.places.get(cell)
        return empty if place is None else self._part.values.get(self._draft[place], empty)

    def with_cells(self, changes: Mapping[Cell, Hashable]) -> State:
        return _DraftState(self._part, self._draft, {**self.changes, **changes})
