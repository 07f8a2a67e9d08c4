"""Why a run on several nodes has failed, when each node has its own story."""

from collections import Counter
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NamedTuple

from pointstamp.errors import LinkLostError, PointstampError

# A worker that dies breaks its links, and their other ends may be heard from first.
_INQUIRY_SECONDS = 0.3


class News(NamedTuple):
    error: PointstampError
    suspects: tuple[int, ...] = ()
    """The node that is gone, or two that cannot hear each other."""

    @property
    def is_hearsay(self) -> bool:
        return isinstance(self.error, LinkLostError)


def await_verdict(news: SimpleQueue[News]) -> tuple[PointstampError, int | None]:
    """The failure that explains the others, and the node to do without, if there is one."""
    heard = [news.get()]
    deadline = monotonic() + _INQUIRY_SECONDS
    with suppress(Empty):
        while heard[-1].is_hearsay:
            heard.append(news.get(timeout=max(0, deadline - monotonic())))
    if not heard[-1].is_hearsay:
        return heard[-1].error, next(iter(heard[-1].suspects), None)
    quarrels = Counter(node for each in heard for node in each.suspects)
    if not quarrels:
        return heard[0].error, None
    culprit = max(quarrels, key=lambda node: (quarrels[node], node))
    return next(each.error for each in heard if culprit in each.suspects), culprit
