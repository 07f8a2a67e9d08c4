"""A small Brooklet program with a shared variable, and what its rule's theorem claims of a step."""

from collections.abc import Hashable

from pointstamp_checker.protocols.instance import Breach, Instance
from pointstamp_model.machine import Firing, Machine
from pointstamp_model.state import Cell, State
from pointstamp_spec.brooklet import items, reader, store
from pointstamp_spec.brooklet_syntax import Operator, Program
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.rulebook import BROOKLET, Rulebook

THEOREM = "a-waiting-item-keeps-its-turn"


def _note(price: int, port: int) -> tuple[list[int], int]:
    return [price], price


def _trade(amount: int, port: int, price: int) -> tuple[list[int]]:
    return ([amount * price if port == 0 else amount],)


PROGRAM = Program(
    inputs=("prices", "orders"),
    outputs=("bills",),
    operators=(
        Operator("note", _note, ("prices",), ("fees",), writes=("price",)),
        Operator("trade", _trade, ("orders", "fees"), ("bills",), reads=("price",)),
    ),
)


class Market(Machine):
    """Its items are numbers, which no function can change, so nothing needs to be copied."""

    def __init__(self, rulebook: Rulebook) -> None:
        super().__init__(BROOKLET.under(rulebook), {Sort.QUEUE: PROGRAM.queues})

    def initial(self) -> State:
        cells: dict[Cell, Hashable] = {
            (reader.name, (queue,)): each for each in PROGRAM.operators for queue in each.inputs
        }
        cells[items.name, ("prices",)], cells[items.name, ("orders",)] = (2, 3), (10, 100)
        cells[store.name, ()] = (("price", 1),)
        return State(cells)


def breach(machine: Machine, before: State, firing: Firing, after: State) -> Breach | None:
    for queue in PROGRAM.queues:
        head = before.read(items, queue)[:1]
        if head and (queue,) != firing.arguments and after.read(items, queue)[:1] != head:
            return Breach(THEOREM, f"the item {head[0]} is no longer at the head of {queue}")
    return None


def _in_bounds(state: State) -> bool:
    """Only a changed rule makes more items than there were at first."""
    return sum(len(state.read(items, queue)) for queue in PROGRAM.queues) <= 4


INSTANCES = (
    Instance(
        "brooklet-market",
        "two operators that share a variable, and four input items",
        Market,
        breach,
        _in_bounds,
    ),
)
