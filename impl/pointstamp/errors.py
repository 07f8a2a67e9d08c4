"""The errors that a run can end with, and how a user's exception becomes one."""

import traceback
from pathlib import Path

import pointstamp_spec
from pointstamp_spec.errors import FlowError, PointstampError

__all__ = [
    "CheckpointError",
    "FencedError",
    "FlowError",
    "InputError",
    "JobError",
    "LinkLostError",
    "MoveError",
    "PointstampError",
    "Terminated",
    "WorkerLostError",
    "failure",
    "is_own_file",
    "user_traceback",
]

_OWN_FOLDERS = (Path(__file__).parent, Path(pointstamp_spec.__file__).parent)


class InputError(PointstampError):
    """A run was given something that it cannot use: a name, a path, an option or a row."""


class JobError(PointstampError):
    """A job failed while it ran: an operator raised, a worker died, or an output failed."""


class CheckpointError(InputError):
    """A checkpoint is damaged, or does not fit the job that was asked to resume from it."""


class MoveError(PointstampError):
    """Key ranges were not moved. They are where they were, and a job that was running goes on."""


class FencedError(JobError):
    """A newer run has taken over this job's checkpoints."""


class WorkerLostError(JobError):
    """A worker died or hung, and gave no reason."""

    def __init__(self, message: str, has_hung: bool = False) -> None:
        super().__init__(message)
        self.has_hung = has_hung


class LinkLostError(WorkerLostError):
    """A connection between two nodes has broken. That may only be the sign of another failure."""


class Terminated(SystemExit):
    """SIGTERM, raised so that a job is brought to an orderly end."""


class OperatorError(JobError):
    """A failure whose text already says where it happened."""


def failure(where: str, error: BaseException) -> PointstampError:
    """The error to report when `error` was raised in the operator, source or sink `where`."""
    if isinstance(error, OperatorError | InputError):
        return error
    if isinstance(error, PointstampError):
        notes = getattr(error, "__notes__", [])
        return OperatorError("\n".join([f"{where}: {error}", *notes]))
    return OperatorError(f"{where} failed:\n{user_traceback(error)}")


def user_traceback(error: BaseException) -> str:
    """An exception as Python would print it, without the frames that are ours."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if not is_own_file(frame.filename)]
        link = link.__cause__ or link.__context__
    return "".join(report.format()).rstrip()


def is_own_file(filename: str) -> bool:
    path = Path(filename)
    if path.is_relative_to(_OWN_FOLDERS[0] / "examples"):
        return False
    return (
        filename.startswith("<frozen ")
        or "pyarrow" in path.parts
        or any(path.is_relative_to(folder) for folder in _OWN_FOLDERS)
    )
