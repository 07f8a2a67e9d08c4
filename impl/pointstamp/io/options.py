"""A path with options, which say what its name and its contents do not."""

import codecs
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from datetime import UTC, datetime
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.formats import format_named
from pointstamp.support.wording import shown

DATE_ORDERS = ("day-first", "month-first")
DATE_COUNTS = ("spreadsheet", "unix")

_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "space": " ",
}
_MARK_NAMES = {"point": ".", "comma": ","}
_SWITCHES = ("follow", "one_partition", "escape_formulas")


@dataclass(frozen=True)
class File:
    """A path with options, to bind to an input or an output.

    On the command line, ``File("a.csv", header_line=3)`` for the input ``rows`` is
    ``--input rows=a.csv --input-option rows.header-line=3``.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    format: str | None = None
    """The format, whatever the name ends in: an ending without its point, such as ``csv``."""
    encoding: str | None = None
    """An input's encoding, by Python's name for it, such as ``cp1252``."""
    separator: str | None = None
    """What separates an input's fields: one character, or a name such as ``tab``."""
    header_line: int | None = None
    """The line of an input that names its columns, from 1. Those above it are skipped."""
    decimal: str | None = None
    """An input's decimal mark: ``point`` or ``comma``."""
    dates: str | None = None
    """``day-first``, ``month-first``, ``spreadsheet``, ``unix``, or a pattern for `strptime`."""
    missing: Sequence[str] | None = None
    """What an input writes for a missing number or time, such as ``["NA", "NULL"]``."""
    follow: bool = False
    """Whether to go on reading an input as it grows, until the job is stopped."""
    one_partition: bool = False
    """Whether the files of a glob are one log, and so one partition of an input with event time."""
    escape_formulas: bool = False
    """Whether to keep a spreadsheet from taking an output's text for a formula."""

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike):
            raise InputError(f"a File needs a path, not {shown(self.path)}")
        for name in self._given():
            value = getattr(self, name)
            is_valid, expected = _CHECKS[name]
            if not is_valid(value):
                raise InputError(f"the option {_flag(name)} must be {expected}, not {shown(value)}")
        if self.missing is not None:
            object.__setattr__(self, "missing", tuple(text.strip() for text in self.missing))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)

    @property
    def _separator(self) -> str | None:
        return self.separator and _SEPARATOR_NAMES.get(self.separator, self.separator)

    @property
    def _decimal_mark(self) -> str | None:
        return self.decimal and _MARK_NAMES.get(self.decimal, self.decimal)

    def _given(self) -> list[str]:
        return [f.name for f in fields(self)[1:] if getattr(self, f.name) is not f.default]


NO_OPTIONS = File("")


def options_of(path: str | os.PathLike[str]) -> File:
    return path if isinstance(path, File) else NO_OPTIONS


def allow_only(options: File, allowed: Iterable[str], what: str) -> None:
    """An option that would have no effect is a mistake."""
    for name in options._given():
        if name not in allowed:
            raise InputError(f"the option {_flag(name)} does not apply to {what}")


def file_from_text(path: str, texts: Mapping[str, str]) -> File:
    """A `File` from options as the command line spells them."""
    values: dict[str, Any] = {}
    for flag, text in texts.items():
        name = flag.replace("-", "_")
        if name not in _CHECKS:
            known = ", ".join(map(_flag, _CHECKS))
            raise InputError(f"there is no option {shown(flag)}; there are: {known}")
        values[name] = text
        if name in _SWITCHES:
            values[name] = {"true": True, "false": False}.get(text.lower(), text)
        elif name == "missing":
            values[name] = text.split(",")
        elif name == "header_line" and text.isdecimal() and len(text) < 20:
            values[name] = int(text)
    return File(path, **values)


def _flag(name: str) -> str:
    return name.replace("_", "-")


def _is_format(name: Any) -> bool:
    return isinstance(name, str) and format_named(name) is not None


def _is_encoding(name: Any) -> bool:
    try:
        "a".encode(name)
        codecs.getincrementaldecoder(name)("replace").decode(b"a")
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _is_separator(text: Any) -> bool:
    if not isinstance(text, str):
        return False
    is_sign = len(text) == 1 and text.isascii() and not text.isalnum() and text not in '"\r\n\0'
    return is_sign or text in _SEPARATOR_NAMES


def _is_list_of_texts(texts: Any) -> bool:
    return isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)


def _is_spelling_of_dates(text: Any) -> bool:
    if text in DATE_ORDERS + DATE_COUNTS:
        return True
    # A pattern that left out part of the date would put every row in 1900, or in January.
    sample = datetime(2024, 11, 23, tzinfo=UTC)
    try:
        return datetime.strptime(sample.strftime(text), text).date() == sample.date()
    except Exception:
        return False


_SWITCH = (lambda value: isinstance(value, bool), "true or false")
_CHECKS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "format": (_is_format, "parquet, or txt, csv, tsv or jsonl with or without .gz"),
    "encoding": (_is_encoding, "a text encoding that Python knows, such as cp1252"),
    "separator": (_is_separator, "one ASCII sign, or comma, semicolon, tab, bar or space"),
    "header_line": (lambda line: type(line) is int and 1 <= line <= 10_000, "from 1 to 10000"),
    "decimal": (lambda mark: mark in (".", ",", "point", "comma"), "point or comma"),
    "dates": (
        _is_spelling_of_dates,
        "day-first, month-first, spreadsheet, unix, or a pattern of a whole date like %d/%m/%y",
    ),
    "missing": (_is_list_of_texts, "a list of texts, like ['NA', 'NULL']"),
    "follow": _SWITCH,
    "one_partition": _SWITCH,
    "escape_formulas": _SWITCH,
}
