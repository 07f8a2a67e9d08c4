"""Dictionaries, which are constants, and maps, which are fields."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import flags, lengths, lists_of, missing, owners
from pointstamp.warp.python_values import python_values
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.library.sets import comparable_type, positions_in
from pointstamp.warp.wfl.signatures import (
    LIST,
    SINGLE,
    Function,
    exactly,
    fixed,
    list_of,
    of_family,
)
from pointstamp.warp.wfl.types import Opaque, Type, family

DICTIONARY = Opaque("a dictionary")
_DICTIONARY = fixed(exactly(DICTIONARY))
_MAP = of_family("a map", "a map")
_MOST_KEYS_FOR_A_ROW = 20


@dataclass(frozen=True)
class Dictionary:
    keys: pa.Array
    values: pa.Array

    def positions(self, wanted: pa.Array) -> pa.Array:
        """Arrow hashes all keys anew for each batch, which is too dear if they far outnumber it."""
        is_exact = {family(wanted.type), family(self.keys.type)} in ({"an integer"}, {"text"})
        if not is_exact or len(self.keys) <= _MOST_KEYS_FOR_A_ROW * max(len(wanted), 100):
            return positions_in(wanted, self.keys)
        return pa.array(map(self._position_of.get, wanted.to_pylist()), pa.int64())

    @cached_property
    def _position_of(self) -> dict[Any, int]:
        return {key: position for position, key in enumerate(self.keys.to_pylist())}

    def __reduce__(self) -> tuple[Any, ...]:
        return Dictionary, (self.keys, self.values)


def _dictionary(keys: pa.ListScalar, values: pa.ListScalar) -> Dictionary:
    if len(keys) != len(values):
        raise InputError(f"there are {len(keys)} keys, but {len(values)} values")
    present = keys.values.is_valid()
    made = Dictionary(keys.values.filter(present), values.values.filter(present))
    if len(made.keys):
        counts = pc.value_counts(made.keys)
        repeated = counts.filter(pc.greater(counts.field("counts"), 1)).field("values")
        for key in python_values(repeated[:1]):
            raise InputError(f"the key {key!r} occurs twice; use distinct or aggregate")
    return made


def _value_type(dictionary: Dictionary, key: Type) -> Type:
    comparable_type(key, dictionary.keys.type)
    return dictionary.values.type


def _membership_type(key: Type, dictionary: Dictionary) -> Type:
    comparable_type(key, dictionary.keys.type)
    return pa.bool_()


def _look_up(dictionary: Dictionary, keys: pa.Array) -> pa.Array:
    return dictionary.values.take(dictionary.positions(keys))


def _has(keys: pa.Array, dictionary: Dictionary) -> pa.Array:
    return pc.if_else(keys.is_valid(), dictionary.positions(keys).is_valid(), None)


def _listing(name: str) -> Function:
    def listed(dictionary: Dictionary) -> pa.ListScalar:
        items = getattr(dictionary, name)
        return lists_of(items, np.array([len(items)]))[0]

    return Function(name, (_DICTIONARY,), lambda dictionary: listed(dictionary).type, listed)


def _entries(maps: pa.MapArray) -> pa.Array:
    return maps.view(pa.list_(maps.type.field(0)))


def _map_value_type(map_: Type, key: Type) -> Type:
    comparable_type(key, map_.key_type)
    return map_.item_type


def _look_up_in_maps(maps: pa.MapArray, wanted: pa.Array) -> pa.Array:
    entries = _entries(maps)
    rows, (keys, values) = owners(lengths(entries)), entries.flatten().flatten()
    type_ = comparable_type(keys.type, wanted.type)
    hits = np.flatnonzero(
        flags(pc.equal(*(converted(each, type_) for each in (keys, wanted.take(rows)))))
    )
    positions = np.full(len(maps), -1)
    positions[rows[hits]] = hits
    return values.take(pa.array(positions, mask=positions < 0))


def _map_listing(name: str, part: int) -> Function:
    def listed(maps: pa.MapArray) -> pa.Array:
        entries = _entries(maps)
        return lists_of(entries.flatten().field(part), lengths(entries), missing(maps))

    return Function(name, (_MAP,), lambda map_: pa.list_(map_.field(0).type[part].type), listed)


FUNCTIONS = [
    Function(
        "dict",
        (fixed(list_of(SINGLE), as_arrow=True), fixed(LIST, as_arrow=True)),
        DICTIONARY,
        _dictionary,
    ),
    Function("[]", (_DICTIONARY, SINGLE), _value_type, _look_up),
    Function("in", (SINGLE, _DICTIONARY), _membership_type, _has),
    Function("len", (_DICTIONARY,), pa.int64(), lambda dictionary: len(dictionary.keys)),
    _listing("keys"),
    _listing("values"),
    Function("[]", (_MAP, SINGLE), _map_value_type, _look_up_in_maps),
    _map_listing("keys", 0),
    _map_listing("values", 1),
]
