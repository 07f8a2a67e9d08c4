"""Putting together the views of a tree of runs."""

from pointstamp import InputError
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.explorer.frames import Engine, Frame
from pointstamp_checker.explorer.naming import action_views, id_of
from pointstamp_checker.explorer.paths import Paths
from pointstamp_checker.explorer.rule_views import change_views, rule_view
from pointstamp_checker.explorer.state_views import (
    WorkerViews,
    checkpoint_view,
    output_views,
    state_before,
)
from pointstamp_checker.explorer.timeline import Timeline
from pointstamp_checker.explorer.tree import Tree
from pointstamp_checker.explorer.views import (
    AboutView,
    ChangeView,
    NamedView,
    NotificationView,
    StepView,
    View,
)
from pointstamp_checker.explorer.waiting import Waiting, requests_of
from pointstamp_checker.mutants import MUTANTS
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.typesetting.fired import changed_cells
from pointstamp_checker.typesetting.values import brief
from pointstamp_spec.plan import Plan
from pointstamp_spec.rulebook import DATAFLOW


class Viewer:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._timeline = Timeline()
        engine = tree.engine
        self.plan: Plan | None = None
        self.workers = engine.scenario.workers if engine.scenario else 0
        self._times = engine.scenario.timeline if engine.scenario else None
        if engine.scenario is not None:
            self.plan = engine.scenario.plan(engine.setting.optimise)
        # All the variants of an engine have one plan, and the same rules for progress.
        self._paths = Paths(engine.model) if engine.model else None

    def about(self) -> AboutView:
        engine = self._tree.engine
        inputs = engine.scenario.inputs if engine.scenario else {}
        mutants = () if engine.changed_rules else MUTANTS.values()
        goals = SITUATIONS.values() if engine.model else ()
        return AboutView(
            name=_title(engine),
            workers=self.workers,
            setting=str(engine.setting),
            inputs={name: list(map(brief, epochs)) for name, epochs in inputs.items()},
            mutant=engine.mutant,
            rules=engine.changed_rules,
            mutants=[NamedView(name=each.name, description=each.description) for each in mutants],
            goals=[NamedView(name=each.name, description=each.meaning) for each in goals],
        )

    def timeline(self) -> list[StepView]:
        frames = [node.frames[self._tree.engine] for node in self._tree.line]
        with telling_time(self._times):
            return self._timeline.rows(frames, self.plan, self.workers)

    def view(self, step: int, remarks: list[str]) -> View:
        with telling_time(self._times):
            return self._view(step, remarks)

    def _view(self, step: int, remarks: list[str]) -> View:
        tree, frame = self._tree, self._tree.frame_at(step)
        has_checkpoints = bool(tree.engine.setting.checkpoints)
        paths = self._paths if frame.state else None
        plan = self.plan if paths else None
        rule = rule_view(frame.fired) if frame.fired else None
        is_one_rule = frame.fired and frame.fired.after == frame.state
        return View(
            at=tree.line[step].id,
            step=step,
            steps=len(tree.line) - 1,
            status="failed" if frame.has_failed else "running" if frame.enabled else "ended",
            last=self.timeline()[step - 1] if step else None,
            printed=frame.printed,
            situations=sorted(frame.situations),
            actions=action_views(frame, self.plan),
            workers=WorkerViews(paths, frame).all() if paths else [],
            checkpoint=checkpoint_view(frame, self.workers, has_checkpoints),
            outputs=output_views(frame, plan, self.workers, has_checkpoints) if plan else [],
            changes=rule["updates"] if rule and is_one_rule else _changes(frame),
            rule=rule,
            violations=list(frame.violations),
            differences=list(frame.differences),
            notes=[*remarks, *self._notes(frame)],
        )

    def why_not(self, frame: Frame, action: str | None) -> list[NotificationView]:
        state = frame.state if self._paths else None
        requests = [e for w in range(self.workers) for e in requests_of(state, w)] if state else []
        chosen = [each for each in requests if action in (None, id_of(each))]
        if action is not None and not chosen:
            pending = ", ".join(map(id_of, requests)) or "none"
            raise InputError(f"{action!r:.80} is no pending notification; pending: {pending:.600}")
        if self._paths is None or state is None:
            return []
        waiting = Waiting(self._paths, frame, state_before(frame))
        with telling_time(self._times):
            return [waiting.in_full(each) for each in chosen if each not in frame.enabled]

    def _notes(self, frame: Frame) -> list[str]:
        notes = [frame.without_model] if frame.without_model else []
        obstacle = self._tree.obstacle
        if obstacle and obstacle.depth == frame.number + 1:
            notes.append(f"Step {obstacle.depth} is no longer enabled: {id_of(obstacle.move)}.")
        return notes


def _title(engine: Engine) -> str:
    params = engine.scenario.params if engine.scenario else {}
    return " ".join([engine.name, *(f"{key}={value}" for key, value in params.items())])


def _changes(frame: Frame) -> list[ChangeView]:
    if frame.state is None:
        return []
    before = state_before(frame)
    variables = frame.fired.variables if frame.fired else DATAFLOW.variables
    return change_views(changed_cells(variables, before, frame.state), before, frame.state)
