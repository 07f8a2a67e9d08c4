"""Puts an object, in one request or in parts, and if need be only where there is none.

A put may take effect though its answer is lost, and the repeat is then refused on account of our
own object. Its bytes cannot show that: two rivals' claims are both empty. So each object bears its
writer's mark, and a refusal is settled by a look at that.
"""

import hashlib
import secrets
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from pointstamp.errors import PointstampError
from pointstamp.io.patience import impatiently
from pointstamp.io.s3.background import side_by_side
from pointstamp.io.s3.bucket import WRITER, Bucket
from pointstamp.io.s3.client import RequestError, translated
from pointstamp.io.s3.content import Content

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

PART_BYTES = 16 << 20
"""An object that is larger goes in parts. One put could take 5 GB, but would be slow to repeat."""

_MOST_PARTS = 10_000
_PARTS_AT_ONCE = 4
_NO_CONDITIONS = "the store does not support conditional writes (If-None-Match)"


def put_if_absent(bucket: Bucket, key: str, content: Content, writer: str | None = None) -> bool:
    """Returns whether the object is now this writer's. By default, each call is a new writer."""
    return Upload(bucket, key, content, writer).put()


def put_over(bucket: Bucket, key: str, content: Content) -> None:
    Upload(bucket, key, content, replaces=True).put()


def check_writable(bucket: Bucket, key: str) -> None:
    """Begins an upload and drops it, which no reader sees."""
    upload = Upload(bucket, key, Content(0, lambda start, stop: b""))
    upload.drop(upload.begin())


class Upload:
    def __init__(
        self,
        bucket: Bucket,
        key: str,
        content: Content,
        writer: str | None = None,
        replaces: bool = False,
    ) -> None:
        self._bucket = bucket
        self._key = key
        self._content = content
        self._writer = writer or secrets.token_hex(16)
        self._replaces = replaces
        self._place: dict[str, Any] = {"Bucket": bucket.name, "Key": key}
        self._condition: dict[str, Any] = {} if replaces else {"IfNoneMatch": "*"}
        self._request = partial(bucket.connection.request, f"write {bucket.url(key)}")

    def put(self, in_parts: bool = False) -> bool:
        is_large = self._content.size > PART_BYTES
        send = self._send_parts if in_parts or is_large else self._send_whole
        return bool(self._request(partial(self._attempt, send)))

    def _attempt(self, send: Any, client: "S3Client") -> bool:
        try:
            with translated(client):
                send(client)
        except RequestError as error:
            if error.status == 501 and not self._replaces:
                raise RequestError(_NO_CONDITIONS) from None
            if error.status != 412:
                raise
            if (found := self._bucket.find(self._key)) is None:
                raise RequestError("an object was in the way, and has gone", True) from None
            return found.writer == self._writer
        return True

    def _send_whole(self, client: "S3Client") -> None:
        body = _checked(self._content.read(0, self._content.size))
        client.put_object(**self._place, **body, **self._condition, Metadata={WRITER: self._writer})

    # In parts

    def begin(self) -> str:
        def attempt(client: "S3Client") -> str:
            mark = {WRITER: self._writer}
            return client.create_multipart_upload(**self._place, Metadata=mark)["UploadId"]

        return str(self._request(attempt))

    def drop(self, upload: str) -> None:
        """Its parts are paid for until this is done."""
        with suppress(PointstampError), impatiently():
            self._request(
                lambda client: client.abort_multipart_upload(**self._place, UploadId=upload)
            )

    def _send_parts(self, client: "S3Client") -> None:
        """Each step is repeated by itself. But after a conflict, S3 wants all of them again."""
        size = self._content.size
        step = max(PART_BYTES, -(-size // _MOST_PARTS))
        spans = [(start, min(start + step, size)) for start in range(0, size or 1, step)]
        with self._begun() as upload:
            send = partial(self._send_part, upload)
            parts = list(side_by_side(send, enumerate(spans, 1), _PARTS_AT_ONCE))
            if refusal := self._request(partial(self._complete, upload, parts)):
                raise refusal

    @contextmanager
    def _begun(self) -> Iterator[str]:
        upload = self.begin()
        try:
            yield upload
        except Exception:
            self.drop(upload)
            raise

    def _send_part(self, upload: str, part: tuple[int, tuple[int, int]]) -> dict[str, Any]:
        number, span = part
        body = _checked(self._content.read(*span))

        def attempt(client: "S3Client") -> str:
            sent = client.upload_part(**self._place, **body, UploadId=upload, PartNumber=number)
            return sent["ETag"]

        return {"PartNumber": number, "ETag": self._request(attempt)}

    def _complete(self, upload: str, parts: list[Any], client: "S3Client") -> RequestError | None:
        """Returns a refusal that is not for this step to repeat."""
        try:
            with translated(client):
                client.complete_multipart_upload(
                    **self._place,
                    **self._condition,
                    UploadId=upload,
                    MultipartUpload={"Parts": parts},
                )
        except RequestError as error:
            if error.code == "NoSuchUpload":  # An earlier attempt may have completed it.
                found = self._bucket.find(self._key)
                is_ours = found is not None and found.writer == self._writer
                return None if is_ours else RequestError(str(error), may_pass=True)
            if error.code == "InvalidPart":  # An attempt that was given up has replaced one.
                return RequestError(str(error), may_pass=True)
            if error.status in (409, 412, 501):
                return error
            raise
        return None


def _checked(data: bytes) -> dict[str, Any]:
    digest = hashlib.md5(data, usedforsecurity=False).digest()
    return {"Body": data, "ContentMD5": b64encode(digest).decode()}
