"""Ctrl-C at awkward moments: when its signal does not wake the main thread, and at every point."""

import gc
import itertools
import signal
import sys
import threading
import time

import pytest


def assert_is_interrupted(serve, stop):
    has_ended, gave_up = threading.Event(), threading.Event()

    def interrupt_this_thread():
        time.sleep(0.1)
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        if not has_ended.wait(20):
            gave_up.set()
            stop()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt_this_thread, daemon=True).start()
            serve()
    finally:
        has_ended.set()
        signal.signal(signal.SIGINT, before)
    assert not gave_up.is_set()


def interrupt_at_each_point(action):
    """Runs `action` once for each point at which a signal's handler could raise, and raises there.

    Those are the start of a Python function, and the return of a C one. A C `__enter__` is left
    out: only Python 3.14 raises there, and no `with` block can guard against it.

    Yields each interrupt, which keeps its frames alive as a caller's `except` would.
    """
    for point in itertools.count():
        # A run that is held up may skip its wait, and so have fewer points.
        tries = (_interrupt_at(point, action) for _ in range(3))
        interrupt = next(filter(None, tries), None)
        if interrupt is None:
            return
        yield interrupt


def _interrupt_at(point, action):
    points_passed = itertools.count()

    def interrupt(frame, event, argument):
        is_point = event == "call" or (event == "c_return" and argument.__name__ != "__enter__")
        if is_point and next(points_passed) == point:
            raise KeyboardInterrupt

    gc.disable()  # An exception in a finaliser would only be printed.
    try:
        sys.setprofile(interrupt)
        action()
        sys.setprofile(None)
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.setprofile(None)
        gc.enable()
    assert next(points_passed) <= point, f"the interrupt at point {point} was lost"
    return None


def ends_in_another_thread(action):
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    thread.join(20)
    return not thread.is_alive()
