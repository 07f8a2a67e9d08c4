"""What passes between a client and the workers of any engine: phases, and errors."""

import traceback
from collections.abc import Sequence

import cloudpickle

from pointstamp import InputError, JobError, PointstampError
from pointstamp.warp.processors.phases import Phase


def ship(phases: Sequence[Phase]) -> bytes:
    try:
        shipped: bytes = cloudpickle.dumps(phases)
    except Exception as error:
        raise InputError(f"the query uses a value that cannot go to a worker: {error}") from None
    return shipped


def reportable(error: BaseException) -> PointstampError:
    if isinstance(error, PointstampError):
        return error
    return JobError(f"the query failed:\n{''.join(traceback.format_exception(error)).rstrip()}")
