"""A word is a run of letters and digits. Case and the way accents are stored do not matter."""

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.warp.fdb.columns import Elements


def split_words(texts: pa.Array) -> Elements:
    """Every word, with the position of its text."""
    lower = pc.utf8_lower(pc.utf8_normalize(texts, "NFD"))
    lower = pc.replace_substring(lower, "\N{GREEK SMALL LETTER FINAL SIGMA}", "\u03c3")
    lists = pc.split_pattern_regex(lower, r"[^\pL\pN\pM]+")
    words, positions = lists.flatten(), pc.list_parent_indices(lists)
    is_word = pc.not_equal(words, "")
    return Elements(words.filter(is_word), positions.filter(is_word).to_numpy())


def words_of(text: str) -> list[str]:
    return list(split_words(pa.array([text], pa.string())).values.to_pylist())
