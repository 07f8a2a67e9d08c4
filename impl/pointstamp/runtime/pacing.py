"""Keeps batches small while operators are slow, since a checkpoint waits for a callback's end.

Batches start small and grow. Each worker tells the others when its pace could limit them, because
the slow operator may be behind an exchange.
"""

from time import monotonic

_BATCH_SECONDS = 0.1
_GROWTH_SECONDS = 0.02
_FIRST_LIMIT = 4
_NO_LIMIT = 1 << 20

# Shorter turns say little. A pace that would allow this many records is not worth telling.
_LEAST_TURN_SECONDS = 0.002
_FAST_RECORDS = 50_000


class Pacer:
    def __init__(self) -> None:
        self.limit = _FIRST_LIMIT
        """How many records to feed at once."""
        self._grows_at = self._tells_at = self._ceiling_ends_at = 0.0
        self._ceiling = _NO_LIMIT

    def note_feeding(self, records: int) -> None:
        now = monotonic()
        if records >= self.limit and now >= self._grows_at:
            ceiling = self._ceiling if now < self._ceiling_ends_at else _NO_LIMIT
            self.limit = max(self.limit, min(2 * self.limit, ceiling))
            self._grows_at = now + _GROWTH_SECONDS

    def is_worth_telling(self, records: int, seconds: float) -> bool:
        """Whether a turn that received this many records in this time should be `heed`ed."""
        if not records or seconds < _LEAST_TURN_SECONDS or monotonic() < self._tells_at:
            return False
        if seconds < _BATCH_SECONDS and records * _BATCH_SECONDS / seconds > _FAST_RECORDS:
            return False
        self._tells_at = monotonic() + _GROWTH_SECONDS
        return True

    def heed(self, records: int, seconds: float) -> None:
        self._ceiling = max(1, int(records * _BATCH_SECONDS / seconds))
        self._ceiling_ends_at = monotonic() + 2 * max(seconds, _BATCH_SECONDS)
        if seconds > 2 * _BATCH_SECONDS:
            self.limit = max(1, min(self._ceiling, int(self.limit * _BATCH_SECONDS / seconds)))
