"""Bounds, as the report words them."""

from pointstamp.support.wording import counted
from pointstamp_checker.schedule import Setting


def describe(setting: Setting, workers: int, crashes: int, steps: int | None) -> str:
    """Without `steps`, the bound is on schedules of any length.

    >>> describe(Setting(), workers=2, crashes=0, steps=12)
    'schedules of up to 12 actions, on 2 workers, with no crash (optimised plan, whole batches)'
    """
    length = "of any length" if steps is None else f"of up to {steps} actions"
    faults = f"up to {crashes} crash{'es' * (crashes > 1)}" if crashes else "no crash"
    if setting.checkpoints:
        faults = f"up to 1 checkpoint and {faults}"
    return f"schedules {length}, on {counted(workers, 'worker')}, with {faults} ({setting})"
