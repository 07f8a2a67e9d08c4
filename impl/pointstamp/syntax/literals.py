"""The values of numbers and quoted text."""

import math
import re

from pointstamp.syntax.source import Span

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_LARGEST_INTEGER = 2**63 - 1


def integer_at(span: Span) -> int:
    digits = span.text.lstrip("0") or "0"
    if len(digits) > len(str(_LARGEST_INTEGER)) or int(digits) > _LARGEST_INTEGER:
        raise span.error("this number does not fit in 64 bits")
    return int(digits)


def hexadecimal_at(span: Span) -> int:
    if (value := int(span.text, 16)) > _LARGEST_INTEGER:
        raise span.error("this number does not fit in 64 bits")
    return value


def float_at(span: Span) -> float:
    if math.isinf(value := float(span.text)):
        raise span.error("this number is too large for a float")
    return value


def text_at(span: Span) -> str:
    """What is between the quotes. An unknown escape is kept, as a regular expression needs it."""
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), span.text[1:-1])
