"""Ties the streams of a job to its supervisor."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.intake.event_source import EventSource, Place
from pointstamp.io.paths import scheme_of
from pointstamp.io.source import Position, Source
from pointstamp.runtime.recovering_supervisor import RecoveringSupervisor
from pointstamp.runtime.supervisor import Supervisor
from pointstamp.streams.passage import Passage
from pointstamp.streams.sink import StreamSink
from pointstamp.streams.source import StreamSource

# A job with strong productions will have taken a checkpoint by then, and so need no log.
_LOG_AFTER_SECONDS = 0.05


def refuse_publishing_elsewhere(published: Collection[str], outputs: Mapping[str, object]) -> None:
    """A file, a table or a topic would get the marks as records."""
    for name, binding in outputs.items():
        if name not in published or not isinstance(binding, str | os.PathLike):
            continue
        if os.fspath(binding) != "-" and scheme_of(binding) != "stream":
            raise InputError(
                f"output {name!r} is made by publish(), so it has watermarks among its records. "
                "Bind it to a stream:// URL, or make it with records().output()"
            )


class Streams:
    """It is made before the supervisor starts."""

    def __init__(self, sources: Mapping[str, Source], supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._has_event_time = {n for n, each in sources.items() if isinstance(each, EventSource)}
        bare = {
            n: each.source if isinstance(each, EventSource) else each for n, each in sources.items()
        }
        self._sources = {n: each for n, each in bare.items() if isinstance(each, StreamSource)}
        self._has_ended = False
        for output in supervisor.outputs.values():
            if isinstance(output.sink, StreamSink):
                output.sink.gives_up = lambda: supervisor.is_ending
                output.sink.on_error = supervisor.end
        self._on_end, supervisor.on_end = supervisor.on_end, self._end

    def join(self, name: str, epoch: Callable[[], int]) -> None:
        """If an input is a stream's, make the started job a consumer of that."""
        if source := self._sources.get(name):
            try:
                self._join(name, source, epoch)
            except BaseException as error:
                self._supervisor.abort(error)
                raise
            if self._has_ended:
                source.leave(self._has_finished)

    def _join(self, name: str, source: StreamSource, epoch: Callable[[], int]) -> None:
        supervisor = self._supervisor
        if not isinstance(supervisor, RecoveringSupervisor):
            afresh = [n for n, each in supervisor.outputs.items() if each.sink._begins_afresh]
            if afresh and not source.bounded:
                raise InputError(
                    f"the next run would replace output {afresh[0]!r}, and the stream of input "
                    f"{name!r} would not give it those records again. Give --checkpoint-dir, or "
                    "add bounded=true to the stream's URL"
                )
            source.join(name, None, None, Passage(epoch, supervisor.outputs.values()))
            return
        log = supervisor.keeper.logs[name]
        source.join(name, supervisor.job, self._bookmark(name, log.position), None)
        log.patience = _LOG_AFTER_SECONDS
        log.on_commit = lambda position: source.confirm(self._bookmark(name, position))

    def _bookmark(self, name: str, position: Position) -> Any:
        return (Place.at(position) if name in self._has_event_time else position).bookmark

    @property
    def _has_finished(self) -> bool:
        return self._supervisor.is_finished and not self._supervisor.has_failed

    def _end(self) -> None:
        self._has_ended = True
        for source in self._sources.values():
            source.leave(self._has_finished)
        self._on_end()
