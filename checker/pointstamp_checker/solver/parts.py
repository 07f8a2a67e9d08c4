"""Values cut into parts that vary on their own, so that each part has few values.

A view has a vast number of values, but its count at one pointstamp has three or four.

=============  ========================  ===============================================
Sort           A part for each           Its value
=============  ========================  ===============================================
counts         pointstamp                the count
claims         claim                     whether it is there
messages       channel                   the messages on it
memory         stage                     the vertex
announcements  position and pointstamp   the count; at `PRESENT`, 1 if there is an entry
image          field and part of that    as for the field's sort
any other      `WHOLE`                   the value
=============  ========================  ===============================================
"""

from collections.abc import Hashable, Mapping
from typing import Any

from pointstamp_checker.solver.circuit import TRUE, Choice, Circuit
from pointstamp_spec.bag import Bag
from pointstamp_spec.language.terms import Sort

WHOLE = "whole"
PRESENT = "present"

IMAGE_FIELDS = (Sort.SCRIPT, Sort.CLAIMS, Sort.MEMORY, Sort.MESSAGES)
SPLIT_SORTS = (Sort.COUNTS, Sort.CLAIMS, Sort.MESSAGES, Sort.MEMORY, Sort.ANNOUNCEMENTS, Sort.IMAGE)

Symbolic = Mapping[Any, Choice]
"""What each part of a value may be. A part that is left out is blank."""

_BLANKS: dict[Sort, Hashable] = {
    Sort.COUNTS: 0,
    Sort.ANNOUNCEMENTS: 0,
    Sort.CLAIMS: False,
    Sort.MESSAGES: (),
    Sort.SCRIPT: (),
}


def blank(sort: Sort, key: Any) -> Hashable:
    return _BLANKS.get(key[0] if sort is Sort.IMAGE else sort)


def split(sort: Sort, value: Any) -> dict[Any, Hashable]:
    """Sets and bags are sorted: their order varies by process, and Z3's answers would too."""
    match sort:
        case Sort.COUNTS:
            return dict(sorted(value.items(), key=lambda each: (each[0].location, *each[0].time)))
        case Sort.CLAIMS:
            return dict.fromkeys(sorted(value, key=repr), True)
        case Sort.MEMORY:
            return dict(value)
        case Sort.MESSAGES:
            channels: dict[Any, Any] = {}
            for message in value:
                channels[message.channel] = (*channels.get(message.channel, ()), message)
            return channels
        case Sort.ANNOUNCEMENTS:
            return {
                (position, key): count
                for position, counts in enumerate(value)
                for key, count in [(PRESENT, 1), *split(Sort.COUNTS, counts).items()]
            }
        case Sort.IMAGE:
            return {
                (field, key): part
                for field, content in zip(IMAGE_FIELDS, value or (), strict=False)
                for key, part in split(field, content).items()
            }
    return {WHOLE: value}


def alone(sort: Sort, key: Any, part: Any) -> Any:
    """The value that has this one part."""
    if sort is Sort.COUNTS:
        return Bag([(key, part)])
    if sort is Sort.CLAIMS:
        return frozenset([key] if part else [])
    return part


def part_of(sort: Sort, value: Symbolic, key: Any) -> Choice:
    return value[key] if key in value else {blank(sort, key): TRUE}


def constant(sort: Sort, value: Any) -> Symbolic:
    return {key: {part: TRUE} for key, part in split(sort, value).items()}


def split_choice(circuit: Circuit, sort: Sort, choice: Choice) -> Symbolic:
    if sort not in SPLIT_SORTS:
        return {WHOLE: choice}
    cases = [(split(sort, value), formula) for value, formula in choice.items()]
    keys = dict.fromkeys(key for parts, _ in cases for key in parts)
    return {
        key: circuit.merge((parts.get(key, blank(sort, key)), formula) for parts, formula in cases)
        for key in keys
    }
