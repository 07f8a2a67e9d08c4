"""How a job is checkpointed, and whether a checkpoint is this job's."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.paths import scheme_of
from pointstamp.io.s3.urls import address_of, is_s3
from pointstamp.recovery.manifest import Manifest
from pointstamp.recovery.restoring import unmatched_state
from pointstamp.recovery.store import unknown_scheme
from pointstamp.support.stored import clipped
from pointstamp_spec.plan import Plan

Mode = Literal["snapshot", "log"]
MODES = ("snapshot", "log")

DEFAULT_EVERY = 1.0
DEFAULT_RESTARTS = 5
DEFAULT_HANG_TIMEOUT = 300.0

_FLAGS = {"epoch_size": "--epoch-size", "at_least_once": "--at-least-once", "optimise": "optimise"}


class RecoveryArguments(TypedDict, total=False):
    """The keyword arguments of `run` and `start` that are about checkpoints."""

    checkpoint_dir: str | os.PathLike[str] | None
    checkpoint_every: float | None
    checkpoint_mode: Mode | None
    at_least_once: bool | None
    max_restarts: int | None
    hang_timeout: float | None
    drop_unmatched_state: bool | None
    rebalance: bool | None


@dataclass(frozen=True)
class RecoveryOptions:
    checkpoint_dir: str | os.PathLike[str]
    checkpoint_every: float = DEFAULT_EVERY
    checkpoint_mode: Mode = "snapshot"
    at_least_once: bool = False
    max_restarts: int = DEFAULT_RESTARTS
    hang_timeout: float = DEFAULT_HANG_TIMEOUT
    drop_unmatched_state: bool = False
    rebalance: bool = False

    def __post_init__(self) -> None:
        folder = self.checkpoint_dir
        if (
            not isinstance(folder, str | os.PathLike)
            or not os.fspath(folder)
            or "\0" in str(folder)
        ):
            raise InputError(f"checkpoint_dir must be the path of a folder, not {folder!r}")
        if is_s3(folder):
            address_of(folder)
        elif scheme := scheme_of(folder):
            raise unknown_scheme(scheme)
        for name in ("checkpoint_every", "hang_timeout"):
            seconds = getattr(self, name)
            if not isinstance(seconds, int | float) or not 0 < seconds <= math.inf:
                raise InputError(f"{name} must be a number of seconds above 0, not {seconds!r}")
        if self.checkpoint_mode not in MODES:
            raise InputError(
                f"checkpoint_mode must be snapshot or log, not {self.checkpoint_mode!r}"
            )
        if not isinstance(self.max_restarts, int) or self.max_restarts < 0:
            raise InputError(f"max_restarts must be a whole number, not {self.max_restarts!r}")


def recovery_options(arguments: RecoveryArguments) -> RecoveryOptions | None:
    for name in arguments.keys() - RecoveryArguments.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    given: dict[str, Any] = {
        name: value for name, value in arguments.items() if value is not None and value is not False
    }
    if given and "checkpoint_dir" not in given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --checkpoint-dir")
    return RecoveryOptions(**given) if given else None


def check_fit(manifest: Manifest, settings: dict[str, Any], plan: Plan, drops: bool) -> None:
    """Refuse another job's checkpoint, as far as its manifest alone shows."""
    if not manifest.has_begun:
        return
    theirs, ours = manifest.input_kinds, settings["inputs"]
    if theirs.keys() != ours.keys():
        raise CheckpointError(
            f"the checkpoint is another job's: its flow has the inputs {clipped(sorted(theirs))}, "
            f"and this one has {sorted(ours)}"
        )
    for name, kind in ours.items():
        if theirs[name] != kind:
            raise CheckpointError(
                f"input {name!r} has changed since the checkpoint: it was {clipped(theirs[name])}, "
                f"and now it is {kind}"
            )
    for name, flag in _FLAGS.items():
        if (saved := manifest.settings.get(name)) != settings[name]:
            raise CheckpointError(
                f"the checkpoint was taken {_given(flag, saved)}, and cannot be "
                f"resumed {_given(flag, settings[name])}"
            )
    holders = {name for part in manifest.workers for name in part.holders}
    _check_numbering(manifest.settings.get("unnamed", {}), settings["unnamed"], holders)
    # A stateful operator counts even if it holds nothing just now: that is a matter of timing.
    unmatched = (holders | manifest.frontiers.keys()) - plan.stages.keys()
    unmatched |= {f"output({name})" for name in manifest.outputs.keys() - plan.outputs.keys()}
    if unmatched and not drops:
        raise unmatched_state(unmatched)


def _given(flag: str, value: object) -> str:
    if value is None or value is False:
        return f"without {flag}"
    return f"with {flag}" if value is True else f"with {flag} {clipped(value)}"


def _check_numbering(theirs: dict[str, str], ours: dict[str, str], holders: set[str]) -> None:
    """Unnamed operators of one kind are numbered in order, so a new one may take another's name."""
    before, now = Counter(theirs.values()), Counter(ours.values())
    for name in sorted(holders & theirs.keys() & ours.keys()):
        kind = ours[name]
        if before[kind] != now[kind]:
            raise CheckpointError(
                f"the flow had {before[kind]} unnamed {kind} and now has {now[kind]}, so it is not "
                f"clear whose the state of {name!r} is. Say so with name={name!r}"
            )
