"""A computation that keeps state in its attributes, which are only settings."""

import copy
from typing import Any

from pointstamp.eventtime.turns import Compute
from pointstamp_checker.diagnosis.rerun import Call, Cause, Probe, Rerun
from pointstamp_checker.snapshots import snapshot
from pointstamp_checker.userland.invariants import brief

UNSAVED = "state in a computation's attributes"


class _Resetting(Probe):
    """Puts each computation's attributes back after a callback, as a crash would."""

    def __init__(self) -> None:
        self.changes: dict[tuple[str, str], str] = {}
        self._before: dict[str, Any] = {}

    def before(self, call: Call) -> None:
        if isinstance(call.vertex, Compute):
            self._before = copy.deepcopy(vars(call.vertex.computation))

    def after(self, call: Call) -> None:
        if not isinstance(call.vertex, Compute):
            return
        attributes = vars(call.vertex.computation)
        for name, value in attributes.items():
            if snapshot(value) != snapshot(self._before.get(name)):
                self.changes.setdefault((call.stage.name, name), brief(value))
        attributes.clear()
        attributes.update(self._before)


def find_state_in_settings(rerun: Rerun) -> Cause | None:
    if not rerun.scenario.has_event_time or not rerun.is_repeatable():
        return None
    probe = _Resetting()
    found = rerun.difference(rerun.run(probe), ("With its attributes kept", "With them put back"))
    if found is None or not probe.changes:
        return None
    accusations = [
        f"{stage!r} changes its attribute {name!r}, to {value}."
        for (stage, name), value in probe.changes.items()
    ]
    advice = (
        "A computation's attributes are not saved, and are shared by all the keys of one worker. "
        "Keep what changes in self.state."
    )
    return Cause(UNSAVED, "\n".join([*accusations, advice, *found.lines]), found.steps)
