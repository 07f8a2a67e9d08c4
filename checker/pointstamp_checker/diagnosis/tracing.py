"""Finding the line of users' code that changes something."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from pointstamp_checker.userland.places import Place, is_users, place_of


def line_that_changes(run: Callable[[], object], has_changed: Callable[[], bool]) -> Place | None:
    """Ask `has_changed` after each line of the run. None if no line of a user's does it."""
    latest: Place | None = None
    is_over = False

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        return None if is_over or not is_users(frame.f_code.co_filename) else on_line(frame, event)

    def on_line(frame: FrameType, event: str, argument: object = None) -> Any:
        nonlocal latest, is_over
        is_over = is_over or has_changed()
        if is_over:
            return None
        running = frame.f_back if event == "return" else frame
        latest = place_of(running) if running and is_users(running.f_code.co_filename) else None
        return on_line

    earlier = sys.gettrace()
    sys.settrace(on_call)
    try:
        run()
    finally:
        sys.settrace(earlier)
    return latest if is_over else None
