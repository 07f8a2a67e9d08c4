"""The monitors of what a user asks of their own flow."""

import copy
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

from pointstamp_checker.history import Event, Notified, Published, Received, Started
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.snapshots import show
from pointstamp_checker.typesetting.values import in_full
from pointstamp_checker.userland.invariants import brief, judge
from pointstamp_spec.properties import INVARIANT

Publication = tuple[str, int, Hashable]
"""An output, an epoch, and the snapshot of a record."""


def monitors_of_user(scenario: Scenario) -> list[Monitor]:
    return [Invariants(scenario)] if scenario.invariants else []


class Invariants(Monitor):
    """Judges those about the outputs. Vertices judge their own, and this sees that they ran."""

    judges = INVARIANT

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._of_outputs = [each for each in scenario.invariants if each.vertex is None]
        self._unjudged = list(scenario.stages_with_invariants)
        self._has_judged_outputs = not self._of_outputs
        self._published: Counter[Publication] = Counter()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Invariants":
        twin = copy.copy(self)
        twin._published = self._published.copy()
        return twin

    def reset(self) -> None:
        self._published = Counter()

    def key(self) -> Hashable:
        return frozenset(self._published.items())

    def observe(self, event: Event) -> None:
        if isinstance(event, Started | Received | Notified):
            self._unjudged = [stages for stages in self._unjudged if event.stage not in stages]
        elif isinstance(event, Published) and self._of_outputs:
            self._published.update((event.output, event.epoch, each) for each in event.records)
            self._judge_outputs(event)
        self.reached = self._has_judged_outputs and not self._unjudged

    def _judge_outputs(self, latest: Published) -> None:
        outputs = real_outputs(self._scenario, self._published.elements())
        if outputs is None:
            return
        self._has_judged_outputs = True

        def describe() -> tuple[str, str]:
            moment = f"once output {latest.output!r} gets {show(latest.records)}"
            lines = [f"\n    {name}: {brief(epochs)}" for name, epochs in outputs.items()]
            return f"{moment} in epoch {latest.epoch}", f"The outputs so far:{''.join(lines)}"

        for invariant in self._of_outputs:
            judge(invariant, outputs, describe)


def real_outputs(
    scenario: Scenario, published: Iterable[Publication]
) -> dict[str, dict[int, list[Any]]] | None:
    """Each output's records by epoch, in an order that does not depend on the schedule.

    None if some were seen only by other processes.
    """
    outputs: dict[str, dict[int, list[Any]]] = {name: {} for name in scenario.originals}
    for output, epoch, record in sorted(published, key=lambda each: (each[1], in_full(each[2]))):
        originals = scenario.originals[output].records
        if record not in originals:
            return None
        outputs[output].setdefault(epoch, []).append(copy.deepcopy(originals[record]))
    return outputs
