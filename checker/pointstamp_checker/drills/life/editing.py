"""A job that resumes with an edited flow keeps the state that still has a place in it."""

from dataclasses import replace
from functools import cache
from random import Random
from typing import Any, ClassVar

from pointstamp.dataflow.flow import blueprint_of
from pointstamp.errors import CheckpointError
from pointstamp.recovery.manifest import Manifest
from pointstamp_checker.drills.life.drill import MovingLifeDrill
from pointstamp_checker.drills.life.job import Command, Job
from pointstamp_checker.suite import lasting
from pointstamp_spec.actions import Receive
from pointstamp_spec.plan import Plan
from pointstamp_spec.program import Program

_SPARE = "Tally"
"""The operator that some edits take away, or make doubtful."""
_EDITS_OF_EDGES = ("insert", "fuse", "rename")
"""These change the edge on which the input's messages wait."""


@cache
def _edited(edits: frozenset[str]) -> tuple[Plan, dict[str, Any]]:
    flow = lasting.edited(" ".join(edits))
    plan = flow.plan()
    stateful = [name for name, stage in plan.stages.items() if not stage.operators]
    defaults = blueprint_of(flow).builder.defaults
    return plan, {"unnamed": {name: defaults[name] for name in stateful if name in defaults}}


class EditingDrill(MovingLifeDrill):
    """For `lasting.edited`, to which it makes one edit after another."""

    events_of_life: ClassVar = {"edit": 6, "lose_worker": 1, "restart": 1}
    operations: ClassVar = {**MovingLifeDrill.operations, **events_of_life}

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._edits = frozenset[str]()

    def new_job(self, command: Command, sink_kind: str | None = None) -> Job:
        command = replace(command, settings=command.settings or _edited(frozenset())[1])
        return super().new_job(command, sink_kind)

    def edit(self, random: Random) -> None:
        if self._edits.intersection(lasting.LAST_EDITS):
            return
        choices = [each for each in lasting.EDITS if each not in self._edits]
        if random.random() < 0.6:
            self.work(random)
            self.job.workers.pile_up(random)
        else:
            self._withhold(Receive, random)
            choices = [each for each in choices if each in _EDITS_OF_EDGES] or choices
        self.checkpoint(random)
        old, manifest = self.job.command, self.job.coordinator.manifest
        edit = random.choice(choices)
        self.tell(f"the flow is edited ({edit})")
        plan, settings = _edited(self._edits | {edit})
        new = replace(old, plan=plan, settings=settings)
        causes, is_certain = self._refusal(edit, manifest)
        try:
            self.start_process(new)
        except CheckpointError as error:
            self.tell(f"that is refused: {error}")
            self.require(
                causes, "false alarm", "It was refused, although all the state has its place."
            )
            self.require_named(error, *causes)
            if edit not in ("remove", "enloop"):
                self.start_process(old)
                return
            self._forget_spare()
            self._resume_or_go_back(
                replace(new, options=self.options(random, drop_unmatched_state=True)), old, edit
            )
        else:
            self.require(not is_certain, "not refused", f"It should be refused, for {causes}.")
            self._edits |= {edit}
            self._check_start(manifest)
            if edit in ("enloop", "renumber"):
                self._forget_spare()

    def _check_start(self, manifest: Manifest) -> None:
        """A new operator must not miss an epoch that every input has yet to end."""
        epochs = [each for name in ("words", "notes") if (each := manifest.input_epoch(name))]
        starts = {core.start_epoch for core in self.job.cores}
        self.require(not epochs or max(starts) <= max(epochs), "late", "New operators start late.")

    def _resume_or_go_back(self, new: Command, old: Command, edit: str) -> None:
        try:
            self.start_process(new)
            self._edits |= {edit}
        except CheckpointError as error:
            # The operator in its loop is a new one, and its output may be complete already.
            self.require(edit == "enloop", "false alarm", f"State was to be dropped, but: {error}")
            self.require_named(error, "already complete")
            self.start_process(old)

    def _refusal(self, edit: str, manifest: Manifest) -> tuple[list[str], bool]:
        """What a refusal must name, if there may be one; and whether there must be one."""
        is_held = any(_SPARE in part.holders for part in manifest.workers)
        words = manifest.input_epoch("words")
        if edit == "remove":
            return [_SPARE, "output(spare)", "--drop-unmatched-state"], True
        if edit == "enloop":
            # With no state, a message may still await it, or its output be complete already.
            return ([_SPARE, "--drop-unmatched-state"] if is_held else ["the checkpoint"]), is_held
        if edit == "rename":
            return ["'trim'", "--drop-unmatched-state"], False
        if edit == "renumber":
            return ([f"name={_SPARE!r}"] if is_held else []), is_held
        if edit == "connect":
            notes = [epoch for epoch, _ in manifest.frontiers["output(notes)"]]
            is_late = words is not None and not any(epoch <= words for epoch in notes)
            return ["'output(notes)'", "already complete"], is_late
        # An operator that starts after the inputs have closed may find the outputs complete.
        return ["already complete"] * (edit == "start" and words is None), False

    def _forget_spare(self) -> None:
        self.promises["spare"] = self.promises["spare"]._replace(expected=None)
