"""How a job is watched."""

import math
from dataclasses import dataclass

from pointstamp.errors import InputError

DEFAULT_STALL_AFTER = 30.0


@dataclass(frozen=True)
class MonitorOptions:
    port: int | None
    """Where to serve the monitor: with 0, on any free port, and with None, nowhere."""
    stall_after: float

    @property
    def is_live(self) -> bool:
        return self.port is not None


def monitor_options(monitor: bool, port: int | None, stall_after: float) -> MonitorOptions:
    if not isinstance(monitor, bool):
        raise InputError(f"monitor must be True or False, not {monitor!r}; a port is monitor_port")
    if not isinstance(stall_after, int | float) or not 0 < stall_after <= math.inf:
        raise InputError(f"stall_after must be a number of seconds above 0, not {stall_after!r}")
    return MonitorOptions(0 if monitor and port is None else port, stall_after)
