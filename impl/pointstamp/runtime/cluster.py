"""Worker processes on this machine, each linked to every other and to their parent."""

import os
import socket
from collections.abc import Sequence
from functools import partial

from pointstamp.errors import InputError
from pointstamp.runtime.bootstrap import Main, take_over, take_over_link
from pointstamp.runtime.link import Link
from pointstamp.runtime.processes import Processes, failure_to_start
from pointstamp.runtime.pulse import Patience
from pointstamp.runtime.ring import Rings
from pointstamp.tracing.pipes import LogPipe, writer_to

MOST_WORKERS = 64


class Cluster(Processes):
    """Starts `main`, which must be importable, on each worker."""

    def __init__(
        self,
        main: Main,
        workers: int,
        patience: Patience | None = None,
        logs: Sequence[LogPipe] = (),
    ) -> None:
        """With `logs`, each worker's `main` is also given its own, as the argument ``log``."""
        check_worker_count(workers)
        super().__init__(patience)
        self.links: list[Link] = []
        try:
            for worker in range(workers):
                log = logs[worker] if logs else None
                self.spawn(worker, partial(_live, main, worker, workers, log))
            self._connect()
        except BaseException as error:
            self.close(patience=0)
            if isinstance(error, OSError):
                raise failure_to_start(workers, error) from None
            raise

    def close(self, patience: float = 0.5) -> None:
        for link in self.links:
            link.close()
        super().close(patience)

    def _connect(self) -> None:
        rings = []
        for worker in self.sockets:
            with self.shared_memory() as memory:
                rings.append(Rings(memory, 0))
                self.hand_over(worker, [memory])
        self.link_together()
        self.links = [Link(*parts) for parts in zip(self.sockets.values(), rings, strict=True)]


def check_worker_count(workers: int) -> None:
    if not isinstance(workers, int) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers!r}")


def _live(
    main: Main, worker: int, workers: int, log: LogPipe | None, parent: socket.socket
) -> None:
    (memory,) = take_over(parent)
    rings = Rings(memory, 1)
    os.close(memory)
    peers = {p: take_over_link(parent, worker, p) for p in range(workers) if p != worker}
    if log is not None:
        main = partial(main, log=writer_to(log))
    main(worker, Link(parent, rings), peers)
