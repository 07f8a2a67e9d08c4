"""``stream://FOLDER/NAME?OPTION=VALUE&...``."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pointstamp.errors import InputError

DEFAULT_BACKLOG_MIB = 1024

_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_NAME_FORM = "up to 100 ASCII letters, digits and the signs _ . -, beginning with no . or -"

Option = tuple[Callable[[str], Any], str]
"""How to read a value, and what it must be like."""


@dataclass(frozen=True)
class Producing:
    folder: Path
    name: str | None = None
    productions: str = "strong"
    backlog: float = DEFAULT_BACKLOG_MIB


@dataclass(frozen=True)
class Consuming:
    folder: Path
    name: str | None = None
    duplicates: str = "drop"
    producers: tuple[str, ...] = ()
    bounded: bool = False
    unfit: str = "fail"


def producing(url: str) -> Producing:
    options: dict[str, Option] = {
        "name": (_name, _NAME_FORM),
        "productions": _choice("strong", "weak"),
        "backlog": (_positive, "a number of MiB above 0"),
    }
    return Producing(**_parse(url, "producer", options))


def consuming(url: str) -> Consuming:
    options: dict[str, Option] = {
        "name": (_name, _NAME_FORM),
        "duplicates": _choice("drop", "keep"),
        "producers": (lambda text: tuple(map(_name, text.split(","))), "names, like east,west"),
        "bounded": (lambda text: bool(["false", "true"].index(text.lower())), "true or false"),
        "unfit": _choice("fail", "skip"),
    }
    return Consuming(**_parse(url, "consumer", options))


def checked_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(f"a {what}'s name must be {_NAME_FORM}, not {name!r}")
    return name


def peer_name(given: str | None, role: str, end: str, job: str | None) -> str:
    """`end` is the name of the job's input or output."""
    if given is None and job is None:
        raise InputError(
            f"without checkpoints, nothing says which {role} of its stream {end!r} is when it "
            "comes back. Add name=NAME to its URL, or give --checkpoint-dir"
        )
    return given or re.sub(r"\W", "_", end[:60], flags=re.ASCII) + f"-{job}"


def _parse(url: str, role: str, known: Mapping[str, Option]) -> dict[str, Any]:
    scheme, _, rest = url.partition("://")
    place, _, query = rest.partition("?")
    folder, slash, stream = unquote(place).rpartition("/")
    if scheme.lower() != "stream" or not slash or "\0" in folder:
        raise InputError(f"{url!r} names no stream; write it as stream://FOLDER/NAME")
    parent = Path(os.path.expanduser(folder or "/")).absolute()  # noqa: PTH111
    values: dict[str, Any] = {}
    for option in filter(None, query.split("&")):
        name, _, text = option.partition("=")
        if name not in known:
            raise InputError(f"a stream's {role} has no option {name!r}; it has {', '.join(known)}")
        if name in values:
            raise InputError(f"the stream's option {name} is given twice")
        read, form = known[name]
        try:
            values[name] = read(unquote(text))
        except ValueError:
            raise InputError(f"the stream's option {name} must be {form}, not {text!r}") from None
    return {"folder": parent / checked_name(stream, "stream"), **values}


def _choice(*words: str) -> Option:
    return lambda text: words[words.index(text.lower())], " or ".join(words)


def _name(text: str) -> str:
    if not _NAME.fullmatch(text):
        raise ValueError(text)
    return text


def _positive(text: str) -> float:
    if not float(text) > 0:
        raise ValueError(text)
    return float(text)
