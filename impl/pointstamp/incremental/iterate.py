"""Fixed points.

In a loop, the body reads a *variable*: at round 0 the initial collection, and at each later round
the body's result from the round before. As changes, that is the initial collection, plus the result
less the initial collection one round later. When a round's result has no net change, nothing goes
round. The changes of all the rounds leave the loop together, and add up to the fixed point.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pointstamp as ps

if TYPE_CHECKING:
    from pointstamp.incremental.collection import Collection


def fixed_point(
    initial: "Collection",
    body: "Callable[..., Collection]",
    others: "Sequence[Collection]",
    start_empty: bool,
    max_rounds: int | None,
    name: str | None,
) -> "Collection":
    loops = _loops(initial, max_rounds, name)
    depth = initial._depth + 1
    make = type(initial)

    def enter(collection: "Collection") -> "Collection":
        changes = collection._changes
        for loop in loops:
            changes = loop.enter(changes)
        return make(changes, collection.columns, depth, collection._is_consolidated)

    starts = [] if start_empty else [enter(initial)]
    feedback = loops[-1].feedback(like=initial._changes)
    variable = make(feedback.stream, initial.columns, depth).concat(*starts)
    result = variable._alike(
        body(variable, *map(enter, others)), f"the result of {loops[0].name!r}"
    )
    # Without this, an insertion and its retraction could chase each other round for ever.
    result = result.consolidate(name=name and f"{name}/consolidate")
    feedback.connect(result.concat(*(start.negate() for start in starts))._changes)

    def leave(changes: ps.Stream[Any]) -> ps.Stream[Any]:
        for loop in reversed(loops):
            changes = loop.leave(changes)
        return changes

    spare = result._spare._replace(stream=leave(result._spare.stream)) if result._spare else None
    return make(leave(result._changes), initial.columns, initial._depth, spare=spare)


def _loops(initial: "Collection", max_rounds: int | None, name: str | None) -> list[ps.Loop]:
    """An outermost loop sits in one whose counter is the epoch. `rounds` says why."""
    if initial._depth:
        return [initial._changes.loop(name, max_rounds=max_rounds)]
    epochs = initial._changes.loop(name, max_rounds=None)
    inside = epochs.enter(initial._changes)
    return [epochs, inside.loop(f"{epochs.name}/rounds", max_rounds=max_rounds)]
