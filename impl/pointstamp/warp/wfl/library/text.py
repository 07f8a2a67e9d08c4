"""Text. Integers count characters from 0, and regular expressions are those of RE2."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import flags, kept
from pointstamp.warp.fdb.words import split_words, words_of
from pointstamp.warp.wfl.rowwise import row_by_row
from pointstamp.warp.wfl.signatures import INTEGER, SINGLE, TEXT, Function, fixed, list_of
from pointstamp.warp.wfl.types import Type

_TEXTS = pa.list_(pa.string())
_LONGEST = 2**31 - 1


def _concatenate(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")


def _substring(texts: pa.Array, start: int, end: int = _LONGEST) -> pa.Array:
    start, end = (max(-_LONGEST, min(each, _LONGEST)) for each in (start, end))
    return pc.utf8_slice_codeunits(texts, start, end)


def _replace(texts: pa.Array, old: str, new: str) -> pa.Array:
    return pc.replace_substring(texts, old, new) if old else texts


def _split(texts: pa.Array, separator: str | None = None) -> pa.Array:
    if separator is not None:
        return pc.split_pattern(texts, separator)
    pieces = pc.utf8_split_whitespace(texts)
    return kept(pieces, flags(pc.not_equal(pieces.flatten(), "")))


def _has_words(texts: pa.Array, wanted: str) -> pa.Array:
    words, rows = split_words(texts)
    assert rows is not None
    found = np.ones(len(texts), np.bool_)
    for word in set(words_of(wanted)):
        found &= np.bincount(rows[flags(pc.equal(words, word))], minlength=len(texts)) > 0
    return pa.array(found, mask=flags(texts.is_null()))


def _extract(texts: pa.Array, pattern: str) -> pa.Array:
    """The first group, or else the whole match."""
    groups = pc.extract_regex(texts, _with_named_groups(pattern))
    return pc.struct_field(groups, [min(1, groups.type.num_fields - 1)])


def _with_named_groups(pattern: str) -> str:
    """Arrow takes only groups that have names."""

    def named(found: re.Match[str]) -> str:
        return f"(?P<group{found.start()}>" if found[0] == "(" else found[0]

    return re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\((?!\?)", named, f"({pattern})")


def _checked(result: Type) -> Callable[..., Type]:
    def rule(_: Type, pattern: str, *others: Any) -> Type:
        try:
            pc.match_substring_regex(pa.array([""]), pattern)
        except pa.ArrowInvalid as error:
            raise InputError(str(error).replace("Invalid", "this is not a", 1)) from None
        return result

    return rule


def _search(name: str, kernel: Any, in_python: Callable[[str, str], bool]) -> list[Function]:
    return [
        Function(name, (TEXT, fixed(TEXT)), pa.bool_(), kernel),
        Function(name, (TEXT, TEXT), pa.bool_(), row_by_row(in_python, pa.bool_())),
    ]


FUNCTIONS = [
    Function("+", (TEXT, TEXT), pa.string(), _concatenate, takes_scalars=True),
    Function("string", (SINGLE,), pa.string(), lambda values: values.cast(pa.string())),
    Function("len", (TEXT,), pa.int64(), pc.utf8_length),
    Function("lower", (TEXT,), pa.string(), pc.utf8_lower),
    Function("upper", (TEXT,), pa.string(), pc.utf8_upper),
    Function("trim", (TEXT,), pa.string(), pc.utf8_trim_whitespace),
    *_search("contains", pc.match_substring, str.__contains__),
    *_search("starts_with", pc.starts_with, str.startswith),
    *_search("ends_with", pc.ends_with, str.endswith),
    *_search("has_words", _has_words, lambda text, words: {*words_of(words)} <= {*words_of(text)}),
    Function("substring", (TEXT, fixed(INTEGER), fixed(INTEGER)), pa.string(), _substring, 1),
    Function(
        "substring",
        (TEXT, INTEGER, INTEGER),
        pa.string(),
        row_by_row(lambda text, start, end=None: text[start:end], pa.string()),
        optional=1,
    ),
    Function("replace", (TEXT, fixed(TEXT), fixed(TEXT)), pa.string(), _replace),
    Function("split", (TEXT, fixed(TEXT)), _TEXTS, _split, optional=1),
    Function("join", (list_of(TEXT), TEXT), pa.string(), pc.binary_join),
    Function("matches", (TEXT, fixed(TEXT)), _checked(pa.bool_()), pc.match_substring_regex),
    Function("extract", (TEXT, fixed(TEXT)), _checked(pa.string()), _extract),
    Function(
        "replace_matches",
        (TEXT, fixed(TEXT), fixed(TEXT)),
        _checked(pa.string()),
        pc.replace_substring_regex,
    ),
]
