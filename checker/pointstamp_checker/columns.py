"""Two histories in two columns."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

_WIDEST = 44
_ROWS_SHOWN = 12
_ROWS_BEFORE = 3


class Column(NamedTuple):
    title: str
    rows: Sequence[str]


def side_by_side(left: Column, right: Column, parting: int) -> list[str]:
    """All of short histories, and of long ones the rows around `parting`, which is marked.

    >>> print("\\n".join(side_by_side(Column("Here", "abc"), Column("There", "ac"), 1)))
        Here | There
        -----+------
        a    | a
      > b    | c
        c    |
    """
    rows = list(zip_longest(left.rows, right.rows, fillvalue=""))
    start = max(0, min(parting - _ROWS_BEFORE, len(rows) - _ROWS_SHOWN))
    shown = rows[start : start + _ROWS_SHOWN]
    titles = left.title, right.title
    widths = [min(_WIDEST, max(len(row[side]) for row in (titles, *shown))) for side in (0, 1)]

    lines = _row(titles, widths, is_marked=False)
    lines.append(f"    {'-' * widths[0]}-+-{'-' * widths[1]}")
    if start:
        lines.append(f"    ({start:,} earlier, the same in both)")
    for number, row in enumerate(shown, start):
        lines += _row(row, widths, is_marked=number == parting)
    if more := len(rows) - start - len(shown):
        lines.append(f"    ({more:,} more)")
    return lines


def _row(cells: tuple[str, str], widths: list[int], is_marked: bool) -> list[str]:
    lefts, rights = (textwrap.wrap(cell, _WIDEST, subsequent_indent="  ") for cell in cells)
    lines: list[str] = []
    for left, right in zip_longest(lefts, rights, fillvalue=""):
        margin = "  > " if is_marked and not lines else "    "
        lines.append(f"{margin}{left:<{widths[0]}} | {right}".rstrip())
    return lines
