"""The same inputs, with their epochs ending elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import Any

from pointstamp.dataflow.flow import blueprint_of
from pointstamp.eventtime.turns import Compute
from pointstamp.io import marks
from pointstamp_checker.event_time.stages import kinds_of
from pointstamp_checker.scenario import Inputs, Scenario

_MOST_EPOCHS = 24


def is_free_of_cuts(scenario: Scenario) -> bool:
    """Whether the manual promises the flow the same events, wherever its epochs end."""
    intakes, plan = blueprint_of(scenario.flow).intakes, scenario.plan()
    if not intakes or set(intakes) != set(scenario.readings):
        return False
    if any(intake.has_alarms for intake in intakes.values()):
        return False
    vertices = (plan.stages[name].factory() for name in kinds_of(plan))
    if any(isinstance(vertex, Compute) and not vertex.in_order for vertex in vertices):
        return False
    return all(_is_steady(scenario, name) for name in intakes)


def other_cuts(scenario: Scenario) -> Iterator[Inputs]:
    """One epoch, and the shortest ones. Of several inputs, each in turn also comes last."""
    items = {name: _items(scenario, name) for name in blueprint_of(scenario.flow).intakes}
    short = {name: _short_epochs(each) for name, each in items.items()}
    cuts = [{name: [each] for name, each in items.items()}, short]
    for name in short if len(short) > 1 else ():
        wait = max(len(epochs) for other, epochs in short.items() if other != name)
        cuts.append({**short, name: [*([] for _ in range(wait)), *short[name]]})
    for cut in cuts:
        yield {**scenario.inputs, **cut}


def _is_steady(scenario: Scenario, name: str) -> bool:
    """It has no idleness or clock, and no partition that the watermark might have left behind."""
    items = _items(scenario, name)
    if any(isinstance(item, marks.Idle | marks.Clock) for item in items):
        return False
    leading = takewhile(lambda item: isinstance(item, marks.Partitions), items)
    announced = {
        *blueprint_of(scenario.flow).intakes[name].partitions,
        *chain(*(m.names for m in leading)),
    }
    heard_of = scenario.readings[name][-1].partitions
    return len(heard_of) <= 1 or heard_of <= announced


def _items(scenario: Scenario, name: str) -> list[Any]:
    return list(chain(*scenario.inputs.get(name, [])))


def _short_epochs(items: Sequence[Any]) -> list[list[Any]]:
    """The last is empty, or the end of the input would hide the watermark of its last record."""
    size = len(items) // _MOST_EPOCHS + 1
    return [*(list(items[start : start + size]) for start in range(0, len(items), size)), []]
