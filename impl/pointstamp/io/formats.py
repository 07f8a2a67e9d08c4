"""The file formats, and the endings that name them."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from pointstamp.errors import InputError


class Syntax(Enum):
    TEXT = auto()
    CSV = auto()
    TSV = auto()
    JSON_LINES = auto()
    PARQUET = auto()
    CONSOLE = auto()
    """Only written: a string is a line, and any other record is a line of JSON."""


DELIMITERS = {Syntax.CSV: ",", Syntax.TSV: "\t"}

_SYNTAXES = {
    ".txt": Syntax.TEXT,
    ".log": Syntax.TEXT,
    ".csv": Syntax.CSV,
    ".tsv": Syntax.TSV,
    ".jsonl": Syntax.JSON_LINES,
    ".parquet": Syntax.PARQUET,
}


@dataclass(frozen=True)
class Format:
    syntax: Syntax
    ending: str = ""
    escapes_formulas: bool = False
    is_assumed: bool = False
    """Whether nothing has named it, so that the first line may show another."""

    @property
    def gzipped(self) -> bool:
        return self.ending.endswith(".gz")


UNNAMED = Format(Syntax.TEXT, is_assumed=True)
"""Of standard input, and of a pipe with no ending."""

_FORMATS = {
    ending + compression: Format(syntax, ending + compression)
    for ending, syntax in _SYNTAXES.items()
    for compression in (("",) if syntax is Syntax.PARQUET else ("", ".gz"))
}

PARTS_BY_DEFAULT = _FORMATS[".jsonl"]

_PART = re.compile(r"part-([0-9]{8,})(\..+)")


def format_named(option: str) -> Format | None:
    """The format for a value of the option ``format``, which is an ending without its point."""
    return _FORMATS.get("." + option.lower().removeprefix(".").replace("text", "txt"))


def format_of(name: str, option: str | None = None) -> Format | None:
    """The format that the option gives, or else that the name ends in, whatever the letter case.

    >>> format_of("Edges.CSV.gz").ending
    '.csv.gz'
    >>> format_of("edges.gz", "tsv").ending
    '.tsv.gz'
    """
    lowered = name.lower()
    if option:
        compressed = format_named(option + ".gz") if lowered.endswith(".gz") else None
        return compressed or format_named(option)
    return next((form for ending, form in _FORMATS.items() if lowered.endswith(ending)), None)


def unknown_ending(name: str) -> InputError:
    return InputError(
        f"cannot tell the format of {name}: its name must end in .parquet, "
        "or in .txt, .log, .csv, .tsv or .jsonl, with or without .gz; "
        "or else give the option format, as in --input-option NAME.format=txt, "
        "--output-option NAME.format=csv or ps.File(path, format='txt')"
    )


def part_name(epoch: int, form: Format) -> str:
    """The name of the file that holds an epoch in a folder of parts."""
    return f"part-{epoch:08d}{form.ending}"


def part_epoch(name: str) -> int | None:
    """The epoch, if `part_name` could have given this name."""
    match = _PART.fullmatch(name)
    return int(match[1]) if match and match[2] in _FORMATS else None


def parts_in(folder: Path) -> list[Path]:
    """The parts in a folder, in order of epoch."""
    numbered = [
        (epoch, path)
        for path in folder.iterdir()
        if (epoch := part_epoch(path.name)) is not None and path.is_file()
    ]
    return [path for _, path in sorted(numbered)]
