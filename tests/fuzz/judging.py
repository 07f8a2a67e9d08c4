"""What is asked of every reader, whatever it is given."""

import resource
import signal
import sys
from contextlib import contextmanager

MOST_CPU_SECONDS = 20
MOST_GROWTH_BYTES = 256 << 20
LONGEST_MESSAGE = 4000


class Hang(BaseException):
    """No handler in a reader takes this for its own."""


@contextmanager
def bounded():
    """In CPU time, which the machine's load does not use up, and in the peak of memory."""

    def interrupt(*_):
        raise Hang(f"the reader has taken {MOST_CPU_SECONDS} s")

    handler, peak = signal.signal(signal.SIGVTALRM, interrupt), _peak_bytes()
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    assert _peak_bytes() - peak < MOST_GROWTH_BYTES, "the reader has taken too much memory"


def _peak_bytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def refused(error, *names):
    """The outcome of a refusal. Its message must be short, and have one of the names."""
    message = str(error)
    assert len(message) < LONGEST_MESSAGE, f"a message of {len(message)}: {message[:300]}"
    assert any(name in message for name in names), f"no word of {names} in: {message}"
    assert "Traceback" not in message, message
    return "refused"
