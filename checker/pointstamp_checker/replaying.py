"""Running a saved schedule again."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pointstamp import Dataflow, InputError
from pointstamp_checker.alone import files
from pointstamp_checker.alone.replaying import replay_alone
from pointstamp_checker.bench import Bench, Run
from pointstamp_checker.campaign import prepared
from pointstamp_checker.choosers import Following
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis import audit, audit_river, diagnose, watchdog
from pointstamp_checker.moves import Move
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.storage.schedule_file import BadStepError, Saved
from pointstamp_checker.userland.invariants import Invariants, invariants_of
from pointstamp_spec.actions import Flush
from pointstamp_spec.properties import BROOKLET_RUN, CONFORMANCE

_MOVES_SHOWN = 12

_STALE = "is no longer enabled"


@dataclass(frozen=True, repr=False)
class Replay:
    """True only if no property was violated. Its text is what ``pointstamp replay`` prints."""

    is_violated: bool
    text: str

    @property
    def is_stale(self) -> bool:
        """Whether the run left the schedule, and so may have missed a fault that is still there."""
        return _STALE in self.text

    def __bool__(self) -> bool:
        return not self.is_violated

    def __repr__(self) -> str:
        return self.text


def replay(
    file: str | os.PathLike[str],
    flow: Dataflow | str | None = None,
    *,
    invariants: Invariants = (),
    rules: str | os.PathLike[str] | None = None,
    callback_seconds: float | None = None,
) -> Replay:
    """Run a saved schedule again, so that ``assert replay(file)`` is a regression test.

    :param flow: the flow to run in place of the file's own, or a reference to one.
    :param invariants: any that the check was given, and that the file cannot name.
    :param rules: a rules file to use in place of the one that the file names.
    :param callback_seconds: after how long a callback counts as stuck.
    """
    path, given = Path(file), invariants_of(invariants)
    with watchdog(callback_seconds):
        stored = schedule_file.read(path)
        if stored.get("rules") is not None:
            with schedule_file.blaming(path), prepared(Options()):
                decoded = files.decode(stored, path, Path(rules) if rules else None, flow, given)
            return _replay_alone(decoded, stored.get("property") is not None)
        if rules is not None:
            raise InputError(f"{path} is a run of the runtime, which cannot take other rules")
        try:
            saved = schedule_file.load(path, flow, given)
        except BadStepError as error:
            raise InputError(f"{error}\n{_enabled_after(error.fitting)}") from None
        return replay_saved(saved)


def replay_saved(saved: Saved) -> Replay:
    scenario, options, violated, schedule, baseline, goal = saved
    lines: list[str] = []
    with prepared(options) as conditions:
        bench = Bench(scenario, conditions)
        # The model is left out unless it is at issue, so that it cannot hide what is.
        lock_step = violated in (None, CONFORMANCE.name)
        run = _follow(bench, baseline, False, "The baseline's step", lines) if baseline else None
        if run is None or run.breach is None:
            run = _follow(bench, schedule, lock_step, "Step", lines)
        is_users = options.mutant is None and goal is None
        if run.breach is None:
            # The file does not say whether the audit's own runs had crashes.
            bench.conditions = replace(conditions, crashes=int(violated == BROOKLET_RUN.name))
            found = None if goal else audit(bench, trusts_flow=not is_users) or audit_river(bench)
        else:
            found = Counterexample(scenario, run, run.breach, run.schedule, bench.baseline)
            found = diagnose(found, conditions) if is_users else found

    if goal is not None:
        outcome = "is reached again" if goal in run.situations else "is no longer reached"
        lines.append(f"The goal {goal} {outcome}: {SITUATIONS[goal].meaning}")
    elif violated is None:
        lines += [] if found else [f"No property is violated in {len(run.steps):,} steps."]
    elif found is None:
        lines.append(f"The violation of {violated} did not recur in {len(run.steps):,} steps.")
    elif found.breach.property != violated:
        lines.append(f"The saved violation was of {violated}. This is another.")
    if found:
        lines.append(found.explain())
    return Replay(found is not None, "\n".join(lines))


def _replay_alone(stored: files.Stored, was_violated: bool) -> Replay:
    with prepared(Options()):
        stale, lines, is_violated = replay_alone(stored)
    if not was_violated:
        lines = lines[-1:] if is_violated else [f"No property is violated, under {stored.change}."]
    if stale:
        number, move, enabled = stale
        lines = [f"Step {number} {_STALE}: {move}.", *_listed(enabled), *lines]
    return Replay(is_violated, "\n".join(lines))


def _follow(bench: Bench, schedule: Schedule, lock_step: bool, step: str, lines: list[str]) -> Run:
    """Adds to `lines` if a step is not enabled."""
    following = Following(schedule.moves, schedule.cycle)
    run = bench.run(schedule.setting, following, lock_step)
    taken = following.followed
    if taken < len(schedule.moves) and (run.breach is None or taken < len(run.steps)):
        lines.append(f"{step} {taken + 1} {_STALE}: {schedule.moves[taken]}.")
        lines += _listed(following.alternatives)
        if following.alternatives:
            lines.append("The run was finished fairly from there.")
    return run


def _enabled_after(saved: Saved) -> str:
    """What could have followed the schedule, or the first of its own steps that does not fit."""
    setting, moves, _ = saved.schedule
    never_enabled = Flush(saved.scenario.workers)
    following = Following([*moves, never_enabled])
    with prepared(saved.options) as conditions:
        run = Bench(saved.scenario, conditions).run(setting, following, False, len(moves) + 1)
    taken = following.followed
    if run.breach and not following.alternatives:
        return f"Before that, the run violates {run.breach.property} at step {len(run.steps)}."
    lines = [f"Before that, step {taken + 1} is not enabled: {m}." for m in moves[taken:][:1]]
    return "\n".join([*lines, *_listed(following.alternatives)])


def _listed(enabled: Sequence[Move | str]) -> Iterator[str]:
    yield "Enabled there:" if enabled else "Nothing was enabled there: the run was over."
    yield from (f"  {move}" for move in enabled[:_MOVES_SHOWN])
    if len(enabled) > _MOVES_SHOWN:
        yield f"  and {len(enabled) - _MOVES_SHOWN} more"
