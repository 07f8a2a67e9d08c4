"""Patterns that stand for several files."""

import glob
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.io.formats import PARTS_BY_DEFAULT, format_of, part_name
from pointstamp.io.options import options_of
from pointstamp.io.s3.urls import Address, address_of, is_s3

_WILDCARD = re.compile(r"[*?[]")
_DIGITS = re.compile(r"([0-9]+)")


def is_glob(name: str) -> bool:
    """Neither a URL nor a file whose own name has such characters, like ``a[1].csv``, is one."""
    return bool(_WILDCARD.search(name)) and "://" not in name and not os.path.lexists(name)


def matches(pattern: str, folder: Path) -> list[str]:
    """The regular files that match, by name, with ``2.csv`` before ``10.csv``."""
    names = set(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return sorted((name for name in names if (folder / name).is_file()), key=natural_order)


def literal_start(pattern: str) -> str:
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def key_matches(pattern: str, key: str) -> bool:
    """As `matches` would have it, if the key of an object were the path of a file.

    >>> [key_matches("a/**/*.csv", key) for key in ("a/1.csv", "a/b/2.csv", "a/.3.csv", "b/4.csv")]
    [True, True, False, False]
    """
    wanted, parts = tuple(pattern.split("/")), tuple(key.split("/"))
    dotted = [part for part in wanted if part.startswith(".")]
    is_hidden = any(
        part.startswith(".") and not any(_covers((each,), (part,)) for each in dotted)
        for part in parts
    )
    return bool(parts[-1]) and not is_hidden and _covers(wanted, parts)


def refuse_reading_outputs(inputs: Mapping[str, object], outputs: Mapping[str, object]) -> None:
    """A pattern, or a followed file, would feed a job its own output: now, or on the next run."""
    for name, pattern in inputs.items():
        if not isinstance(pattern, str | os.PathLike):
            continue
        for output, path in outputs.items():
            if not isinstance(path, str | os.PathLike):
                continue
            if any(_would_read(pattern, each) for each in _written_at(path)):
                raise InputError(
                    f"input {name!r} would read the output {output!r}, since {pattern} matches "
                    f"{path}; write it somewhere else"
                )


def _written_at(path: str | os.PathLike[str]) -> list[str]:
    """The output's own name, and for a folder also that of its first part."""
    name = os.fspath(path)
    if not name.endswith("/"):
        return [name]
    form = format_of(name.rstrip("/"), options_of(path).format) or PARTS_BY_DEFAULT
    return [name, name + part_name(0, form)]


def _would_read(pattern: str | os.PathLike[str], path: str | os.PathLike[str]) -> bool:
    if is_s3(pattern) or is_s3(path):
        return is_s3(pattern) and is_s3(path) and _holds(address_of(pattern), address_of(path))
    is_open = is_glob(os.fspath(pattern)) or options_of(pattern).follow
    return is_open and _covers(_parts(pattern), _parts(path))


def _holds(pattern: Address, output: Address) -> bool:
    if pattern.bucket != output.bucket:
        return False
    if _WILDCARD.search(pattern.key):
        return key_matches(pattern.key, output.key)
    return pattern.as_prefix() == output.parent()


def _parts(path: str | os.PathLike[str]) -> tuple[str, ...]:
    return Path(os.path.realpath(os.path.expanduser(path))).parts  # noqa: PTH111


def _covers(pattern: tuple[str, ...], path: tuple[str, ...]) -> bool:
    if not pattern or not path:
        return pattern == path
    if pattern[0] == "**":
        return any(_covers(pattern[1:], path[start:]) for start in range(len(path) + 1))
    is_match = pattern[0] == path[0] or fnmatchcase(path[0], pattern[0])
    return is_match and _covers(pattern[1:], path[1:])


def natural_order(name: str) -> tuple[list[str | int], str]:
    pieces = _DIGITS.split(name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
