"""A job's process on one node. It outlives restarts, so that new workers start without Ray."""

import os
import pickle
import resource
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

from pointstamp.errors import InputError, PointstampError
from pointstamp.nodes.code import Code
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.handshake import Address
from pointstamp.nodes.listener import Listener
from pointstamp.nodes.needs import Needs
from pointstamp.nodes.shift import Shift
from pointstamp.nodes.tcp_link import TcpLink, break_unless_acknowledged
from pointstamp.nodes.versions import check_versions


@dataclass(frozen=True)
class Commission:
    """What an agent is told once."""

    credentials: Credentials
    code: Code
    needs: Needs
    folder: str
    """The job's working directory."""
    lease: float
    """For how many seconds workers go on while the supervisor's machine is out of reach."""


class Agent:
    def __init__(self) -> None:
        self._shift: tuple[int, Shift] | None = None
        self._lock = threading.Lock()

    def begin(self, host: str, versions: dict[str, str], commission: bytes) -> Address | str:
        """Returns where it listens, or else why this node cannot do the job.

        The arguments are plain, so that they can be read by any version.
        """
        try:
            check_versions(versions)
            self._commission: Commission = pickle.loads(commission)
            with suppress(OSError):  # A node need not have that folder.
                os.chdir(self._commission.folder)
            self._commission.needs.check()
            self._commission.code.install()
            self._listener = self._listen(host)
        except PointstampError as error:
            return str(error)
        return self._listener.address

    def _listen(self, host: str) -> Listener:
        # While a run starts, this process holds a connection for each worker here and each there.
        with suppress(ValueError, OSError):
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        try:
            return Listener(host, self._commission.credentials.secret, self._begin_shift)
        except OSError as error:
            raise InputError(f"it cannot listen on {host}: {error.strerror}") from None

    def _begin_shift(self, run: int, connection: socket.socket) -> None:
        credentials = self._commission.credentials
        try:
            break_unless_acknowledged(connection, self._commission.lease)
            link = TcpLink(connection, credentials, is_caller=False)
        except OSError:
            connection.close()
            return
        with self._lock:
            earlier = self._shift
            if earlier and earlier[0] >= run:
                link.close()
                return
            self._shift = run, Shift(run, link, credentials, self._listener)
        if earlier:
            earlier[1].end()
