"""From text to a syntax tree."""

import re
from functools import lru_cache
from pathlib import Path

from lark import Token, Tree

from pointstamp.syntax.parsing import Grammar
from pointstamp.syntax.source import ProgramError, Source

_GRAMMAR = Grammar(Path(__file__).with_name("wfl.lark"))
KEYWORDS = (
    "def",
    "import",
    "if",
    "else",
    "true",
    "false",
    "null",
    "AND",
    "OR",
    "NOT",
    "IN",
    "BETWEEN",
)


@lru_cache(maxsize=16)
def parsed(source: Source) -> Tree[Token]:
    """Recent trees are kept, so none may be changed."""
    try:
        return _GRAMMAR.parse(source)
    except ProgramError as error:
        mistaken = r"(?<=: '=' is not expected here).*"
        raise ProgramError(re.sub(mistaken, "; to compare, use ==", str(error), count=1)) from None


def name_of(token: Token) -> str:
    """Any name can be written between backticks."""
    return str(token).strip("`")


def spelled(name: str) -> str:
    is_keyword = name in KEYWORDS or name.upper() in KEYWORDS
    return name if name.isidentifier() and not is_keyword else f"`{name}`"
