"""The aggregates, applied to the elements of a list instead of the rows of a group."""

import pyarrow as pa

from pointstamp.support.arrays import lengths, owners
from pointstamp.warp.processors.aggregates import AGGREGATES
from pointstamp.warp.processors.groups import Groups
from pointstamp.warp.wfl.signatures import BOOLEAN, LIST, NUMBER, Function, Kind, list_of
from pointstamp.warp.wfl.types import Type

_NUMBERS = list_of(NUMBER)


def _reduction(name: str, kind: Kind, of_nothing: bool | int | None = None) -> Function:
    def rule(type_: Type) -> Type:
        return AGGREGATES[name].result_type(type_.value_type)

    def reduce(lists: pa.Array) -> pa.Array:
        groups, values = Groups(owners(lengths(lists)), len(lists)).without_missing(lists.flatten())
        results = AGGREGATES[name].finish(AGGREGATES[name].partial(groups, values))
        return results if of_nothing is None else results.fill_null(of_nothing)

    return Function(name, (kind,), rule, reduce)


FUNCTIONS = [
    _reduction("sum", _NUMBERS, of_nothing=0),
    *(_reduction(name, _NUMBERS) for name in ("avg", "stddev", "variance", "median")),
    *(_reduction(name, LIST) for name in ("count", "min", "max")),
    _reduction("any", list_of(BOOLEAN), of_nothing=False),
    _reduction("all", list_of(BOOLEAN), of_nothing=True),
]
