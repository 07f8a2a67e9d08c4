"""State that is kept outside the vertices: in a global, a class attribute or a closure."""

from contextlib import suppress

from pointstamp.dataflow.planner import vertex_class
from pointstamp_checker.diagnosis.rerun import Call, Cause, Difference, Probe, Rerun
from pointstamp_checker.diagnosis.tracing import line_that_changes
from pointstamp_checker.userland.places import declaration_of, quoted
from pointstamp_checker.userland.shared_state import Value, Variable

SHARED = "shared state"

_MOST_ITEMS_WATCHED = 2_000
"""A larger value is looked at only when the run is over."""


class _Changes(Probe):
    """A variable may be back where it began by the end of the run."""

    def __init__(self, values: list[Value]) -> None:
        self._unchanged = [value for value in values if value.size <= _MOST_ITEMS_WATCHED]
        self.changed_by: dict[Value, str] = {}

    def after(self, call: Call) -> None:
        self.changed_by |= {each: call.stage.name for each in self._unchanged if each.has_changed}
        self._unchanged = [each for each in self._unchanged if each not in self.changed_by]


class _Forgetting(Probe):
    """Each callback finds the variable as it was once the vertices had been made and started."""

    def __init__(self, variable: Variable) -> None:
        self._variable = variable
        self._once_started: Value | None = None

    def before(self, call: Call) -> None:
        if call.callback != "on_start":
            self._once_started = self._once_started or Value(self._variable)
            self._once_started.restore()


def find_shared_state(rerun: Rerun) -> Cause | None:
    """A cache, or a count of calls, changes nothing that is sent, and so is no fault."""
    values = rerun.scenario.shared.values
    changes = _Changes(values)
    rerun.run(changes)
    changed = [value for value in values if value in changes.changed_by or value.has_changed]
    if not changed or not rerun.is_repeatable():
        return None
    for value in changed:
        if found := _within_a_run(rerun, value) or _between_runs(rerun, value):
            rerun.scenario.shared.restore()
            place = line_that_changes(rerun.run, lambda: value.has_changed)  # noqa: B023
            stage = changes.changed_by.get(value)
            accusation = (
                f"{repr(stage) if stage else 'The flow'} keeps state in "
                f"{value.variable.description}, and what it does depends on that.{quoted(place)}\n"
                "Each worker process has its own copy, which no checkpoint saves. Keep it in an "
                "attribute that a vertex's __init__ makes, or in keyed state."
            )
            return Cause(SHARED, "\n".join([accusation, *found.lines]), found.steps)
    return None


def find_shared_vertex(rerun: Rerun) -> Cause | None:
    flow = rerun.scenario.flow
    for stage in flow.plan().stages.values():
        with suppress(Exception):  # The run itself reports a factory that fails.
            if vertex_class(stage.factory) is None and stage.factory() is stage.factory():
                return Cause(
                    SHARED,
                    f"The factory of {stage.name!r} returns the same vertex each time, so its "
                    f"state is shared.{quoted(declaration_of(flow, stage.name))}\n"
                    "Make a new one in the factory, or give apply the class.",
                )
    return None


def _within_a_run(rerun: Rerun, value: Value) -> Difference | None:
    titles = "With it kept between callbacks", "With it as in a new process"
    return rerun.difference(rerun.run(_Forgetting(value.variable)), titles)


def _between_runs(rerun: Rerun, value: Value) -> Difference | None:
    rerun.run()
    after_a_run = Value(value.variable)
    rerun.scenario.shared.restore()
    after_a_run.restore()
    return rerun.difference(rerun.run(afresh=False), ("In a first run", "In a second"))
