"""Places in users' code."""

import linecache
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import pointstamp
import pointstamp_model
import pointstamp_spec
from pointstamp.dataflow.flow import blueprint_of

_CHECKER = Path(__file__).parents[1]
_RUNTIME = Path(pointstamp.__file__).parent
_OURS = [_CHECKER, _RUNTIME, *(Path(p.__path__[0]) for p in (pointstamp_model, pointstamp_spec))]
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_LONGEST_LINE = 100


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        path = Path(self.file)
        short = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        code = linecache.getline(self.file, self.line).strip()[:_LONGEST_LINE]
        return f"{short}, line {self.line}" + (f": {code}" if code else "")


def quoted(place: Place | None) -> str:
    """A line of its own, to follow a sentence."""
    return f"\n    {place}" if place else ""


@cache
def is_ours(file: str) -> bool:
    path = Path(file)
    return any(map(path.is_relative_to, _OURS)) and not path.is_relative_to(_RUNTIME / "examples")


@cache
def is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


@cache
def is_standard(file: str) -> bool:
    is_there = Path(file).is_relative_to(_STANDARD_LIBRARY) and not is_installed(file)
    return is_there or file.startswith("<frozen ")


def is_users(file: str) -> bool:
    return not (is_ours(file) or is_standard(file) or is_installed(file))


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def definition_of(function: object) -> Place | None:
    """Where a user's function is defined, below its decorators."""
    code = getattr(function, "__code__", None)
    if code is None or is_ours(code.co_filename):
        return None
    line = code.co_firstlineno
    while linecache.getline(code.co_filename, line).lstrip().startswith("@"):
        line += 1
    return Place(code.co_filename, line)


def declaration_of(flow: pointstamp.Dataflow, operator: str) -> Place | None:
    """The line that added an operator or a loop to the flow."""
    place = blueprint_of(flow).builder.places.get(operator)
    return Place(*place) if place and not is_ours(place[0]) else None


def place_of(frame: FrameType) -> Place:
    return Place(frame.f_code.co_filename, frame.f_lineno or frame.f_code.co_firstlineno)
