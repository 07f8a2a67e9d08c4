"""The model's values as short lines of text."""

from collections.abc import Callable, Hashable
from typing import Any

from pointstamp_model.frozen import Frozen
from pointstamp_model.machine import Firing
from pointstamp_spec.language.images import Image
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Channel, Claim, Message
from pointstamp_spec.program import Feeding
from pointstamp_spec.rulebook import RULEBOOK

_NOTHING = {
    Sort.COUNTS: "0",
    Sort.CLAIMS: "∅",
    Sort.WORKERS: "∅",
    Sort.OBJECTS: "∅",
    Sort.MESSAGES: "⟨⟩",
    Sort.SCRIPT: "⟨⟩",
    Sort.ANNOUNCEMENTS: "⟨⟩",
    Sort.MEMORY: "⊥",
    Sort.IMAGE: "⊥",
}


def show(sort: Sort, value: Any) -> list[str]:
    """A line for each member of a collection."""
    if sort in _NOTHING and not value:
        return [_NOTHING[sort]]
    return _LINES[sort](value) if sort in _LINES else [str(value)]


def show_firing(firing: Firing) -> str:
    sorts = [parameter.sort for parameter in RULEBOOK[firing.rule].parameters]
    shown = (", ".join(show(*each)) for each in zip(sorts, firing.arguments, strict=True))
    return f"{firing.rule}({', '.join(shown)})"


def _counts(counts: Counts) -> list[str]:
    ordered = sorted(counts.items(), key=lambda item: (item[0].location, tuple(item[0].time)))
    return [
        f"{count:+} of {point}".replace("-", "\N{MINUS SIGN}", count < 0)
        for point, count in ordered
    ]


def _announcements(queue: tuple[Counts, ...]) -> list[str]:
    return [
        text for changes in queue for text in ["an announcement of", *_indented(_counts(changes))]
    ]


def _channel(channel: Channel) -> str:
    return f"{channel.sender}→{channel.receiver}"


def _message(message: Message) -> str:
    return f"{_thawed(message.payload)} for {message.pointstamp}, {_channel(message.channel)}"


def _claim(claim: Claim) -> str:
    if claim.guarantee is None:
        return f"{claim.stage} is open at {claim.capability}"
    holding = "" if claim.capability == claim.guarantee else f", holding {claim.capability}"
    return f"{claim.stage} asks for {claim.guarantee}{holding}"


def _feeding(stage: str, feeding: Feeding) -> str:
    then = "close" if feeding.next_epoch is None else f"epoch {feeding.next_epoch}"
    return f"{feeding.batch} to {stage}, then {then}"


def _vertex(stage: str, vertex: object) -> str:
    attributes = {name: value for name, value in vars(vertex).items() if name != "context"}
    return ", ".join(f"{stage}.{name} = {value!r}" for name, value in attributes.items())


def _image(image: Image) -> list[str]:
    parts = zip((Sort.SCRIPT, Sort.CLAIMS, Sort.MEMORY, Sort.MESSAGES), image, strict=True)
    return [text for sort, part in parts if part for text in show(sort, part)]


def _set(members: frozenset[Any]) -> list[str]:
    return ["{" + ", ".join(map(str, sorted(members))) + "}"]


def _thawed(value: Hashable) -> Any:
    return value.thaw() if isinstance(value, Frozen) else value


def _indented(lines: list[str]) -> list[str]:
    return [f"  {text}" for text in lines]


_LINES: dict[Sort, Callable[[Any], list[str]]] = {
    Sort.TRUTH: lambda truth: [str(bool(truth)).lower()],
    Sort.COUNTS: _counts,
    Sort.ANNOUNCEMENTS: _announcements,
    Sort.CHANNEL: lambda channel: [f"{channel.edge}, {_channel(channel)}"],
    Sort.MESSAGES: lambda messages: [*map(_message, messages)],
    Sort.CLAIMS: lambda claims: sorted(map(_claim, claims)),
    Sort.SCRIPT: lambda script: [_feeding(stage, _thawed(each)) for stage, each in script],
    Sort.MEMORY: lambda memory: [_vertex(stage, _thawed(each)) for stage, each in memory],
    Sort.IMAGE: _image,
    Sort.WORKERS: _set,
    Sort.OBJECTS: _set,
}
