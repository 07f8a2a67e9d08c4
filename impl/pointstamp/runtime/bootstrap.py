"""How a worker process begins and ends."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pointstamp.errors import (
    CheckpointError,
    InputError,
    JobError,
    LinkLostError,
    PointstampError,
    failure,
)
from pointstamp.monitoring.questions import REPORTER
from pointstamp.runtime.link import Link
from pointstamp.runtime.pulse import PULSE
from pointstamp.runtime.ring import Rings
from pointstamp.runtime.shipping import become_worker

Main = Callable[..., None]
"""What a worker runs, given its index, its link to the supervisor and its links to the others."""

Life = Callable[[socket.socket], None]
"""Takes over a worker's connections from its parent's socket, and runs its `Main`."""

# An error crosses to the supervisor as the first of these that it is.
_KINDS = CheckpointError, InputError, LinkLostError


def bootstrap(
    life: Life,
    worker: int,
    parent: socket.socket,
    last_words: Any,
    questions: Any,
    beats: bool,
    lingers: bool,
) -> None:
    """If it `lingers`, a worker that has failed keeps its links until its parent hangs up."""
    # Ctrl-C is for the parent to act on. SIG_IGN would also pass to programs that users start.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    become_worker()
    for descriptor in (parent.fileno(), last_words.fileno(), questions.fileno()):
        os.set_inheritable(descriptor, False)
    speaking = threading.Lock()

    def say(message: object) -> None:
        with speaking:
            last_words.send(message)

    if beats:
        PULSE.start(say)
    REPORTER.start(questions)
    try:
        life(parent)
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, PointstampError) else failure(f"worker {worker}", error)
        kind = next((kind for kind in _KINDS if isinstance(cause, kind)), JobError)
        with suppress(BrokenPipeError):  # The parent's end may be what went wrong.
            say(kind(str(cause)))
        if lingers:
            with suppress(OSError):
                parent.recv(1)


def take_over_link(parent: socket.socket, worker: int, peer: int) -> Link:
    """The link to another worker of this machine."""
    memory, connection = take_over(parent)
    link = Link(socket.socket(fileno=connection), Rings(memory, int(worker > peer)))
    os.close(memory)
    return link


def take_over(parent: socket.socket) -> list[int]:
    _, descriptors, _, _ = socket.recv_fds(parent, 1, 2)
    if not descriptors:
        os._exit(1)  # The parent has given up.
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    parent.sendall(b"+")
    return descriptors
