"""How a job is spread over a cluster."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from pointstamp.errors import InputError

Placement = Literal["spread", "pack"]
PLACEMENTS = ("spread", "pack")

DEFAULT_RAY_WAIT = 10.0
DEFAULT_NODE_TIMEOUT = 2.0
LEAST_NODE_TIMEOUT = 0.5

_HOST_AND_PORT = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):([0-9]{1,5})")


class ClusterArguments(TypedDict, total=False):
    """The keyword arguments of `run` and `start` that are about several machines."""

    ray: str | None
    placement: Placement | None
    ray_wait: float | None
    node_timeout: float | None
    tls: bool | None


@dataclass(frozen=True)
class ClusterOptions:
    ray: str
    placement: Placement = "spread"
    ray_wait: float = DEFAULT_RAY_WAIT
    node_timeout: float = DEFAULT_NODE_TIMEOUT
    tls: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.ray, str):
            raise InputError(f"ray must be HOST:PORT or 'auto', not {self.ray!r}")
        if "://" in self.ray:
            raise InputError(
                "--ray takes the head's HOST:PORT, or auto, and not a URL. A job's command has to "
                "run on a node of the cluster: from outside, start it with `ray job submit`"
            )
        if self.ray != "auto" and self.head is None:
            raise InputError(f"--ray takes the head's HOST:PORT, or auto, not {self.ray!r}")
        if self.placement not in PLACEMENTS:
            raise InputError(f"placement must be spread or pack, not {self.placement!r}")
        for name, least in ("ray_wait", 1), ("node_timeout", LEAST_NODE_TIMEOUT):
            seconds = getattr(self, name)
            if not isinstance(seconds, int | float) or not least <= seconds < math.inf:
                raise InputError(f"{name} must be {least} or more seconds, not {seconds!r}")

    @property
    def head(self) -> tuple[str, int] | None:
        """The host and the port of Ray's head, if they are given."""
        match = _HOST_AND_PORT.fullmatch(self.ray)
        if not match or not 0 < int(match[3]) < 65536:
            return None
        return match[1] or match[2], int(match[3])


def cluster_options(arguments: dict[str, Any]) -> ClusterOptions | None:
    """Takes those that are about the cluster out of `arguments`."""
    taken = {name: arguments.pop(name, None) for name in ClusterArguments.__annotations__}
    given = {n: value for n, value in taken.items() if value is not None and value is not False}
    if given and "ray" not in given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --ray")
    return ClusterOptions(**given) if given else None
