"""Reading JSON that was stored or sent, which may be anything. Every fault is a `ValueError`."""

import json
from typing import Annotated, Any, TypeAlias

import msgspec

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]


def parse(text: bytes) -> Any:
    try:
        return json.loads(text.decode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def as_type(value: Any, kind: Any) -> Any:
    """A value from JSON, as an instance of an annotation.

    >>> as_type([1, ["a"]], tuple[Count, list[int]])
    Traceback (most recent call last):
    ValueError: Expected `int`, got `str` - at `$[1][0]`
    """
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ValueError(clipped(error)) from None


def clipped(cause: object, longest: int = 300) -> str:
    """A cause may quote a value of any length."""
    text = str(cause)
    return text if len(text) <= longest else f"{text[: longest // 2]}...{text[-longest // 2 :]}"
