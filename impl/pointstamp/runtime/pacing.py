"""Keeps batches small while operators are slow, since a checkpoint waits for a callback's end."""

from time import monotonic

_SLOW_TURN_SECONDS = 0.1
_GROWTH_SECONDS = 0.01
_FIRST_LIMIT = 16
_NO_LIMIT = 1 << 20


class Pacer:
    def __init__(self) -> None:
        self.limit = _FIRST_LIMIT
        """How many records to feed at once."""
        self._grows_at = 0.0

    def is_slow(self, turn_seconds: float) -> bool:
        return turn_seconds > _SLOW_TURN_SECONDS

    def note_feeding(self, records: int) -> None:
        if records >= self.limit and monotonic() >= self._grows_at:
            self.limit = min(2 * self.limit, _NO_LIMIT)
            self._grows_at = monotonic() + _GROWTH_SECONDS

    def note_slow_turn(self, seconds: float) -> None:
        """Some worker had one. It is not known which batch was to blame, so recovery is quick."""
        self.limit = max(1, int(self.limit * _SLOW_TURN_SECONDS / seconds / 2))
        self._grows_at = monotonic() + _SLOW_TURN_SECONDS
