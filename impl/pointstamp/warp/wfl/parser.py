"""From text to a syntax tree."""

from pathlib import Path

from lark import Token

from pointstamp.syntax.parsing import Grammar

GRAMMAR = Grammar(Path(__file__).with_name("wfl.lark"))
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


def name_of(token: Token) -> str:
    """Any name can be written between backticks."""
    return str(token).strip("`")


def spelled(name: str) -> str:
    is_keyword = name in KEYWORDS or name.upper() in KEYWORDS
    return name if name.isidentifier() and not is_keyword else f"`{name}`"
