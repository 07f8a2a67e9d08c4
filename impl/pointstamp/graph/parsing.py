"""Reads ids from text, and notices where integers may have been spoilt on their way to a file."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.graph.arrays import WIDE_DIGITS, WIDE_INTEGER

INTEGER = rf"^(0|-?[1-9][0-9]{{0,{WIDE_DIGITS - 1}}})$"

# What spreadsheets and data frames write for an integer, and for a gap.
_RESPELT = r"\d+[.,]0+|\d{1,3}([,'\p{Zs}]\d{3})+|\d{1,3}(\.\d{3}){1,2}|\d([.,]\d+)?e\+\d+"
_GAP = r"-|\?|n/?a|<na>|nan|none|null|\\N|inf|#[a-z/0]+[!?]|#n/a"
_NO_NAME = rf"(?i)^-?({_RESPELT}|{_GAP})$|{INTEGER}"
# The first two words of the headers and comments that edge lists have.
_NO_EDGE = (
    r"(?i)^(%|//)|^(node|vertex|id|(node|id)_?1 (node|id)_?2)$"
    r"|^(src|source|from)_?(node)?_?(id)? (dst|dest|destination|target|to)_?(node)?_?(id)?$"
)


def parsed(text: pa.Array) -> pa.Array:
    """Integers, if each would be written as it was read. Otherwise the text, trimmed."""
    with suppress(pa.ArrowInvalid):
        numbers = text.cast(pa.int64())
        # Arrow also takes 007, 0x7 and -0. Looking for those is quicker than the pattern.
        after_zero = pc.binary_length(text.filter(pc.starts_with(text, "0")))
        if pc.max(after_zero).as_py() in (None, 1) and not pc.starts_with(text, "-0").true_count:
            return numbers
    text = pc.utf8_trim_whitespace(text)
    if pc.match_substring_regex(text, INTEGER).false_count:
        return text
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.int64())
    return text.cast(WIDE_INTEGER)


def doubtful_row(ids: list[pa.Array]) -> str | None:
    """A row that is not of integers, unless some row shows that these ids are meant as text."""
    rows = pc.binary_join_element_wise(*ids, " ")
    may_be_edge = pc.invert(pc.match_substring_regex(rows, _NO_EDGE))
    for column in ids:
        if pc.and_not(may_be_edge, pc.match_substring_regex(column, _NO_NAME)).true_count:
            return None
    odd = (rows.filter(pc.invert(pc.match_substring_regex(column, INTEGER))) for column in ids)
    least: str | None = pc.min(pa.chunked_array(odd)).as_py()
    return least
