"""Values as JSON, and as text that is safe to show."""

import base64
import datetime
import html
import json
import math
from typing import Any


def json_of(value: Any) -> str:
    """JSON has no NaN or infinity, so they are null. Bytes are in base 64.

    >>> json_of({"speeds": [1.5, math.nan], "raw": b"ab", "lap": datetime.timedelta(minutes=1)})
    '{"speeds": [1.5, null], "raw": "YWI=", "lap": 60.0}'
    """
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def text_of(value: Any, width: int = 60) -> str:
    """A value in short, without the characters that could drive a terminal or spoil XML."""
    if isinstance(value, float):
        text = f"{value:.8g}"
    elif isinstance(value, bytes):
        text = f"<{len(value):,} bytes>"
    elif value is None or isinstance(value, int | list | dict):
        text = json_of(value)
    else:
        text = str(value if isinstance(value, str) else _simpler(value))
    short = text if len(text) <= width else f"{text[: width - 1]}…"
    return "".join(each if each.isprintable() else " " for each in short)


def markup_of(value: Any, width: int = 60) -> str:
    return html.escape(text_of(value, width))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _simpler(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_simpler)
