"""Schedules: how a run is set up, and the moves that it takes."""

from typing import NamedTuple

from pointstamp_checker.moves import Move


class Setting(NamedTuple):
    """What a schedule fixes before its first move. None of it may change the outputs."""

    optimise: bool = True
    batch_size: int | None = None
    budget: int | None = None
    """With a budget in bytes, the production policy picks the actions."""
    checkpoints: str | None = None
    """With a mode, ``snapshot`` or ``log``, the job takes checkpoints and may crash."""
    drill: str | None = None
    """The name of a drill, whose operations are then the moves."""

    def __str__(self) -> str:
        parts = ["optimised plan" if self.optimise else "plain plan"]
        parts.append(f"batches of {self.batch_size}" if self.batch_size else "whole batches")
        if self.budget is not None:
            parts.append(f"production scheduler with a {self.budget}-byte budget")
        if self.checkpoints:
            parts.append(f"checkpoints by {self.checkpoints}")
        if self.drill:
            parts.append(f"{self.drill} drill")
        return ", ".join(parts)


class Schedule(NamedTuple):
    setting: Setting
    moves: tuple[Move, ...]
    cycle: int = 0
    """So many of the last moves repeat for ever."""
