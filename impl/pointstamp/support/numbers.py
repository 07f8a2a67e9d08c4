"""Numbers with a decimal comma, or with their digits in groups."""

import pyarrow as pa
import pyarrow.compute as pc

# Spaces of three widths, and apostrophes, group digits whatever the decimal mark is.
_NEUTRAL = " \u00a0\u202f\u2009'\u2019"
_OTHER = {".": ",", ",": "."}
MARKS = tuple(_OTHER)


def fits(text: pa.Array, mark: str, is_whole: bool) -> pa.Array:
    """Which texts are numbers, or whole numbers, if the file has this decimal mark."""
    group = f"[{_OTHER[mark]}{_NEUTRAL}]"
    # India groups by hundreds above the first thousand.
    grouped = rf"[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    if is_whole:
        number = rf"(\d+|{grouped})([{mark}]0+)?"
    else:
        number = rf"((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    return pc.match_substring_regex(text, f"^[-+\u2212]?{number}$")


def standard(text: pa.Array, mark: str, is_whole: bool) -> pa.Array:
    """The texts that `fits` accepts, as a program would write them. The others are unchanged."""
    plain = pc.replace_substring_regex(text, rf"[{_OTHER[mark]}{_NEUTRAL}]|^\+", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
    if is_whole:
        plain = pc.replace_substring_regex(plain, r"\.0+$", "")
    return pc.if_else(fits(text, mark, is_whole), plain, text)


def plain_numbers(texts: pa.Array, decimal: str = ".") -> pa.Array:
    """Numbers as people write them with this decimal mark, respelt for ``float``. Others are null.

    >>> plain_numbers(pa.array(["1.234,5", "1.5", "none"]), decimal=",").to_pylist()
    ['1234.5', None, None]
    """
    plain = standard(texts, decimal, is_whole=False)
    return pc.if_else(fits(texts, decimal, is_whole=False), plain, None)


def reads_two_ways(text: pa.Array) -> pa.Array:
    """Which are like ``1,234`` or ``1.234``: a thousand times more under one mark."""
    return pc.match_substring_regex(text, r"^[-+\x{2212}]?[1-9]\d{0,2}[.,]\d{3}([eE][-+]?\d+)?$")


def marks_shown(text: pa.Array, is_whole: bool) -> set[str]:
    """The marks for which some value is a number under that mark alone."""
    text = text.filter(pc.invert(reads_two_ways(text)))
    fitting = {mark: fits(text, mark, is_whole) for mark in MARKS}
    return {m for m in MARKS if pc.any(pc.and_not(fitting[m], fitting[_OTHER[m]])).as_py()}
