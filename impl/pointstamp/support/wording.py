"""Parts of messages. They stay short, whatever the data that they quote."""

import reprlib
from collections.abc import Sequence

_MOST_NAMES = 12
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60
_SHORT.maxlevel = 2


def shown(value: object) -> str:
    """A value as Python would print it, with long parts cut out."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # An integer of thousands of digits.
        return f"<{type(value).__name__}>"


def listed(names: Sequence[str]) -> str:
    """The first few of some column names."""
    first = ", ".join(map(shown, names[:_MOST_NAMES]))
    return first if len(names) <= _MOST_NAMES else f"{first} and {len(names) - _MOST_NAMES} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def first_line(error: Exception) -> str:
    """The start of a library's message."""
    return str(error).strip().partition("\n")[0][:200]
