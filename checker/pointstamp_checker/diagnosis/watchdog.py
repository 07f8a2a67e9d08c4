"""Interrupting a callback that never returns.

A thread looks at the checker's stack a few times a second, so a step pays nothing for it.
"""

import ctypes
import os
import reprlib
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from pointstamp import InputError
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.userland.interception import CallbackBreachError
from pointstamp_checker.userland.places import is_ours, is_users, outwards, place_of, quoted
from pointstamp_spec.properties import TERMINATION
from pointstamp_spec.vertex import Vertex

STUCK = "stuck callback"
DEFAULT_CALLBACK_SECONDS = 5.0

_LOOKS_PER_LIMIT = 20
_CALLBACKS = ("on_start", "on_recv", "on_batch", "on_notify")
# Nothing else uses this signal, and one that comes late is ignored.
_SIGNAL = signal.SIGURG

_watching: dict[tuple[int, int], "_Watch"] = {}
"""By process and thread."""


@contextmanager
def watchdog(seconds: float | None = None) -> Iterator[None]:
    """Raise a breach of termination in any call of users' code that lasts this long.

    Within another watchdog it does nothing. In a forked process it keeps its parent's limit.
    """
    if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError(f"callback_seconds must be a number above 0, not {seconds!r}")
    key = os.getpid(), threading.get_ident()
    if key in _watching:
        yield
        return
    inherited = (watch.limit for (pid, _), watch in _watching.items() if pid != os.getpid())
    watch = _Watch(seconds or next(inherited, DEFAULT_CALLBACK_SECONDS))
    with ExitStack() as stack:
        if watch.is_on_main_thread:
            earlier = signal.signal(_SIGNAL, watch.on_signal)
            stack.callback(signal.signal, _SIGNAL, earlier or signal.SIG_DFL)
        _watching[key] = watch
        stack.callback(_watching.pop, key)
        watch.start()
        stack.callback(watch.stop)
        yield


class _Watch(threading.Thread):
    def __init__(self, limit: float) -> None:
        super().__init__(name="pointstamp watchdog", daemon=True)
        self.limit = limit
        self.is_on_main_thread = threading.current_thread() is threading.main_thread()
        self._watched = threading.get_ident()
        self._callers = set(outwards(sys._getframe()))
        self._stopped = threading.Event()
        self._call: FrameType | None = None
        self._strikes = 0

    def run(self) -> None:
        since = time.monotonic()
        while not self._stopped.wait(min(self.limit / _LOOKS_PER_LIMIT, 1)):
            call = self._call_in(sys._current_frames().get(self._watched))
            if call is not self._call:
                self._call, self._strikes, since = call, 0, time.monotonic()
            elif call is not None and time.monotonic() - since >= self.limit:
                self._strikes += 1
                self._interrupt()

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self._strikes or not self._frames_of_call(frame):
            return
        breach = self._breach(frame)
        if self._strikes > 1:
            _raise_again_if_caught(breach, self._frames_of_call(frame))
        raise breach

    def _interrupt(self) -> None:
        if self.is_on_main_thread:
            signal.pthread_kill(self._watched, _SIGNAL)
            return
        # Another thread can be sent only a class, and only while it runs Python.
        breach = self._breach(sys._current_frames().get(self._watched))

        class StuckError(CallbackBreachError):
            def __init__(self) -> None:
                super().__init__(TERMINATION, STUCK, breach.explanation)

        thread = ctypes.c_ulong(self._watched)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(StuckError))

    def _call_in(self, innermost: FrameType | None) -> FrameType | None:
        """The outermost frame of users' code that the checker has called, outside a debugger."""
        call = None
        for frame in outwards(innermost):
            file = frame.f_code.co_filename
            if frame in self._callers:
                break
            if frame.f_globals.get("__name__") == "bdb":
                return None
            if is_users(file) or (frame.f_code.co_name in _CALLBACKS and not is_ours(file)):
                is_called_by_us = frame.f_back and is_ours(frame.f_back.f_code.co_filename)
                call = frame if is_called_by_us else call
        return call

    def _frames_of_call(self, innermost: FrameType | None) -> list[FrameType]:
        frames = list(outwards(innermost))
        inside = frames[: frames.index(self._call) + 1] if self._call in frames else []
        return [f for f in inside if f is self._call or is_users(f.f_code.co_filename)]

    def _breach(self, innermost: FrameType | None) -> BreachError:
        frames = self._frames_of_call(innermost)
        lines = "".join(quoted(place_of(frame)) for frame in reversed(frames[:4]))
        return CallbackBreachError(
            TERMINATION,
            STUCK,
            f"{_describe(frames[-1]) if frames else 'A callback'} had not returned after "
            f"{self.limit:g} s. It was at:{lines}\n"
            "If it is only slow, raise --callback-seconds.",
        )


def _describe(call: FrameType) -> str:
    """Like ``Countdown.on_recv(port=0, record=3, time=(0)) on worker 1``."""
    code, variables = call.f_code, call.f_locals
    # The caller still has the record, whatever the callback has done with its own variable.
    if call.f_back and "record" in call.f_back.f_locals:
        given = f", given {reprlib.repr(call.f_back.f_locals['record'])},"
    else:
        names = [name for name in ("batch", "time") if name in code.co_varnames[: code.co_argcount]]
        given = "".join(f", given {name} {variables.get(name)!s:.80}," for name in names[:1])
    for frame in outwards(call):
        vertex = frame.f_locals.get("self")
        if isinstance(vertex, Vertex) and hasattr(vertex, "_context"):
            name = frame.f_locals.get("name") if frame is not call else None
            operator = name if isinstance(name, str) else vertex.context.name
            return f"{code.co_name} of {operator!r} on worker {vertex.context.worker}{given}"
    return f"{code.co_qualname}{given}"


def _raise_again_if_caught(breach: BreachError, frames: list[FrameType]) -> None:
    """A loop that retries on any exception can be left only from within its handler."""

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise breach
        return trace

    for frame in frames:
        frame.f_trace = trace
    sys.settrace(lambda frame, event, argument: None)
