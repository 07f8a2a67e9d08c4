"""What a flow claims of its outputs: its invariants, and that every schedule gives the same."""

from collections.abc import Iterator
from functools import lru_cache, partial

from pointstamp_checker.alone.world import Messages
from pointstamp_checker.history import Published
from pointstamp_checker.monitors.determinism import Baseline, Determinism
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.monitors.users import real_outputs
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_checker.snapshots import records_of
from pointstamp_checker.userland.invariants import brief, judge
from pointstamp_model.frozen import Frozen

_REMEMBERED = 4096


class OutputClaims:
    """The first run that ends is the baseline. So that a replay has the same, it must be fair."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._baseline: Baseline | None = None
        self._invariants = [each for each in scenario.invariants if each.vertex is None]
        self._has_judged_outputs = not self._invariants
        stages = scenario.plan().stages
        self._unjudged = [
            names
            for names in scenario.stages_with_invariants
            if not any(stages[n].starts for n in names)
        ]
        self.has_compared = False
        """Whether some output has been compared with the baseline's."""
        self.takes_baseline = True
        self.so_far = lru_cache(_REMEMBERED)(self._judge_invariants)

    @property
    def has_judged_invariants(self) -> bool:
        return self._has_judged_outputs and not self._unjudged

    def note_callback(self, stage: str) -> None:
        """A vertex judges its own invariants, whenever it runs."""
        self._unjudged = [names for names in self._unjudged if stage not in names]

    def at_the_end(self, outputs: Messages, setting: Setting) -> Iterator[Breach]:
        monitor = Determinism(self._scenario, self._baseline)
        for event in self._events(outputs):
            monitor.observe(event)
        self.has_compared |= bool(self._baseline and monitor.results)
        if self._baseline is None and self.takes_baseline:
            self._baseline = Baseline(Schedule(setting, ()), monitor.results, [])
        try:
            monitor.finish()
        except BreachError as error:
            yield Breach(error.property, error.explanation)

    def _judge_invariants(self, outputs: Messages) -> tuple[Breach, ...]:
        if not self._invariants:
            return ()
        published = [(e.output, e.epoch, r) for e in self._events(outputs) for r in e.records]
        real = real_outputs(self._scenario, published)
        self._has_judged_outputs = True
        try:
            for invariant in self._invariants:
                judge(invariant, real, partial(_describe, real))
        except BreachError as error:
            return (Breach(error.property, error.explanation),)
        return ()

    def _events(self, outputs: Messages) -> Iterator[Published]:
        bindings = {
            stage.name: binding
            for optimise in (True, False)
            for binding, stage in self._scenario.plan(optimise).outputs.items()
        }
        for channel, (location, time), payload in outputs:
            assert isinstance(payload, Frozen)
            records = records_of(payload.thaw())
            yield Published(channel.receiver, bindings[location.stage], time.epoch, records)


def _describe(outputs: object) -> tuple[str, str]:
    return "after the last step", f"The outputs so far: {brief(outputs)}"
