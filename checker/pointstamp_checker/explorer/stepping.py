"""The explorer: a flow, a tree of its runs, and a place in that tree."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp_checker.bench import LEAST_STEP_BOUND
from pointstamp_checker.diagnosis import watchdog
from pointstamp_checker.explorer import playing, saving
from pointstamp_checker.explorer.frames import Engine, Move, variant_of
from pointstamp_checker.explorer.naming import action_views, id_of
from pointstamp_checker.explorer.opening import Opened, Request, Source, open_source
from pointstamp_checker.explorer.page import export
from pointstamp_checker.explorer.tree import Tree
from pointstamp_checker.explorer.viewing import Viewer
from pointstamp_checker.explorer.views import (
    AboutView,
    ActionView,
    BranchView,
    NotificationView,
    SearchView,
    StepView,
    View,
)
from pointstamp_checker.mutants import planted
from pointstamp_checker.storage import schedule_file
from pointstamp_spec.actions import Crash, Recover
from pointstamp_spec.plan import Plan
from pointstamp_spec.rulebook import Rulebook

# A mutant, and a stream that is redirected, belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


class Explorer:
    """Steps through a flow's schedules, in the model and the runtime together.

    >>> explorer = Explorer("even-min", workers=1)
    >>> explorer.take("feed 0 input(numbers)")
    >>> explorer.undo()
    1
    >>> [action["id"] for action in explorer.actions()]
    ['feed 0 input(numbers)', 'checkpoint', 'crash 0', 'crash supervisor']

    :param source: a flow, a FLOW reference, or the path of a schedule file.
    :param inputs: epochs to feed in place of the samples.
    :param crashes: the most that `play` puts in one run. `crash` needs no allowance.
    :param rules: a file of changed rules, under which the model runs alone.
    :param flow: the flow to run in place of a schedule file's own.
    :param callback_seconds: after how long a callback counts as stuck.

    What cannot be done raises `InputError`, and changes nothing. What a flow does wrong is a
    violation in the `view`.
    """

    def __init__(
        self,
        source: Source | Opened,
        *,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
        workers: int | None = None,
        crashes: int = 0,
        mutant: str | None = None,
        rules: str | os.PathLike[str] | None = None,
        flow: Dataflow | str | None = None,
        callback_seconds: float | None = None,
    ) -> None:
        self._callback_seconds = callback_seconds
        self._crashes = crashes
        self._random = Random(0)
        rules_file = None if rules is None else Path(rules)
        with self._guarded(None):
            others = params, inputs, workers, crashes, mutant, rules_file, flow
            opened = source if isinstance(source, Opened) else open_source(Request(source, *others))
        self._engines = {variant_of(opened.engine): opened.engine}
        with self._guarded(opened.engine.mutant):
            self._tree = Tree(opened.engine)
            remarks = saving.follow(self._tree, opened)
        self._remarks = {(opened.engine, node): said for node, said in remarks.items()}
        self._viewer = Viewer(self._tree)

    def __repr__(self) -> str:
        return f"<Explorer of {self._tree.engine.name}, at step {self.step} of {self.steps}>"

    def _repr_html_(self) -> str:
        return export.notebook_html(self)

    # Looking

    @property
    def step(self) -> int:
        """How many steps lead to the current moment."""
        return self._tree.step

    @property
    def steps(self) -> int:
        """The length of the current run, with the steps that can be redone."""
        return len(self._tree.line) - 1

    @property
    def plan(self) -> Plan | None:
        """The stages and edges that the views name. Rules such as fencing's have none.

        :meta private:
        """
        return self._viewer.plan

    @property
    def rules(self) -> Rulebook:
        """:meta private:"""
        return self._tree.engine.rulebook

    def about(self) -> AboutView:
        """:meta private:"""
        with self._guarded(None):
            return self._viewer.about()

    def actions(self) -> list[ActionView]:
        """Those that can be taken now."""
        return action_views(self._tree.frame, self.plan)

    def view(self, step: int | None = None) -> View:
        """All about the current moment, or another of this run. Its parts must not be changed."""
        with self._guarded(None):
            step = self.step if step is None else _within("step", step, self.steps)
            remarks = self._remarks.get((self._tree.engine, self._tree.line[step].id), [])
            return self._viewer.view(step, remarks)

    def timeline(self) -> list[StepView]:
        """The steps of the current run, with those that can be redone."""
        with _ONE_AT_A_TIME:
            return self._viewer.timeline()

    def branches(self) -> list[BranchView]:
        """The runs that have been taken, for `switch_to`."""
        with _ONE_AT_A_TIME:
            return self._tree.branches()

    def why_not(self, action: str | None = None) -> list[NotificationView]:
        """Each waiting notification, or only the one with this id, with all that blocks it."""
        with _ONE_AT_A_TIME:
            return self._viewer.why_not(self._tree.frame, action)

    # Taking steps

    def take(self, action: str, *, at: int | None = None) -> None:
        """Take the action with this id. With `at` from a view, only if that is still current."""
        with self._running():
            frame = self._tree.frame
            if at is not None and at != self._tree.node.id:
                raise InputError(f"{action!r:.80} was chosen at another step than {self.step}")
            offered = {id_of(move): move for move in (*frame.enabled, *frame.disturbances)}
            if not isinstance(action, str) or action not in offered:
                raise InputError(
                    f"{action!r:.80} is not enabled at step {self.step}; {_or(offered)}"
                )
            if offered[action] not in frame.enabled:
                self._switch_checkpoints_on()
            self._take(offered[action])

    def crash(self, worker: int | str = 0) -> None:
        """Kill a worker, or the ``"supervisor"``. All that is not in a checkpoint is lost."""
        self.take(f"crash {worker}")

    def recover(self) -> int:
        """Recover every worker that is down. Returns how many were."""
        with self._running():
            start = self.step
            while down := [move for move in self._tree.frame.enabled if isinstance(move, Recover)]:
                self._tree.take(down[0])
                if self.step - start == self._viewer.workers:
                    break
            if self.step == start:
                raise InputError("no worker is down")
            return self.step - start

    def play(self, steps: int = 1, *, seed: int | None = None) -> int:
        """Take steps at random, up to the end or a new violation. Returns how many it took."""
        with self._running():
            _within("number of steps", steps, LEAST_STEP_BOUND)
            if seed is not None and type(seed) is not int:
                raise InputError(f"the seed must be a whole number, not {seed!r:.40}")
            if self._crashes and self._tree.frame.disturbances:
                self._switch_checkpoints_on()
            self._random = self._random if seed is None else Random(seed)
            choose = playing.at_random(self._random, max(self._crashes_left(), 0))
            return playing.play(self._tree, choose, steps)

    def finish(self, *, seconds: float = 30.0) -> int:
        """Take steps fairly, up to the end, a new violation, 10,000 steps or so many seconds."""
        with self._running():
            start = self.step
            if remark := playing.finish(self._tree, seconds):
                self._remarks[self._tree.engine, self._tree.node.id] = [remark]
            return self.step - start

    def seek(self, goal: str, *, seconds: float = 10.0) -> SearchView:
        """Ask Z3 for a way from here to a goal of ``check --goal``, and take it if there is one."""
        from pointstamp_checker.explorer import seeking  # Z3 is slow to import.

        with self._running():
            situation = seeking.situation_named(goal, seconds, self._tree)
            if situation.needs_crashes:
                self._switch_checkpoints_on()
            return seeking.seek(self._tree, situation, seconds)

    # Moving about

    def undo(self, steps: int = 1) -> int:
        """Returns how many steps it went back, which is fewer near the start."""
        with _ONE_AT_A_TIME:
            steps = min(_within("number of steps", steps), self.step)
            self._tree.step -= steps
            return steps

    def redo(self, steps: int = 1) -> int:
        """Returns how many steps it went forward, which is fewer near the end."""
        with _ONE_AT_A_TIME:
            steps = min(_within("number of steps", steps), self.steps - self.step)
            self._tree.step += steps
            return steps

    def go_to(self, step: int) -> None:
        """Go to the moment after so many steps of the current run."""
        with _ONE_AT_A_TIME:
            self._tree.step = _within("step", step, self.steps)

    def switch_to(self, branch: int) -> None:
        """Make one of the `branches` the current run, and go to its end."""
        with self._running():
            self._tree.switch_to(_within("branch", branch, len(self._tree.branches()) - 1))

    def set_mutant(self, name: str | None) -> None:
        """Plant a fault in the runtime, or none. The run is taken again, as far as it goes."""
        with self._guarded(name):
            self._tree.replay(self._engine(name, bool(self._tree.engine.setting.checkpoints)))

    # Saving

    def schedule_text(self) -> str:
        """The schedule file of the run up to the current step."""
        with self._running():
            return schedule_file.layout(self._tree.engine.encode(self._tree.frame))

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write `schedule_text` to a new file, or over another schedule file."""
        saving.write(Path(file), self.schedule_text())

    def export(self, file: str | os.PathLike[str]) -> None:
        """Write an ``.html`` file that replays the current run with no server."""
        export.write(Path(file), self)

    @contextmanager
    def _guarded(self, mutant: str | None) -> Iterator[None]:
        """For all that may run a user's code, be it only a record's `repr`."""
        with (
            _ONE_AT_A_TIME,
            watchdog(self._callback_seconds),
            planted(mutant),
            Path(os.devnull).open("w", errors="replace") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
        ):
            yield

    @contextmanager
    def _running(self) -> Iterator[None]:
        with _ONE_AT_A_TIME, self._guarded(self._tree.engine.mutant):
            yield

    def _take(self, move: Move) -> None:
        if not self._tree.engine.allows(self._tree.frame, move):
            raise InputError(f"the rules do not allow {id_of(move)!r} at step {self.step}")
        self._tree.take(move)

    def _engine(self, mutant: str | None, with_checkpoints: bool) -> Engine:
        if (mutant, with_checkpoints) not in self._engines:
            engine = self._tree.engine.variant(mutant, with_checkpoints)
            self._engines[mutant, with_checkpoints] = engine
        return self._engines[mutant, with_checkpoints]

    def _switch_checkpoints_on(self) -> None:
        tree, engine, step = self._tree, self._tree.engine, self.step
        if engine.setting.checkpoints:
            return
        tree.replay(self._engine(engine.mutant, True))
        if tree.step < step or tree.frame.has_failed:
            causes = [each["explanation"] for each in tree.frame.violations]
            problem = " ".join([f"with checkpoints, this run stops at step {tree.step}.", *causes])
            tree.replay(engine)
            tree.step = step
            raise InputError(problem)

    def _crashes_left(self) -> int:
        if not self._crashes or not self._tree.engine.setting.checkpoints:
            return 0
        return self._crashes - sum(isinstance(f.move, Crash) for f in self._tree.frame.run())


def _within(kind: str, number: int, most: int | None = None) -> int:
    if type(number) is not int or number < 0 or (most is not None and number > most):
        allowed = "0 or more" if most is None else f"from 0 to {most:,}"
        raise InputError(f"the {kind} must be {allowed}, not {number!r:.40}")
    return number


def _or(ids: Iterable[str]) -> str:
    listed = ", ".join(ids)
    return f"these are: {listed:.600}" if listed else "the run is over"
