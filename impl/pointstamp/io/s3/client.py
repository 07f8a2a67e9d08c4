"""This process's boto3 client, and what its failures mean. Only this file imports boto3."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pointstamp.errors import InputError
from pointstamp.support.wording import first_line

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_CONNECT_SECONDS = 3
_SILENCE_SECONDS = 10
_CONNECTIONS = 32

_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# These may come with status 400, also from the services that renew credentials and hold keys.
_PASSING_CODES = re.compile(
    "Throttl|LimitExceeded|SlowDown|TooManyRequests|ThroughputExceeded|RequestTimeout"
    "|PriorRequestNotComplete|TransactionInProgress|IncompleteBody|BadDigest|OperationAborted"
)
_CAUSES = {
    "NoSuchBucket": "there is no such bucket",
    "InvalidAccessKeyId": "the credentials are wrong: the access key is not known",
    "SignatureDoesNotMatch": "the credentials are wrong: the secret key does not match",
    "InvalidToken": "the credentials are wrong: the session token is not valid",
    "ExpiredToken": "the credentials have expired",
    "AccessDenied": "access is denied",
    "SlowDown": "the server asks for fewer requests",
}
_NO_CREDENTIALS = (
    "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
)

_SECRETS = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"

_BUILDING = threading.Lock()


class RequestError(Exception):
    """One attempt has failed. Its text never quotes the request, which holds credentials."""

    def __init__(self, cause: str, may_pass: bool = False, status: int = 0, code: str = "") -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.status = status
        self.code = code


def require_extra() -> None:
    if find_spec("boto3") is None:
        raise InputError("S3 needs boto3: pip install 'pointstamp[s3]'")


def shared_client() -> "S3Client":
    """One from the standard AWS configuration. It makes each request once."""
    require_extra()
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    for name in _SECRETS:
        if (value := os.environ.get(name, "")) != value.strip():
            raise RequestError(f"{name} begins or ends with a space or a line break")
    with _BUILDING:
        return _client_for(os.getpid(), settings)


@lru_cache(maxsize=4)
def _client_for(process: int, settings: frozenset[tuple[str, str]]) -> "S3Client":
    from boto3 import Session
    from botocore.config import Config

    config = Config(
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_SILENCE_SECONDS,
        max_pool_connections=_CONNECTIONS,
        retries={"mode": "standard", "total_max_attempts": 1},
        # Not every store knows the newer checksums. All check the MD5 that we send.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    with translated(None):
        try:
            return Session().client("s3", config=config)
        except ValueError:
            raise RequestError(
                "the endpoint or the region is malformed; AWS_ENDPOINT_URL is like https://HOST:PORT"
            ) from None


@contextmanager
def translated(client: "S3Client | None") -> Iterator[None]:
    """Turns whatever boto3 raises into a `RequestError`."""
    from botocore import exceptions, parsers
    from urllib3.exceptions import HTTPError

    try:
        yield
    except exceptions.ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        details = error.response.get("Error", {})
        raise _refusal(status, details.get("Code") or "", details.get("Message") or "") from None
    except exceptions.NoCredentialsError:
        raise RequestError(_NO_CREDENTIALS) from None
    except exceptions.CredentialRetrievalError:
        raise RequestError("the credentials could not be fetched", may_pass=True) from None
    except exceptions.SSLError as error:
        cause = f"TLS with {_server(client)} failed: {error.kwargs.get('error')}"
        raise RequestError(cause, may_pass=True) from None
    except exceptions.ConnectionError:
        raise RequestError(f"{_server(client)} cannot be reached", may_pass=True) from None
    except exceptions.ReadTimeoutError:
        cause = f"{_server(client)} was silent for {_SILENCE_SECONDS} s"
        raise RequestError(cause, may_pass=True) from None
    except (exceptions.HTTPClientError, exceptions.IncompleteReadError, HTTPError):
        raise RequestError(f"the connection to {_server(client)} broke", may_pass=True) from None
    except parsers.ResponseParserError:
        raise RequestError(f"{_server(client)} does not answer as S3", may_pass=True) from None
    except exceptions.BotoCoreError as error:
        raise RequestError(first_line(error)) from None


def _refusal(status: int, code: str, message: str) -> RequestError:
    cause = _CAUSES.get(code) or message[:200] or "the request was refused"
    label = f"{status} {code}" if code and code != str(status) else str(status)
    is_conflict = status == 409 and code in ("ConditionalRequestConflict", "409")
    may_pass = is_conflict or status in _PASSING_STATUSES or bool(_PASSING_CODES.search(code))
    return RequestError(f"{cause} ({label})", may_pass, status, code)


def _server(client: "S3Client | None") -> str:
    if client is None:
        return "the server"
    return urlsplit(client.meta.endpoint_url).netloc.rpartition("@")[2]
