"""Fixed points.

In a loop, the body reads a *variable*: at round 0 the initial collection, and at each later round
the body's result from the round before. As changes, that is the initial collection, plus the result
less the initial collection one round later. When a round's result has no net change, nothing goes
round. The changes of all the rounds leave the loop together, and add up to the fixed point.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pointstamp as ps
from pointstamp.incremental.rounds import Limit

if TYPE_CHECKING:
    from pointstamp.incremental.collection import Collection


def fixed_point(
    initial: "Collection",
    body: "Callable[..., Collection]",
    others: "Sequence[Collection]",
    start_empty: bool,
    max_rounds: int,
    name: str | None,
) -> "Collection":
    if not isinstance(max_rounds, int) or max_rounds < 1:
        raise ps.FlowError(f"max_rounds must be a whole number of at least 1, not {max_rounds!r}")
    loops = _loops(initial, name)
    title = f"the loop {loops[0].name!r} over {getattr(body, '__name__', 'its body')}"
    limits = (*initial._limits, Limit(title, max_rounds))
    make = type(initial)

    def enter(collection: "Collection") -> "Collection":
        changes = collection._changes
        for loop in loops:
            changes = loop.enter(changes)
        return make(changes, collection.columns, limits, collection._is_consolidated)

    starts = [] if start_empty else [enter(initial)]
    feedback = loops[-1].feedback(like=initial._changes)
    variable = make(feedback.stream, initial.columns, limits).concat(*starts)
    result = variable._alike(body(variable, *map(enter, others)), f"the result of {title}")
    # Without this, an insertion and its retraction could chase each other round for ever.
    result = result.consolidate(name=name and f"{name}/consolidate")
    feedback.connect(result.concat(*(start.negate() for start in starts))._changes)

    changes: ps.Stream[Any] = result._changes
    for loop in reversed(loops):
        changes = loop.leave(changes)
    return make(changes, initial.columns, initial._limits)


def _loops(initial: "Collection", name: str | None) -> list[ps.Loop]:
    """An outermost loop sits in one whose counter is the epoch. `rounds` says why."""
    outer = initial._changes.loop(name, max_rounds=None)
    if initial._limits:
        return [outer]
    return [outer, outer.enter(initial._changes).loop(f"{outer.name}/rounds", max_rounds=None)]
