"""Generating, compiling and running Spin's verifier of `relay.pml`."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

MODEL = Path(__file__).with_name("relay.pml")

# The blank state before `begin`.
EXTRA_STATES = 1
# `begin`, `finish` in the one final state, and the first state, which Spin counts as a transition.
EXTRA_TRANSITIONS = 3

_NO_REDUCTIONS_IN_SPIN = ["-o1", "-o2", "-o3"]
_COMPILER_FLAGS = ["-w", "-DSAFETY", "-DNOREDUCE", "-DVECTORSZ=4096"]


class Size(NamedTuple):
    epochs: int
    rounds: int
    in_flight: int
    """The most announcements on one channel, or 0 for any number."""


class Verification(NamedTuple):
    stored: int
    transitions: int
    """These two are as Spin prints them."""
    failed_assertions: set[str]
    errors: int
    seconds_to_build: float
    seconds_to_search: float

    @property
    def counts(self) -> tuple[int, int]:
        """The states and transitions of the rules."""
        return self.stored - EXTRA_STATES, self.transitions - EXTRA_TRANSITIONS


def missing_programs() -> list[str]:
    return [program for program in ("spin", "gcc") if not shutil.which(program)]


def verify(size: Size, switches: Sequence[str] = (), optimisation: str = "-O2") -> Verification:
    """Searches every state, also after an error. The model lists the `switches`."""
    macros = [f"-D{name.upper()}={value}" for name, value in size._asdict().items()]
    macros += [f"-D{switch}" for switch in switches]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(MODEL, folder)
        began = time.perf_counter()
        _run(folder, "spin", "-a", *_NO_REDUCTIONS_IN_SPIN, *macros, MODEL.name)
        _run(folder, "gcc", optimisation, *_COMPILER_FLAGS, "-o", "pan", "pan.c")
        built = time.perf_counter()
        output = _run(folder, "./pan", "-n", "-c0", "-w20")
        ended = time.perf_counter()
    if "Search not completed" in output or "max search depth too small" in output:
        raise RuntimeError(f"Spin's search was cut short:\n{output}")
    return Verification(
        stored=_number(r"(\S+) states, stored", output),
        transitions=_number(r"(\S+) transitions", output),
        failed_assertions=set(re.findall(r"assertion violated (.*) \(at depth", output)),
        errors=_number(r"errors: (\d+)", output),
        seconds_to_build=built - began,
        seconds_to_search=ended - built,
    )


def _run(folder: str, *command: str) -> str:
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{finished.stdout}{finished.stderr}")
    return finished.stdout


def _number(pattern: str, output: str) -> int:
    found = re.search(pattern, output)
    if found is None:
        raise RuntimeError(f"Spin printed nothing like {pattern!r}:\n{output}")
    return int(found[1])
