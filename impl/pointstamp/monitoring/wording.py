"""Parts of a sample, in words."""

from collections.abc import Sequence

from pointstamp.monitoring.sample import Callback, Frontier, Holder
from pointstamp.support.wording import counted
from pointstamp_spec.time import LAST_ROUND

_MOST_HOLDERS = 5


def duration(seconds: float) -> str:
    """
    >>> duration(0.31), duration(30.2), duration(485), duration(9000)
    ('0.3 s', '30 s', '8 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def name_workers(workers: Sequence[int]) -> str:
    return f"worker{'s' * (len(workers) > 1)} {', '.join(map(str, workers))}"


def describe_round(counter: int) -> str:
    """
    >>> describe_round(1200), describe_round(2 * LAST_ROUND + 1)
    ('round 1,200', 'round 1 after draining 2 times')
    """
    ends, since = divmod(counter, LAST_ROUND)
    return f"round {since:,}" + (f" after draining {counted(ends, 'time')}" if ends else "")


def describe_callback(callback: Callback) -> str:
    when = "" if callback.time is None else f" at time {callback.time}"
    return f"{callback.name} of {callback.stage!r}{when}"


def describe_holder(holder: Holder) -> str:
    what = {
        "input": "the open",
        "messages": f"{counted(holder.records, 'record')} queued for",
        "notification": "a pending notification of",
        "callback": "a running callback of",
        "unannounced": "progress not yet announced, of",
        "in-transit": "a message or progress update in transit, for",
    }[holder.kind]
    where = f" on {name_workers(holder.workers)}" if holder.workers else ""
    return f"{what} {holder.stage!r} at time {holder.time}{where}"


def describe_frontier(frontier: Frontier) -> str:
    where = f"port {frontier.port} of {frontier.stage!r}" if frontier.port else repr(frontier.stage)
    if not frontier.times:
        return f"{where} is complete"
    holders = [describe_holder(holder) for holder in frontier.holders[:_MOST_HOLDERS]]
    if (others := len(frontier.holders) - _MOST_HOLDERS) > 0:
        holders.append(f"{others} more")
    return f"{where} is held at {' and '.join(map(str, frontier.times))} by {'; '.join(holders)}"
