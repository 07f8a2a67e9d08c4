"""The model's values, as a message shows them."""

from collections import Counter
from collections.abc import Iterable

from pointstamp_checker.snapshots import records_of, show
from pointstamp_checker.traces.explaining import some_of
from pointstamp_model.frozen import Frozen
from pointstamp_spec.bag import Bag
from pointstamp_spec.pointstamps import Message, Pointstamp


def counts(bag: Bag[Pointstamp]) -> str:
    return some_of(
        f"{count:+} for {point}" for point, count in sorted(bag.items(), key=lambda i: str(i[0]))
    )


def messages(listed: Iterable[Message]) -> str:
    return some_of(map(_message, listed))


def surplus(these: Iterable[Message], those: Iterable[Message]) -> list[Message]:
    """The messages that are more often among these than among those."""
    return list((Counter(these) - Counter(those)).elements())


def _message(message: Message) -> str:
    (_, sender, receiver), point, payload = message
    assert isinstance(payload, Frozen)
    return f"{show(records_of(payload.thaw()))} for {point} from worker {sender} to {receiver}"
