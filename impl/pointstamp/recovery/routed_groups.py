"""Steers exchanges by a key map, and remembers the groups that were sent to each stateful vertex.

State whose key is in no such group is not keyed as its input is exchanged. It would not follow its
records to another worker.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pointstamp.dataflow.pacts import Chained, ColumnExchange, Exchange, Steering
from pointstamp.key_map import KeyMap
from pointstamp.keys import KEY_GROUPS, Indices
from pointstamp.recovery.placement import exchanges_before, is_exchange, last_pact
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Pact, Plan

Marks = NDArray[np.bool_]


class RoutedGroups:
    """Exchanges of columns name their keys, and are not watched."""

    def __init__(self, plan: Plan, key_map: KeyMap) -> None:
        self.steering = Steering(key_map)
        self._by_stage: dict[str, list[Marks]] = {}
        self._by_edge: dict[str, Marks] = {}
        for name, stage in plan.stages.items():
            is_stateful = stage.role is Role.VERTEX and not stage.operators
            edges = exchanges_before(plan, name) if is_stateful else []
            if edges and all(isinstance(last_pact(edge), Exchange) for edge in edges):
                new = {edge.name: np.zeros(KEY_GROUPS, np.bool_) for edge in edges}
                self._by_stage[name] = [self._by_edge.setdefault(*item) for item in new.items()]
        steered = {
            name: replace(edge, pact=self._steered(edge.pact, self._by_edge.get(name)))
            for name, edge in plan.edges.items()
            if is_exchange(edge)
        }
        self.plan = Plan(plan.stages, {**plan.edges, **steered})
        """The same plan, whose exchanges follow the map and report here."""

    def save(self) -> dict[str, str]:
        """For each stage, a bitmap in hexadecimal."""
        return {stage: np.packbits(self._marks(stage)).tobytes().hex() for stage in self._by_stage}

    def load(self, saved: dict[str, str], holders: Iterable[str]) -> None:
        """Add what one worker saved. For state that it had and did not watch, any key will do."""
        for stage, arrays in self._by_stage.items():
            for marks in arrays:
                if stage in saved:
                    marks |= np.unpackbits(np.frombuffer(bytes.fromhex(saved[stage]), np.uint8)) > 0
                elif stage in holders:
                    marks[:] = True

    def covers(self, stage: str, groups: Indices) -> bool:
        return stage not in self._by_stage or bool(self._marks(stage)[groups].all())

    def may_have_carried(self, edge: str, groups: Indices) -> bool:
        """Whether an exchange may ever have sent a record of any of these groups."""
        return edge not in self._by_edge or bool(self._by_edge[edge][groups].any())

    def _marks(self, stage: str) -> Marks:
        marks: Marks = np.logical_or.reduce(self._by_stage[stage])
        return marks

    def _steered(self, pact: Pact, marks: Marks | None) -> Pact:
        if isinstance(pact, Chained):
            return replace(pact, second=self._steered(pact.second, marks))
        if isinstance(pact, ColumnExchange):
            return replace(pact, steering=self.steering)
        assert isinstance(pact, Exchange)
        return replace(pact, routed=marks, steering=self.steering)
