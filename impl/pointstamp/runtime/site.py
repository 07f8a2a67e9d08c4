"""Where a job's workers run, as its supervisor sees that."""

from typing import Protocol

from pointstamp.errors import PointstampError
from pointstamp.monitoring.questions import Respondents
from pointstamp.runtime.bootstrap import Main
from pointstamp.runtime.cluster import Cluster
from pointstamp.runtime.codec import Frame
from pointstamp.runtime.link import Link
from pointstamp.runtime.pulse import Patience
from pointstamp.tracing.recorder import TraceRecorder


class Workers(Protocol):
    """Those of one run. A restart replaces them all."""

    @property
    def links(self) -> list[Link]: ...

    @property
    def questions(self) -> Respondents: ...

    def await_failure(self) -> PointstampError:
        """Wait until one of them ends or is lost, and say why."""

    def kill(self) -> None:
        """Any thread may call this. It ends every wait on their links."""

    def close(self, patience: float) -> None:
        """Give them this long to exit by themselves."""


class Site:
    """This machine. `pointstamp.nodes` has a site of several."""

    def open(self) -> None:
        """Refuse a job that cannot run here, before it has touched an output or a checkpoint."""

    def start(
        self, main: Main, workers: int, patience: Patience | None, trace: TraceRecorder | None
    ) -> Workers:
        return Cluster(main, workers, patience, trace.open_logs() if trace else [])

    def check_frame(self, frame: Frame) -> None:
        """Raise `JobError` if a worker could not be sent it."""

    def close(self) -> None:
        pass
