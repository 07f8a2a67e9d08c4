"""A program's text, places in it, and errors that point at them."""

import codecs
import difflib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pointstamp import InputError

MAX_BYTES = 1 << 20
_SHOWN_EACH_SIDE = 60


class ProgramError(InputError):
    """A program is malformed or ill-typed. The message has its file, line, column and a caret."""


@dataclass(frozen=True)
class Source:
    name: str
    text: str = field(repr=False)

    @staticmethod
    def of(text: str, name: str = "<program>") -> "Source":
        """The text without a byte-order mark, and with plain line ends."""
        if len(text) > MAX_BYTES:
            raise ProgramError(f"{name} is too long; a program may have {MAX_BYTES:,} bytes")
        return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))

    @staticmethod
    def read(path: str | Path) -> "Source":
        """A file in UTF-8, in UTF-16 with its byte-order mark, or else in Windows-1252."""
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            raise ProgramError(f"there is no file {path}") from None
        except OSError as error:
            raise ProgramError(f"{path} cannot be read: {error.strerror}") from None
        if len(content) > MAX_BYTES:
            raise ProgramError(f"{path} is too long; a program may have {MAX_BYTES:,} bytes")
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for encoding in ["utf-16"] if is_wide else ["utf-8", "cp1252"]:
            try:
                return Source.of(content.decode(encoding), str(path))
            except UnicodeDecodeError:
                continue
        raise ProgramError(f"{path} is not text; save it as UTF-8")

    def span(self, start: int, end: int) -> "Span":
        return Span(self, start, end)


@dataclass(frozen=True)
class Span:
    """The characters from `start` up to `end`.

    >>> print(Source.of("a = 1\\nb = oops", "sum.cql").span(10, 14).error("what is this?"))
    sum.cql:2:5: what is this?
      b = oops
          ^^^^
    """

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def error(self, message: str) -> ProgramError:
        return ProgramError(self.describe(message))

    def unknown(self, what: str, known: Iterable[str]) -> ProgramError:
        """The error of a name that is none of those known."""
        return self.error(f"there is no {what} {self.text!r}{suggestion(self.text, known)}")

    def describe(self, message: str) -> str:
        """The place and the message, then the line with carets under this span."""
        line = "".join(map(_visible, self.source.text.split("\n")[self.line - 1]))
        at = self.column - 1
        before = line[max(0, at - _SHOWN_EACH_SIDE) : at]
        after = line[at : at + _SHOWN_EACH_SIDE]
        carets = "^" * max(1, _width(after[: self.end - self.start]))
        return f"{self}: {message}\n  {before}{after}\n  {' ' * _width(before)}{carets}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name.

    >>> suggestion("sped", ["speed", "trip"])
    "; did you mean 'speed'?"
    """
    by_folded = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name[:100].casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def _visible(character: str) -> str:
    """A tab would move the caret, and a control character could drive the terminal."""
    return character if character.isprintable() else " "


def _width(text: str) -> int:
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
