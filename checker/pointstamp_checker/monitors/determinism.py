"""Each epoch's output is the same multiset under every schedule."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from pointstamp.dataflow.flow import blueprint_of
from pointstamp_checker.history import Event, Published, Step
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.scenario import Outputs, Scenario
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.snapshots import difference, multiset, records_of, show
from pointstamp_spec.properties import DETERMINISM

Results = Mapping[tuple[str, int], Iterable[Hashable]]
"""What was published, by output and epoch."""

UNEXPECTED = "unexpected output"
DIFFERENT = "different output"


class Baseline(NamedTuple):
    """A run that ended, with which the others are compared."""

    schedule: Schedule
    results: Results
    steps: list[Step]


class Determinism(Monitor):
    """One run cannot reach the premise, which is about two."""

    judges = DETERMINISM
    watches = (Published,)

    def __init__(self, scenario: Scenario, baseline: Baseline | None) -> None:
        self.results: defaultdict[tuple[str, int], list[Hashable]] = defaultdict(list)
        self._expected = scenario.expected or {}
        self._compared = compared_outputs(scenario)
        self._baseline = baseline

    def reset(self) -> None:
        self.results.clear()

    def key(self) -> Hashable:
        return frozenset((at, multiset(records)) for at, records in self.results.items())

    def observe(self, event: Event) -> None:
        if isinstance(event, Published) and event.output in self._compared:
            self.results[event.output, event.epoch] += event.records

    def finish(self) -> None:
        by_epoch = {name: each for name, each in self._expected.items() if None not in each}
        found = self._first_difference(_as_results(by_epoch), by_epoch)
        if found := found or self._difference_over_all_epochs():
            raise self.breach(UNEXPECTED, f"{found} was expected.")
        if self._baseline is None:
            return
        if found := self._first_difference(self._baseline.results, self._compared):
            raise self.breach(
                DIFFERENT,
                f"{found} came out under another schedule ({self._baseline.schedule.setting}). "
                "If that is as it should be, declare the output with order_dependent=True.",
            )

    def _first_difference(self, others: Results, outputs: Iterable[str]) -> str | None:
        for key in sorted({*self.results, *others}):
            output, epoch = key
            ours, theirs = list(self.results.get(key, ())), list(others.get(key, ()))
            if output in outputs and (
                found := _contrast(f"In epoch {epoch}", output, ours, theirs)
            ):
                return found
        return None

    def _difference_over_all_epochs(self) -> str | None:
        for output, epochs in self._expected.items():
            if None in epochs:
                batches = (self.results[key] for key in sorted(self.results) if key[0] == output)
                ours, theirs = [*chain(*batches)], [*records_of(epochs[None])]
                if found := _contrast("Over all epochs", output, ours, theirs):
                    return found
        return None


def _contrast(when: str, output: str, ours: list[Hashable], theirs: list[Hashable]) -> str | None:
    only_ours, only_theirs = difference(ours, theirs)
    if not only_ours and not only_theirs:
        return None
    shared = len(ours) - len(only_ours)
    besides = f" (leaving out {shared} in common)" if shared else ""
    return f"{when}{besides}, output {output!r} has {show(only_ours)} where {show(only_theirs)}"


def compared_outputs(scenario: Scenario) -> set[str]:
    """The outputs that must not depend on the schedule. With none, the property does not apply."""
    endpoints = map(blueprint_of(scenario.flow).output, scenario.plan().outputs)
    fixed = {end.binding for end in endpoints if not end.order_dependent and not end.is_probe}
    return fixed | set(scenario.expected or ())


def _as_results(outputs: Outputs) -> Results:
    return {
        (output, epoch): records_of(records)
        for output, epochs in outputs.items()
        for epoch, records in epochs.items()
    }
