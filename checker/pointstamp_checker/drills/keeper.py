"""A vertex that does to its state whatever its records say."""

from collections.abc import Callable, MutableMapping
from typing import Any

import pyarrow as pa

import pointstamp as ps
from pointstamp_spec.time import Time

NAME = "keeper"

Table = MutableMapping[Any, Any]
Place = tuple[str, Time | None]

# Each is done both to a table of the store and to a dictionary. Values are lists.
USES: dict[str, Callable[[Table, int, Any], object]] = {
    "set": lambda table, key, value: table.update({key: [value]}),
    "change by []": lambda table, key, value: key in table and table[key].append(value),
    "change by get": lambda table, key, value: table.get(key, []).append(value),
    "change by setdefault": lambda table, key, value: table.setdefault(key, []).append(value),
    "change by items": lambda table, key, value: [v.append(0) for _, v in table.items()],
    "change by values": lambda table, key, value: [v.append(0) for v in table.values()],
    "look": lambda table, key, value: (key in table, len(table), sorted(table)),
    "delete": lambda table, key, value: table.pop(key, None),
    "clear": lambda table, key, value: table.clear(),
}
OF_THE_WHOLE_TABLE = ("change by items", "change by values", "clear")


class _Keeper(ps.Vertex):
    """Each record names a method of it, and the arguments."""

    def __init__(self) -> None:
        self.orders = 0

    def on_recv(self, port: int, order: tuple[Any, ...], time: Time) -> None:
        self.orders += 1
        self.send_by(0, getattr(self, order[0])(*order[1:]), time)

    def use(self, place: Place, use: str, keys: list[int], value: Any) -> list[object]:
        table = self.context.keyed_state(*place)
        return [USES[use](table, key, fresh(value, key)) for key in keys]

    def fill(self, keys: int) -> None:
        self.context.keyed_state("huge", Time(1)).update(dict.fromkeys(range(keys)))

    def pop_last(self, place: Place) -> Any:
        table = self.context.keyed_state(*place)
        return table.popitem()[0] if table else None

    def append(self, time: Time | None, number: int | None) -> list[int]:
        columns = self.context.column_state("columns", ["n"], time)
        if number is None:
            columns.clear()
        else:
            columns.append(pa.record_batch({"n": [0, number]}).slice(1))
        return [len(columns), *(batch["n"][0].as_py() for batch in columns)]

    def discard(self, time: Time) -> None:
        self.context.discard_state(time)

    def count(self) -> int:
        return self.orders


def fresh(value: Any, key: int) -> Any:
    """A pickle would hold one large object only once."""
    return f"{value}{key}" if isinstance(value, str) else value


def keeper() -> ps.Dataflow:
    flow = ps.Dataflow()
    flow.input("orders").apply(_Keeper, name=NAME).output("answers")
    return flow
