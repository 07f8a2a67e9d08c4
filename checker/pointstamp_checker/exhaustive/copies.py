"""Deep copies of workers and monitors."""

from typing import Any, TypeVar

from pointstamp_checker.exhaustive.anatomy import FIXTURES, NAMED, RECORDS, VALUES
from pointstamp_model import CopyError
from pointstamp_model.copies import Copier, Memo

Value = TypeVar("Value")


class _Forker(Copier):
    def _tuple(self, value: tuple[Any, ...], memo: Memo) -> Any:
        """A pickle shows which tuples are one object, and so would tell equal checkpoints apart."""
        return tuple.__new__(type(value), self._items(value, memo)) if value else value


_COPIER = _Forker(*FIXTURES, *NAMED, *VALUES, *RECORDS, memoryview)


def fork(value: Value, memo: Memo | None = None) -> Value:
    """A copy that shares nothing changeable with the original, but for what `memo` says."""
    try:
        forked: Value = _COPIER.copy(value, {} if memo is None else memo)
    except Exception as error:
        raise CopyError(f"some state cannot be deep-copied ({error})") from None
    return forked
