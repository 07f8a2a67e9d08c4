"""Serves a Flask application on loopback, with Waitress."""

import errno
import logging
import re
import secrets
import socket
import threading
from contextlib import suppress
from typing import Any, Self

from flask import Flask
from waitress import create_server, wasyncore

from pointstamp import InputError
from pointstamp.support.waiting import SignalSafeEvent
from pointstamp_checker.web.guard import Guard

MOST_BODY_BYTES = 1 << 20

_ADDRESS = "127.0.0.1"
_TOKEN = re.compile(r"[A-Za-z0-9_.~-]{16,}")
_STOP_SECONDS = 2

# Waitress warns whenever a request has to wait for a thread.
logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class Server:
    """Listens from when it is made. It answers after `start`, or within ``with`` or `serve`.

    Requests are handled by several threads at once. Every one needs the token, as the query
    parameter ``token`` or as a bearer token, and Flask's ``url_for`` adds it to a link.

    :param port: 0 picks a free one.
    :param token: by default, a new random one.
    """

    def __init__(
        self,
        app: Flask,
        port: int = 0,
        *,
        token: str | None = None,
        most_body_bytes: int = MOST_BODY_BYTES,
    ) -> None:
        self.token = secrets.token_urlsafe(24) if token is None else token
        check_token(self.token)
        app.url_defaults(self._add_token)
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self._channels: dict[int, Any] = {}
        self._waitress = create_server(
            Guard(app, self.token),
            map=self._channels,
            sockets=[listener],
            max_request_body_size=most_body_bytes + 1,  # The least size that it refuses.
            inbuf_overflow=most_body_bytes + 1,  # It never closes the file of a cut request.
            asyncore_use_poll=True,  # A job with many workers has too many files for `select`.
            ident="pointstamp",
            log_socket_errors=False,
        )
        self._thread = threading.Thread(target=self._waitress.run, name="web", daemon=True)
        self._stopping = threading.Lock()
        self._has_stopped = SignalSafeEvent()

    @property
    def url(self) -> str:
        """Of the first page, with the token."""
        return f"http://{_ADDRESS}:{self.port}/?token={self.token}"

    def start(self) -> None:
        """Answer requests in the background."""
        self._thread.start()

    def serve(self) -> None:
        """Answer requests until another thread calls `stop`, or Ctrl-C, which is raised."""
        with self:
            self._has_stopped.wait()

    def stop(self) -> None:
        """Let the requests in hand end, and free the port. Not for a route to call."""
        with self._stopping:
            if self._has_stopped.is_set():
                return
            self._waitress.task_dispatcher.shutdown(timeout=_STOP_SECONDS)
            if self._thread.is_alive():
                # The sockets belong to that thread, whose loop ends when it has none.
                with suppress(OSError):  # If it was awake, it may have closed the trigger too.
                    self._waitress.trigger.pull_trigger(self._close)
                self._thread.join(_STOP_SECONDS)
            else:
                self._close()
            self._has_stopped.set()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _close(self) -> None:
        # By itself, `close_all` would leave the files of unfinished answers open.
        for connection in list(self._waitress.active_channels.values()):
            connection.handle_close()
        wasyncore.close_all(self._channels)

    def _add_token(self, endpoint: str, values: dict[str, Any]) -> None:
        values.setdefault("token", self.token)


def check_token(token: str, name: str = "a token") -> None:
    if not _TOKEN.fullmatch(token):
        raise InputError(f"{name} must be at least 16 letters, digits or marks from _.~-")


def _listen(port: int) -> socket.socket:
    if isinstance(port, bool) or not isinstance(port, int) or not 0 <= port <= 65535:
        raise InputError(f"a port must be a whole number from 0 to 65535, not {port!r}")
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        reasons = {errno.EADDRINUSE: "it is in use", errno.EACCES: "this user may not use it"}
        reason = reasons.get(error.errno or 0, error.strerror)
        raise InputError(
            f"cannot listen on port {port}: {reason}. Choose another, or 0 for any that is free"
        ) from None
