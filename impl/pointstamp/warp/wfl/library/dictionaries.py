"""Dictionaries. A list of keys looks up a list of values."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.warp.wfl.library.sets import comparable_type, positions_in
from pointstamp.warp.wfl.signatures import LIST, SINGLE, Function, exactly, fixed, list_of
from pointstamp.warp.wfl.types import Opaque, Type

DICTIONARY = Opaque("a dictionary")
_DICTIONARY = fixed(exactly(DICTIONARY))


@dataclass(frozen=True)
class Dictionary:
    keys: pa.Array
    values: pa.Array


def _dictionary(keys: pa.ListScalar, values: pa.ListScalar) -> Dictionary:
    if len(keys) != len(values):
        raise InputError(f"there are {len(keys)} keys, but {len(values)} values")
    present = keys.values.is_valid()
    made = Dictionary(keys.values.filter(present), values.values.filter(present))
    if len(made.keys):
        counts = pc.value_counts(made.keys)
        for key in counts.filter(pc.greater(counts.field("counts"), 1)).field("values")[:1]:
            raise InputError(f"the key {key.as_py()!r} occurs twice; use distinct or aggregate")
    return made


def _value_type(dictionary: Dictionary, key: Type) -> Type:
    comparable_type(key, dictionary.keys.type)
    return dictionary.values.type


def _membership_type(key: Type, dictionary: Dictionary) -> Type:
    comparable_type(key, dictionary.keys.type)
    return pa.bool_()


def _look_up(dictionary: Dictionary, keys: pa.Array) -> pa.Array:
    return dictionary.values.take(positions_in(keys, dictionary.keys))


def _has(keys: pa.Array, dictionary: Dictionary) -> pa.Array:
    return pc.if_else(keys.is_valid(), positions_in(keys, dictionary.keys).is_valid(), None)


def _listing(name: str) -> Function:
    return Function(
        name,
        (_DICTIONARY,),
        lambda dictionary: pa.list_(getattr(dictionary, name).type),
        lambda dictionary: getattr(dictionary, name).to_pylist(),
    )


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
]
