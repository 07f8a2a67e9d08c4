"""The operators that the rules of recovery add: on images, cuts and outputs."""

from collections.abc import Hashable
from typing import NamedTuple

from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.operators import Claims, Counts, Messages, Script, operator
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Message, Pointstamp
from pointstamp_spec.time import Time

IMAGE, MESSAGES, WORKER = Sort.IMAGE, Sort.MESSAGES, Sort.WORKER


class Image(NamedTuple):
    """All that is needed to rebuild one worker."""

    script: Script
    claims: Claims
    memory: Hashable
    queue: Messages


# Images


@operator(
    [Sort.SCRIPT, Sort.CLAIMS, Sort.MEMORY, MESSAGES], IMAGE, r"\langle #1, #2, #3, #4\rangle"
)
def image(script: Script, claims: Claims, memory: Hashable, queue: Messages) -> Image:
    """A worker's image: its script, claims and memory, and the messages that await it."""
    return Image(script, claims, memory, queue)


@operator([], IMAGE, r"\bot")
def no_image() -> None:
    """No image."""


@operator([IMAGE], Sort.SCRIPT, r"\mathrm{script}(#1)")
def script_of(saved: Image) -> Script:
    """The image's script."""
    return saved.script


@operator([IMAGE], Sort.CLAIMS, r"\mathrm{claims}(#1)")
def claims_of(saved: Image) -> Claims:
    """The image's claims."""
    return saved.claims


@operator([IMAGE], Sort.MEMORY, r"\mathrm{memory}(#1)")
def memory_of(saved: Image) -> Hashable:
    """The image's memory."""
    return saved.memory


@operator([IMAGE], MESSAGES, r"\mathrm{queue}(#1)")
def queue_of(saved: Image) -> Messages:
    """The image's messages."""
    return saved.queue


# Cuts and outputs


@operator([MESSAGES, WORKER], MESSAGES, r"\mathrm{touching}(#1, #2)")
def touching(messages: Messages, worker: int) -> Messages:
    """The messages that the worker has sent, or is to receive."""
    return tuple(m for m in messages if worker in (m.channel.sender, m.channel.receiver))


@operator([MESSAGES, WORKER], MESSAGES, r"\mathrm{to}(#1, #2)")
def addressed_to(messages: Messages, worker: int) -> Messages:
    """The messages that the worker is to receive."""
    return tuple(message for message in messages if message.channel.receiver == worker)


@operator([MESSAGES, Sort.COUNTS], MESSAGES, r"\mathrm{ready}(#1, #2)", reads_plan=True)
def ready(order: CouldResultIn, outputs: Messages, work: Counts) -> Messages:
    """The output messages for which none of the work could result in one of an earlier epoch."""

    def has_its_turn(message: Message) -> bool:
        location, time = message.pointstamp
        earlier = Pointstamp(location, Time(time.epoch - 1))
        return not any(order(cause, earlier) for cause in work)

    return tuple(filter(has_its_turn, outputs))


# What a crash leaves


@operator([], MESSAGES, r"\langle\rangle")
def no_messages() -> Messages:
    """No messages."""
    return ()


@operator([], Sort.ANNOUNCEMENTS, r"\langle\rangle")
def no_announcements() -> tuple[Counts, ...]:
    """No announcements."""
    return ()


@operator([], Sort.SCRIPT, r"\langle\rangle")
def no_script() -> Script:
    """No feedings."""
    return ()


@operator([], Sort.CLAIMS, r"\emptyset")
def no_claims() -> Claims:
    """No claims."""
    return frozenset()


@operator([], Sort.MEMORY, r"\bot")
def no_memory() -> Hashable:
    """No vertices."""
    return ()


@operator([], Sort.WORKERS, r"\emptyset")
def no_workers() -> frozenset[int]:
    """No workers."""
    return frozenset()


@operator([], Sort.TRUTH, r"\mathrm{true}")
def true() -> bool:
    """Truth."""
    return True


@operator([], Sort.TRUTH, r"\mathrm{false}")
def false() -> bool:
    """Falsehood."""
    return False
