"""A Ctrl-C whose signal does not wake the main thread."""

import signal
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
