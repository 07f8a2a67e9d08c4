"""Finds out whether a store honours conditional writes. Some take the header and ignore it."""

import secrets
from concurrent.futures import wait
from contextlib import suppress

from pointstamp.errors import InputError, PointstampError
from pointstamp.io.s3.background import in_background
from pointstamp.io.s3.bucket import Bucket
from pointstamp.io.s3.connection import at_start
from pointstamp.io.s3.content import of_chunks
from pointstamp.io.s3.uploading import Upload

_RIVALS = 4


def require_conditional_writes(bucket: Bucket, prefix: str) -> None:
    key = f"{prefix}.pointstamp-probe-{secrets.token_hex(8)}"
    with at_start():
        try:
            fault = _fault(bucket, key)
        except Exception:
            with suppress(PointstampError):
                bucket.delete(key)
            raise
        bucket.delete(key)
    if fault:
        raise InputError(
            f"{bucket.url(prefix)} cannot be used with checkpoints: the store {fault}, so two runs "
            "could overwrite each other"
        )


def _fault(bucket: Bucket, key: str) -> str | None:
    def upload(writer: str | None = None) -> Upload:
        return Upload(bucket, key, of_chunks([b"probe"]), writer)

    writers = [f"rival{number}" for number in range(_RIVALS)]
    race = {writer: in_background(upload(writer).put) for writer in writers}
    wait(race.values())
    winners = [writer for writer, outcome in race.items() if outcome.result()]
    found = bucket.find(key)
    if upload().put():
        return "ignores conditional writes (If-None-Match)"
    if len(winners) > 1:
        return "lets several conditional writes of one key succeed when they race"
    if found is None or [found.writer] != winners:
        return "does not give back an object as it was just written, with its metadata"
    if upload().put(in_parts=True):
        return "ignores conditional writes (If-None-Match) in multipart uploads"
    return None
