"""Faults in the delivery of productions from one dataflow to another."""

from typing import Any

from pointstamp.streams.duplicates import DuplicateTable
from pointstamp_checker.mutants.mutant import Fault, mutant

SENDER = "pointstamp.streams.sender:Sender"
RECEIVER = "pointstamp.streams.receiver:Receiver"


@mutant(RECEIVER, "acknowledged")
def ack_before_commit(original: Fault, receiver: Any) -> Any:
    """A consumer acknowledges what it has applied, and not only what it has committed."""
    return receiver.last


@mutant(SENDER, "_must_retry")
def never_retry(original: Fault, sender: Any, channel: Any, now: float) -> bool:
    """A production that the channel has lost is not sent again."""
    return False


@mutant("pointstamp.streams.duplicates:DuplicateTable", "_build_filter")
def filter_is_not_rebuilt(original: Fault, table: DuplicateTable) -> None:
    """After a crash the Bloom filter is empty, so it says no to ids that are in the table."""
    ids, table.ids = table.ids, set()
    original(table)
    table.ids = ids


@mutant(RECEIVER, "secure")
def ids_collected_early(original: Fault, receiver: Any, committed: Any) -> None:
    """An id leaves the table once it is committed, while its producer may still send it."""
    original(receiver, committed)
    receiver.table.ids.clear()


@mutant(SENDER, "sendable")
def strong_sent_early(original: Fault, sender: Any) -> Any:
    """A strong production is sent before it has been committed."""
    return sender.last


@mutant("pointstamp.streams.sender", "id_before")
def ids_are_given_again(original: Fault, run: int) -> Any:
    """A producer that has crashed gives its new productions the ids of old ones."""
    return original(1)


@mutant(RECEIVER, "_is_early")
def production_overtakes(original: Fault, receiver: Any, production: Any) -> bool:
    """A production, and so its watermark, is applied ahead of an earlier one."""
    return False


@mutant(SENDER, "release")
def forget_unacknowledged(original: Fault, sender: Any, consumers: Any) -> None:
    """An acknowledgement makes the producer forget all that it has sent."""
    original(sender, consumers)
    sender._drop(sender.sendable)
