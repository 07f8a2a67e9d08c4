"""Filling in a notation, with parentheses wherever a reader could group it in another way.

Few conventions are relied on: the order of `Level`, and that sums read from the left.
"""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple


class Level(IntEnum):
    """How tightly a formula holds together, loosest first."""

    BINDER = auto()
    IMPLICATION = auto()
    CONNECTIVE = auto()
    NEGATION = auto()
    RELATION = auto()
    OPERATION = auto()
    SUM = auto()
    ATOM = auto()


class Shown(NamedTuple):
    latex: str
    level: Level = Level.ATOM
    denial: str = ""
    """Its negation, if a stroke through one sign says that."""


_SLOT = re.compile(r"#(\d)")
_TOKEN = re.compile(r"#\d|\\[a-zA-Z]+|\\.|\w+|\S")
_OPENING = {"(", "[", "{", r"\{", r"\langle"}
_CLOSING = {")", "]", "}", r"\}", r"\rangle"}
_RELATIONS = {"=", "<", ">", *(rf"\{name}" for name in ("neq", "leq", "geq", "in", "subseteq"))}
_DENIALS = {"=": r"\neq", r"\neq": "=", r"\in": r"\notin"}
_GROUP = "()"


def fill(notation: str, arguments: Sequence[Shown], is_claim: bool) -> Shown:
    """In a notation, ``#1`` stands for the first argument. A claim is true or false."""
    outline = _outline(notation)
    level = _level(outline, is_claim)
    if notation.startswith("(#1)[") and arguments[0].level is Level.ATOM:
        notation = notation.replace("(#1)", "#1", 1)

    def filled(text: str) -> str:
        def argument(slot: re.Match[str]) -> str:
            shown = arguments[int(slot[1]) - 1]
            before, after = _TOKEN.findall(text[: slot.start()]), _TOKEN.findall(text[slot.end() :])
            return shown.latex if _stands_bare(shown, before, after, level) else f"({shown.latex})"

        return _SLOT.sub(argument, text)

    signs = [token for token in outline if token in _RELATIONS]
    if level is Level.RELATION and len(signs) == 1 and signs[0] in _DENIALS:
        left, *right = notation.split(f" {signs[0]} ")
        if len(right) == 1:
            struck = f"{left} {_DENIALS[signs[0]]} {right[0]}"
            return Shown(filled(notation), level, filled(struck))
    return Shown(filled(notation), level)


def negated(claim: Shown) -> Shown:
    if claim.denial:
        return Shown(claim.denial, claim.level, claim.latex)
    operand = claim.latex if claim.level is Level.ATOM else f"({claim.latex})"
    return Shown(rf"\neg {operand}", Level.NEGATION)


def _outline(notation: str) -> list[str]:
    """The tokens outside all brackets, with one for each bracketed group."""
    tokens, depth = [], 0
    for token in _TOKEN.findall(re.sub(r"^\|(#\d)\|$", r"(\1)", notation)):
        if depth == 0:
            tokens.append(_GROUP if token in _OPENING else token)
        depth += (token in _OPENING) - (token in _CLOSING)
    return tokens


def _level(outline: Sequence[str], is_claim: bool) -> Level:
    if set(outline[1:]) <= {_GROUP, "_", "^", "'"}:
        return Level.ATOM
    if is_claim:
        return Level.CONNECTIVE if {r"\land", r"\lor"} & set(outline) else Level.RELATION
    return Level.SUM if set(outline[1::2]) <= {"+", "-"} else Level.OPERATION


def _stands_bare(argument: Shown, before: list[str], after: list[str], host: Level) -> bool:
    left, right = "".join(before[-1:]), "".join(after[:1])
    opens = left in {*_OPENING, ",", "|"} and (left != "{" or before[-2:-1] in (["_"], ["^"]))
    closes = right in {*_CLOSING, ",", "|"}
    if argument.level is Level.ATOM or (opens and closes):
        return True
    if host is Level.CONNECTIVE and {left, right} <= {"", r"\land", r"\lor"}:
        return argument.level > Level.CONNECTIVE
    if host is Level.SUM:
        return argument.level is Level.SUM and not left
    beside_relation = {left, right} <= {"", *_RELATIONS, r"\notin"}
    return beside_relation and argument.level > Level.RELATION
