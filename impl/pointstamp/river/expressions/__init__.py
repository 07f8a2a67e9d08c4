"""The expressions and statements that River's languages share: syntax, types and translation."""

from pathlib import Path

EXPRESSIONS = Path(__file__).with_name("expressions.lark")
STATEMENTS = Path(__file__).with_name("statements.lark")
