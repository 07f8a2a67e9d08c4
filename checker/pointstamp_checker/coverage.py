"""What a check covered, as data and as text."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pointstamp.support.wording import counted
from pointstamp_checker.strategies import drilling

if TYPE_CHECKING:
    from pointstamp_checker.exhaustive.search import Searched
    from pointstamp_checker.solver import Classes

_SOURCES = {
    "fair": "fair",
    "random": "random, with weights",
    "priority": "random, by priorities (PCT)",
    "starved": "random, with a starved channel",
    "policy": "under the production scheduler, with tiny budgets",
    "hypothesis": "drawn by Hypothesis",
    "generated": "on flows and inputs that Hypothesis generated",
    "z3": "from Z3",
    "exhaustive": "from the exhaustive search, run again in full",
    "crash": "with checkpoints, on a simulated disk",
    **drilling.SOURCES,
}
_CRASHES = {
    "between steps": "between steps",
    "kill": "within a disk operation",
    "power": "by a power loss",
    "full": "on a full disk",
}
_FLOWS_IN_DETAIL = 4


@dataclass(frozen=True)
class Coverage:
    flows: list[str]
    """The named flows that were run."""
    generated_flows: int
    schedules: dict[str, int]
    """How many schedules came from each source."""
    crashes: dict[str, int]
    """How many there were of each kind."""
    rules: dict[str, int]
    """How many steps each rule took, apart from those that the production scheduler chose."""
    sometimes: dict[str, bool]
    """Whether each situation was met, in lock step with the model."""
    searches: "list[Searched]"
    classes: "list[Classes]"
    """The classes of equivalent interleavings that Z3 reached."""
    model_steps: int
    """The steps that were compared with the model's."""
    process_steps: int
    """The steps that real worker processes took."""
    depth: int
    """The most steps in one run."""

    def __str__(self) -> str:
        flows = ", ".join(self.flows)
        if self.generated_flows:
            flows += f", and {self.generated_flows:,} generated"
        lines = [_wrapped(f"Flows: {flows}"), *["Schedules:"] * bool(self.schedules)]
        for source, meaning in _SOURCES.items():
            if source in self.schedules:
                lines.append(f"{self.schedules[source]:>8,}  {meaning}")
        if self.crashes:
            kinds = [f"{self.crashes.get(kind, 0):,} {how}" for kind, how in _CRASHES.items()]
            lines.append(_listed("Crashes", kinds))
        lines.append(_listed("Rules", (f"{name} {n:,}" for name, n in self.rules.items())))
        if self.model_steps:
            lines.append(_listed("Sometimes", (n for n, met in self.sometimes.items() if met)))
            if never := [name for name, met in self.sometimes.items() if not met]:
                lines.append(_listed("Never met", never))
        lines += map(_wrapped, [*self._searches(), *self._classes()])
        lines.append(f"Steps in lock step with the model: {self.model_steps:,}")
        if self.process_steps:
            lines.append(f"Steps on real worker processes: {self.process_steps:,}")
        return "\n".join(lines)

    def _searches(self) -> Iterator[str]:
        if len(self.searches) > _FLOWS_IN_DETAIL:
            complete = ", ".join(each.flow for each in self.searches if each.is_complete)
            states = sum(each.states for each in self.searches)
            yield f"Searched {states:,} states, and exhausted {complete or 'no flow'}."
        for each in self.searches if len(self.searches) <= _FLOWS_IN_DETAIL else ():
            extent = (
                f"{each.states:,} states and {each.transitions:,} transitions, to depth "
                f"{each.depth:,}, on {counted(each.processes, 'core')}"
            )
            if each.is_complete:
                yield f"Exhausted {each.flow}: {extent}."
            else:
                yield f"Did not exhaust {each.flow}, as {each.stopped_because}. Covered {extent}."
        for bounds in dict.fromkeys(each.bounds for each in self.searches):
            yield f"Bounds of the search: {bounds}."

    def _classes(self) -> Iterator[str]:
        if not self.classes:
            return
        reached = sum(each.reached for each in self.classes)
        unknowns = sum(each.unknowns for each in self.classes)
        gave_up = f" It gave up {unknowns:,} times, which shows nothing." if unknowns else ""
        classes = f"{reached:,} class{'es' * (reached != 1)}"
        yield f"Z3 reached {classes} of equivalent interleavings.{gave_up}"
        for each in self.classes:
            if each.is_complete:
                yield f"Of {each.flow}, its {each.reached:,} are all that there are: {each.bound}."


def _listed(heading: str, items: Iterable[str]) -> str:
    return _wrapped(f"{heading}: {', '.join(items) or 'none'}")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)
