"""Compares what a worker says that it had in hand with what the rules say that it had."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import cast

from pointstamp_checker.traces.explaining import described
from pointstamp_checker.traces.steps import Step
from pointstamp_model.state import State
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Flush, Learn
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.images import Image
from pointstamp_spec.pointstamps import Claim, Message, Pointstamp


def contradiction(step: Step, state: State) -> str | None:
    """`state` is the one in which the step is taken."""
    action = step.action
    if step.received:
        waiting = (m for m in state.read(rules.network) if m.channel == step.received.channel)
        if (oldest := next(waiting, None)) != step.received:
            return (
                f"it says that it received {described(step.received)}, "
                f"but the oldest message there is {described(oldest)}"
            )
    if isinstance(action, Flush) and step.changes is not None:
        unsent = state.read(rules.unsent, action.worker)
        return _difference(step.changes, unsent, "the changes that its steps have made")
    if isinstance(action, Learn) and step.changes is not None:
        oldest = next(iter(state.read(rules.announced, action.sender, action.worker)), Bag())
        return _difference(step.changes, oldest, "the oldest announcement on the way")
    if step.restored and (image := state.read(recovery.durable, action.worker)):
        return _unfaithful(*step.restored, image)
    return None


def missum(step: Step, announcements: Iterable[Bag[Pointstamp]]) -> str | None:
    """Whether a sum differs from that of the announcements for which it stands."""
    if step.changes is None:
        return None
    total = Bag(change for each in announcements for change in each.items())
    return _difference(step.changes, total, "the sum of the oldest announcements on the way")


def premature(step: Step, view: Bag[Pointstamp], order: CouldResultIn) -> str | None:
    """Whether the step calls epochs of an output complete that `view`, after it, does not."""
    for stage, epoch in step.complete.items():
        for port in order.inputs(stage):
            for time in order.frontier(view, port):
                if epoch is None or time.epoch < epoch:
                    epochs = "every epoch" if epoch is None else f"the epochs before {epoch}"
                    return f"it calls {epochs} of {stage} complete, but the frontier holds {time}"
    return None


def unconserved(before: Sequence[Image], after: Sequence[Image]) -> str | None:
    """Whether a move has lost or invented work. It may copy requests, and broadcast messages."""
    for worker, images in enumerate(zip(before, after, strict=True)):
        had, has = ({claim for claim in each.claims if not claim.guarantee} for each in images)
        if had != has:
            return f"the move changed worker {worker}'s inputs: {described(list(had ^ has))}"
    asked, asks = (
        set(_essential(frozenset(claim for image in images for claim in image.claims)))
        for images in (before, after)
    )
    if asked != asks:
        return f"the move lost or invented requests: {described(list(asked ^ asks))}"
    saved, restored = _queued_records(before), _queued_records(after)
    for edge, pointstamp in saved | restored:
        was, now = saved[edge, pointstamp], restored[edge, pointstamp]
        if now < was or not was:
            return f"{was} records of {edge} awaited {pointstamp} before the move, and {now} after"
    return None


def _queued_records(images: Sequence[Image]) -> Counter[tuple[str, Pointstamp]]:
    records: Counter[tuple[str, Pointstamp]] = Counter()
    for channel, pointstamp, size in (message for image in images for message in image.queue):
        records[channel.edge, pointstamp] += cast(int, size)
    return records


def _difference(said: Bag[Pointstamp], due: Bag[Pointstamp], what: str) -> str | None:
    if said == due:
        return None
    differing = [point for point, _ in (said - due).items()]
    said, due = (Bag((point, bag[point]) for point in differing) for bag in (said, due))
    return (
        f"its changes are not {what}: it has {described(said)}, where those have {described(due)}"
    )


def _unfaithful(claims: frozenset[Claim], queue: tuple[Message, ...], image: Image) -> str | None:
    restored = Counter([*_essential(claims), *queue])
    saved = Counter([*_essential(image.claims), *image.queue])
    if lost := list(saved - restored):
        return f"the last checkpoint has what the worker did not restore: {described(lost)}"
    if invented := list(restored - saved):
        return f"the worker restored what the last checkpoint does not have: {described(invented)}"
    if _by_channel(queue) != _by_channel(image.queue):
        return "the worker restored a channel's messages in another order than they were sent"
    return None


def _essential(claims: frozenset[Claim]) -> list[Claim]:
    """A request without a capability adds nothing to one for the same time that has one."""
    capable = {(claim.stage, claim.guarantee) for claim in claims if claim.capability}
    return [c for c in claims if c.capability or (c.stage, c.guarantee) not in capable]


def _by_channel(messages: Iterable[Message]) -> list[Message]:
    return sorted(messages, key=lambda message: message.channel)
