"""What the sinks without checkpoints have in common that write one file after another."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from pointstamp.io.sink import Sink, SinkContext
from pointstamp_spec.vertex import Batch


class FileByFileSink(Sink):
    """Each file has a sink of its own. The first is begun at once, so an empty output has one."""

    _current: Sink | None = None
    _epoch = 0
    """That of the last records."""

    def open(self, context: SinkContext) -> None:
        self._context = context
        self._encoder = self._current_file().encoder()

    @property
    def _begins_afresh(self) -> bool:
        return True

    def encoder(self) -> Callable[[Batch], Any]:
        return self._encoder

    def write(self, epoch: int, records: Any) -> None:
        self._epoch = epoch
        self._current_file().write(epoch, records)

    def close(self) -> None:
        try:
            if self._current is not None:
                self._finish_file()
            self._publish()
        finally:
            self.abort()

    def abort(self) -> None:
        if self._current is not None:
            self._current.abort()

    def _current_file(self) -> Sink:
        if self._current is None:
            self._current = self._new_file()
            self._current.open(self._context)
        return self._current

    def _finish_file(self) -> None:
        self._current_file().close()
        self._current = None

    @abstractmethod
    def _new_file(self) -> Sink: ...

    @abstractmethod
    def _publish(self) -> None:
        """Show the files that have been finished."""
