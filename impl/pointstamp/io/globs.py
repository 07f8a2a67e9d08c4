"""Patterns that stand for several files."""

import glob
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.io.options import options_of

_WILDCARD = re.compile(r"[*?[]")
_DIGITS = re.compile(r"([0-9]+)")


def is_glob(name: str) -> bool:
    """Neither a URL nor a file whose own name has such characters, like ``a[1].csv``, is one."""
    return bool(_WILDCARD.search(name)) and "://" not in name and not os.path.lexists(name)


def matches(pattern: str, folder: Path) -> list[str]:
    """The regular files that match, by name, with ``2.csv`` before ``10.csv``."""
    names = set(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return sorted((name for name in names if (folder / name).is_file()), key=_natural_order)


def refuse_reading_outputs(inputs: Mapping[str, object], outputs: Mapping[str, object]) -> None:
    """A pattern, or a followed file, would feed a job its own output: now, or on the next run."""
    for name, pattern in inputs.items():
        if not isinstance(pattern, str | os.PathLike):
            continue
        if not (is_glob(os.fspath(pattern)) or options_of(pattern).follow):
            continue
        for output, path in outputs.items():
            if isinstance(path, str | os.PathLike) and _covers(_parts(pattern), _parts(path)):
                raise InputError(
                    f"input {name!r} would read the output {output!r}, since {pattern} matches "
                    f"{path}; write it somewhere else"
                )


def _parts(path: str | os.PathLike[str]) -> tuple[str, ...]:
    return Path(os.path.realpath(os.path.expanduser(path))).parts  # noqa: PTH111


def _covers(pattern: tuple[str, ...], path: tuple[str, ...]) -> bool:
    if not pattern or not path:
        return pattern == path
    if pattern[0] == "**":
        return any(_covers(pattern[1:], path[start:]) for start in range(len(path) + 1))
    is_match = pattern[0] == path[0] or fnmatchcase(path[0], pattern[0])
    return is_match and _covers(pattern[1:], path[1:])


def _natural_order(name: str) -> tuple[list[str | int], str]:
    pieces = _DIGITS.split(name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
