"""Formulas as nested runs of pieces, between which a line may break.

A browser breaks the outermost run first, and only where the page is too narrow. Parentheses alone
carry the meaning, so no way of breaking it can change that.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pointstamp_checker.typesetting.notation import Level, Shown

_UNBROKEN = 30
"""A formula of no more characters than this stays in one piece."""


@dataclass(frozen=True)
class Run:
    """Pieces, each after a sign or none. A line may break before any of them."""

    pieces: tuple[tuple[str, "Shown | Run"], ...]
    level: Level
    denial: str = ""

    @property
    def latex(self) -> str:
        return " ".join(f"{sign} {piece.latex}".strip() for sign, piece in self.pieces)


Text = Shown | Run


def chain(sign: str, parts: Sequence[Text], level: Level) -> Text:
    first, *rest = (above(level, part) for part in parts)
    return joined([("", first), *((sign, part) for part in rest)], level)


def joined(pieces: Sequence[tuple[str, Text]], level: Level) -> Text:
    run = Run(tuple(pieces), level)
    return flat(run) if length(run) <= _UNBROKEN else run


def length(text: Text) -> int:
    """About how many characters wide it is."""
    visible = re.sub(r"\\math\w+|[{}\s]|\\;", "", text.latex)
    return len(re.sub(r"\\[a-zA-Z]+", "xx", visible))


def flat(text: Text) -> Shown:
    return Shown(text.latex, text.level, text.denial)


def with_denial(text: Text, denial: str) -> Text:
    return replace(text, denial=denial) if isinstance(text, Run) else text._replace(denial=denial)


def above(level: Level, text: Text) -> Text:
    """The text, in parentheses unless it holds together more tightly than this."""
    return text if text.level > level else bracketed(text, "(", ")")


def bracketed(text: Text, opening: str, closing: str) -> Text:
    if isinstance(text, Shown):
        return Shown(f"{opening} {text.latex} {closing}")
    return Run(((opening, _followed_by(text, closing)),), Level.ATOM)


def _followed_by(text: Text, closing: str) -> Text:
    if isinstance(text, Shown):
        return Shown(f"{text.latex} {closing}")
    *pieces, (sign, last) = text.pieces
    return replace(text, pieces=(*pieces, (sign, _followed_by(last, closing))))
