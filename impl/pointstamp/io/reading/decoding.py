"""From a file's bytes to what the parsers take: UTF-8, with lines that end in LF or CRLF."""

import codecs
import io
import re
from typing import Any

from pointstamp.io.formats import Syntax

OPENING = 64 << 10
"""A file's encoding and line ends are told from its first line, or this many bytes of it."""

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    b"\x1f\x8b": "compressed with gzip; give it a name that ends in .gz",
    b"PK\x03\x04": "a zip archive or a workbook, not text",
    b"\xd0\xcf\x11\xe0": "a workbook, not text",
}
_QUOTED = re.compile(r'(?<![^,;|\t\r])"[^"]*+(?:""[^"]*+)*+"?')
_LONE_CR = re.compile(r"\r[^\r\n]")
# A byte that the encoding lacks becomes a lone surrogate, which no parser takes for UTF-8.
_KEEP_BYTE = "pointstamp-keep-byte"
_KEPT_BYTE = re.compile(rb"\xed[\xb0-\xb3][\x80-\xbf]")


class UndecodableError(Exception):
    """The file as a whole is not text in the encoding that was given or assumed."""


class Decoder:
    """Takes a file's bytes in any pieces."""

    def __init__(self, encoding: str, translates_cr: bool = False, is_marked: bool = False) -> None:
        self._settings = encoding, translates_cr, is_marked
        self.is_plain = codecs.lookup(encoding).name == "utf-8" and not translates_cr
        """Whether it leaves the bytes as they are."""
        self._decoder: Any = codecs.getincrementaldecoder(encoding)(_KEEP_BYTE)
        if translates_cr:
            self._decoder = io.IncrementalNewlineDecoder(self._decoder, translate=True)

    @property
    def state(self) -> Any:
        return *self._settings, self._decoder.getstate()

    @classmethod
    def from_state(cls, state: Any) -> "Decoder":
        decoder = cls(*state[:-1])
        decoder._decoder.setstate(state[-1])
        return decoder

    def or_else(self, encoding: str) -> "Decoder":
        """A decoder for this encoding, unless a byte-order mark has settled the matter."""
        return self if self._settings[2] else Decoder(encoding)

    def decode(self, data: bytes, is_last: bool) -> bytes:
        if self.is_plain:
            return data
        text: str = self._decoder.decode(data, is_last)
        return text.encode(errors="surrogatepass")


def decoder_for(
    opening: bytes, is_whole: bool, encoding: str | None, syntax: Syntax
) -> tuple[Decoder, int] | None:
    """A file's decoder and the length of its byte-order mark, or None until more is known."""
    is_whole = is_whole or len(opening) >= OPENING
    could_be_mark = any(mark.startswith(opening) for mark in [*_MARKS, *_NOT_TEXT])
    if could_be_mark and not is_whole:
        return None
    mark = next((mark for mark in _MARKS if opening.startswith(mark)), b"")
    encoding = _MARKS[mark] if mark else _unmarked_encoding(opening, encoding)
    text = opening[len(mark) : OPENING].decode(encoding, "replace")
    first_line, has_ended, _ = text.partition("\n")
    if not has_ended and not is_whole:
        return None
    if syntax is Syntax.TEXT:
        # Programs print a CR to draw a line again, so one LF is enough to show that it is no end.
        ends_in_cr = not has_ended and "\r" in first_line
    else:
        unquoted = _QUOTED.sub('""', first_line)
        ends_in_cr = bool(_LONE_CR.search(unquoted))
    return Decoder(encoding, ends_in_cr, bool(mark)), len(mark)


def undecodable_byte(data: bytes, position: int) -> str:
    """What is wrong with the first bytes that are not UTF-8."""
    if kept := _KEPT_BYTE.match(data, position):
        return f"byte 0x{_byte_of(kept)[0]:02x} is not text in the file's encoding"
    return (
        f"byte 0x{data[position]:02x} is not UTF-8; name the file's encoding with an option such "
        "as encoding=cp1252 (Western Windows) or encoding=latin-1"
    )


def readable(data: bytes | bytearray) -> str:
    """Some of a decoder's output as text, with any byte that is not text written like ``\\xe9``."""
    escaped = _KEPT_BYTE.sub(lambda kept: b"\\x%02x" % _byte_of(kept)[0], data)
    return escaped.decode(errors="backslashreplace")


def _unmarked_encoding(opening: bytes, given: str | None) -> str:
    for signature, what in _NOT_TEXT.items():
        if opening.startswith(signature):
            raise UndecodableError(f"the file is {what}")
    if given and codecs.lookup(given).name in ("utf-16", "utf-32"):
        raise UndecodableError(
            f"the file has no byte-order mark, so set the option encoding={given}-le or {given}-be"
        )
    # UTF-16 without a mark is often valid UTF-8, with a zero in every other byte.
    if not given and b"\0\0" in (opening[0:4:2], opening[1:4:2]) and any(opening[:4]):
        order = "le" if opening[0] else "be"
        raise UndecodableError(
            f"the file seems to be UTF-16; if it is, set the option encoding=utf-16-{order}"
        )
    return given or "utf-8"


def _keep_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


def _byte_of(kept: re.Match[bytes]) -> bytes:
    return bytes([ord(kept[0].decode(errors="surrogatepass")) - 0xDC00])


codecs.register_error(_KEEP_BYTE, _keep_byte)
