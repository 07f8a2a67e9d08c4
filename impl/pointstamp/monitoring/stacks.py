"""Where another thread is, in the user's code."""

import sys
import traceback
from functools import cache
from itertools import dropwhile

from pointstamp.errors import is_own_file

_MOST_FRAMES = 6

_is_own = cache(is_own_file)


def user_stack(thread: int | None) -> list[str]:
    """The calls that pointstamp has led to, innermost last."""
    innermost = sys._current_frames().get(thread or 0)
    if innermost is None:
        return []
    frames = [(frame.f_code, line) for frame, line in traceback.walk_stack(innermost)]
    called = dropwhile(lambda frame: not _is_own(frame[0].co_filename), reversed(frames))
    lines = [
        f"{code.co_filename}:{line} in {code.co_name}"
        for code, line in called
        if not _is_own(code.co_filename)
    ]
    if len(lines) > _MOST_FRAMES:
        # The first are the user's own, and the last show what a library is blocked on.
        lines[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2] = ["..."]
    return lines
