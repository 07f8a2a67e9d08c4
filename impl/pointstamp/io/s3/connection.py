"""Makes requests, and repeats those that fail in a way that may pass."""

import logging
import math
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from pointstamp.errors import InputError, JobError
from pointstamp.io.patience import IS_IMPATIENT, waiting
from pointstamp.io.s3.client import RequestError, require_extra, shared_client, translated
from pointstamp.support.wording import shown

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_LOGGER = logging.getLogger("pointstamp")

PATIENCE_VARIABLE = "POINTSTAMP_S3_PATIENCE"
DEFAULT_PATIENCE = 120.0

_PATIENCE_AT_START = 2.0
# The answer to a HEAD has no body, so only its status says SlowDown.
_THROTTLING = 429, 503

_WARNING_SECONDS = 2.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0

# Not the module's own generator, which a user's flow may have seeded.
_JITTER = random.SystemRandom()  # Forked workers would all draw the same from any other.

Answer = TypeVar("Answer")


class S3Error(JobError):
    """A request has failed for good."""


@contextmanager
def at_start() -> Iterator[None]:
    """What fails before a job has begun is bad input."""
    try:
        yield
    except S3Error as error:
        raise InputError(str(error)) from None


class Connection:
    """It is pickled without its client, and so without credentials."""

    def __init__(self) -> None:
        require_extra()
        self._patience = _patience()
        self._has_answered = False
        """Until it has, a server that is not there is a mistake, and no outage."""
        self._has_given_up = self._has_warned = False
        self._client: S3Client | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_client": None}

    def request(self, act: str, attempt: Callable[["S3Client"], Answer]) -> Answer:
        """`act` follows "cannot" in messages. `attempt` must be safe to repeat."""
        pause, first_failure, began = _FIRST_PAUSE, math.inf, time.monotonic()
        with waiting():
            while True:
                try:
                    return self._attempt(attempt)
                except RequestError as error:
                    now = time.monotonic()
                    first_failure = min(first_failure, now if self._has_answered else began)
                    self._bear(act, error, now - first_failure)
                time.sleep(_JITTER.uniform(pause / 2, pause))
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _attempt(self, attempt: Callable[["S3Client"], Answer]) -> Answer:
        client = self._client = self._client or shared_client()
        with translated(client):
            answer = attempt(client)
        self._has_answered, self._has_given_up, self._has_warned = True, False, False
        return answer

    def _bear(self, act: str, error: RequestError, seconds: float) -> None:
        """Raises, unless the request is to be made again."""
        self._has_answered |= error.status in _THROTTLING
        message = f"cannot {act}: {error}"
        if not self._has_answered:
            if not error.may_pass or seconds >= min(self._patience, _PATIENCE_AT_START):
                raise InputError(message) from None
        elif not error.may_pass or IS_IMPATIENT.get():
            raise S3Error(message) from None
        elif seconds >= self._patience or self._has_given_up:
            self._has_given_up = True  # So that clearing up does not wait as long again.
            raise S3Error(
                f"{message}. Gave up after {self._patience:g} s, which {PATIENCE_VARIABLE} sets"
            ) from None
        elif seconds >= _WARNING_SECONDS and not self._has_warned:
            self._has_warned = True
            _LOGGER.warning("%s; trying again for up to %g s", message, self._patience)


def _patience() -> float:
    text = os.environ.get(PATIENCE_VARIABLE)
    try:
        seconds = float(text) if text else DEFAULT_PATIENCE
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise InputError(f"{PATIENCE_VARIABLE} must be a number of seconds, not {shown(text)}")
    return seconds
