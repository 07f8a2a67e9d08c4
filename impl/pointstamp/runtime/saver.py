"""The thread in which a worker writes its checkpoints, while the computation goes on."""

import threading
from collections import deque
from collections.abc import Callable
from queue import Queue

from pointstamp.errors import PointstampError
from pointstamp.recovery.vault import Vault
from pointstamp.worker.effects import Write

# A worker whose log runs this far ahead of the disk waits for it.
_MOST_WAITING = 16


class Saver:
    """It leaves its news here and calls `wake`. The worker's own thread collects it."""

    def __init__(self, vault: Vault, wake: Callable[[], None]) -> None:
        self.finished: deque[None] = deque()
        """An item for each `finish` whose writes are all done."""
        self.error: PointstampError | None = None
        self.vault = vault
        self._wake = wake
        self._tasks: Queue[Write | None] = Queue(_MOST_WAITING)
        threading.Thread(target=self._run, name="saver", daemon=True).start()

    @property
    def is_idle(self) -> bool:
        """Whether every write so far is in the store."""
        return not self._tasks.unfinished_tasks and not self.error

    def write(self, write: Write) -> None:
        self._tasks.put(write)

    def finish(self) -> None:
        self._tasks.put(None)

    def _run(self) -> None:
        while True:
            self._carry_out(self._tasks.get())
            self._tasks.task_done()

    def _carry_out(self, write: Write | None) -> None:
        if self.error:
            return
        try:
            if write is None:
                self.finished.append(None)
            else:
                self.vault.put_new(*write)
        except PointstampError as error:
            self.error = error
        self._wake()
