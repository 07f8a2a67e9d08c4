"""The lines of a trace, as they are written."""

import json
import zlib
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from pointstamp.progress.stamps import Stamp
from pointstamp_spec.plan import Plan

FORMAT, VERSION = "pointstamp-trace", 1
SUPERVISOR_LOG = "supervisor"

Fields = dict[str, Any]

# A vertex may have made a time from NumPy's integers.
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=int)


class Log:
    """Numbers the steps of one process, and writes each at once."""

    def __init__(self, owner: int | str, write: Callable[[bytes], None]) -> None:
        self._owner = owner
        self._write = write
        self._steps = 0

    def add(self, action: str, fields: Fields) -> None:
        self._write(encode({"worker": self._owner, "seq": self._steps, "action": action, **fields}))
        self._steps += 1


def encode(fields: Fields) -> bytes:
    return f"{_ENCODER.encode(fields)}\n".encode()


def checksum(lines: bytes, so_far: int) -> int:
    """White space is left out, so that a change of line ends or of spacing changes nothing."""
    return zlib.crc32(lines.translate(None, b" \t\r\n"), so_far)


def written_time(time: Stamp | None) -> list[int] | None:
    return None if time is None else [time[0], *time[1]]


def header(plan: Plan, workers: int) -> Fields:
    stages = [
        {
            "name": stage.name,
            "role": stage.role.value,
            "depth": stage.depth,
            "inputs": stage.inputs,
            "outputs": stage.outputs,
            "starts": stage.starts,
        }
        for stage in plan.stages.values()
    ]
    edges = [
        {
            "name": edge.name,
            "source": edge.source,
            "target": edge.target,
            "crossings": [crossing.value for crossing in edge.crossings],
        }
        for edge in plan.edges.values()
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "note": f"pointstamp {version('pointstamp')}",
        "workers": workers,
        "stages": stages,
        "edges": edges,
    }
