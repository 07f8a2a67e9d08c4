"""The operators that Brooklet's rule adds: on queues of items, stores, and a function's result."""

from collections.abc import Hashable
from typing import NamedTuple

from pointstamp_spec.brooklet_syntax import Operator
from pointstamp_spec.language.operators import operator
from pointstamp_spec.language.terms import Sort

TRUTH, QUEUE, OPERATOR, RESULT = Sort.TRUTH, Sort.QUEUE, Sort.OPERATOR, Sort.RESULT
ITEM, ITEMS, STORE = Sort.ITEM, Sort.ITEMS, Sort.STORE

Items = tuple[Hashable, ...]
Store = tuple[tuple[str, Hashable], ...]
"""Each variable with its value."""


class Result(NamedTuple):
    sent: tuple[tuple[str, Items], ...]
    """Each output queue with its new items."""
    written: Store


# Queues


@operator([ITEMS], TRUTH, r"#1 \neq \langle\rangle")
def has_item(items: Items) -> bool:
    """The queue holds an item."""
    return bool(items)


@operator([ITEMS], ITEM, r"\mathrm{head}(#1)")
def first_item(items: Items) -> Hashable:
    """The oldest item."""
    return items[0]


@operator([ITEMS], ITEMS, r"\mathrm{tail}(#1)")
def later_items(items: Items) -> Items:
    """All but the oldest item."""
    return items[1:]


@operator([ITEMS, ITEMS], ITEMS, r"#1 \cdot #2")
def and_then(items: Items, more: Items) -> Items:
    """The items on the left, and then those on the right."""
    return items + more


# Functions


@operator([OPERATOR], TRUTH, r"#1 \neq \bot")
def is_operator(reader: Operator | None) -> bool:
    """It is an operator, and not the world outside."""
    return reader is not None


@operator([OPERATOR, ITEM, QUEUE, STORE], RESULT, r"\mathrm{call}(#1, #2, #3, #4)")
def call(reader: Operator, item: Hashable, queue: str, store: Store) -> Result:
    """What the operator's function gives for an item, its queue's port and the variables read."""
    values = dict(store)
    read = [values[name] for name in reader.reads]
    results = reader.function(item, reader.inputs.index(queue), *read)
    sent, written = results[: len(reader.outputs)], results[len(reader.outputs) :]
    return Result(
        tuple(zip(reader.outputs, map(tuple, sent), strict=True)),
        tuple(zip(reader.writes, written, strict=True)),
    )


@operator([RESULT, QUEUE], ITEMS, r"\mathrm{sent}(#1, #2)")
def sent_to(result: Result, queue: str) -> Items:
    """The result's items for a queue. It has none for a queue that is not its operator's output."""
    return dict(result.sent).get(queue, ())


@operator([STORE, RESULT], STORE, r"\mathrm{stored}(#1, #2)")
def stored(store: Store, result: Result) -> Store:
    """The store, with the result's value for each variable that its operator writes."""
    return tuple((dict(store) | dict(result.written)).items())
