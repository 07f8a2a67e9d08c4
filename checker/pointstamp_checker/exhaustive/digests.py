"""Structural digests, which are the same in every process of a search.

Two objects have one digest when they have the same types, contents and order, and share their
changeable parts in the same way.
"""

import os
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import lru_cache
from random import Random
from types import BuiltinFunctionType
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from pointstamp_checker.exhaustive.anatomy import FIXTURES, NAMED, RECORDS, VALUES
from pointstamp_model.anatomy import is_arrow, is_named_tuple, is_plain, slots_of
from pointstamp_model.copies import SCALARS
from pointstamp_model.fingerprint import fingerprint
from pointstamp_model.frozen import Frozen
from pointstamp_spec.bag import Bag


class Seen(dict[int, tuple[int, Any]]):
    """Each changeable object so far, by its id, with its number. Holding it reserves its id."""

    is_key = False


Writer = Callable[[Any, Seen], str]

_MOST_REMEMBERED = 1 << 16
_SHORT = SCALARS - {bytes}

_records: dict[int, tuple[str, Any]] = {}
_writers: dict[type, Writer] = {}
_identities: dict[int, tuple[str, Any]] = {}


def digest(value: Any, is_key: bool = False) -> int:
    """Code can see the order of a set. In a key, which is only compared, that does not count.

    >>> one, other = frozenset([0, 8]), frozenset([8, 0])
    >>> digest(one) == digest(other), digest(one, is_key=True) == digest(other, is_key=True)
    (False, True)
    """
    seen = Seen()
    seen.is_key = is_key
    # Python hashes an integer of up to 60 bits to itself.
    return xxh3_64_intdigest(_write(value, seen).encode(errors="surrogatepass")) >> 4


def _write(value: Any, seen: Seen) -> str:
    return (_writers.get(type(value)) or _choose_writer(value))(value, seen)


def _choose_writer(value: Any) -> Writer:
    kind: type = type(value)
    writer: Writer
    if issubclass(kind, FIXTURES):
        writer = _fixture
    elif issubclass(kind, NAMED):
        writer = _named
    elif issubclass(kind, VALUES):
        writer = _value
    elif is_arrow(kind):
        writer = _arrow
    elif issubclass(kind, RECORDS):
        writer = _record
    elif is_named_tuple(kind):
        writer = _named_tuple
    else:
        writer = _changeable(_instance if is_plain(kind) else _recipe)
    return _writers.setdefault(kind, writer)


def _each(values: Any, seen: Seen) -> str:
    return ",".join([repr(v) if type(v) in _SHORT else _write(v, seen) for v in values])


# What never changes


def _fixture(value: Any, seen: Seen) -> str:
    return "_"


def _named(value: Any, seen: Seen) -> str:
    name = getattr(value, "__qualname__", None)
    if name is None:
        return repr(value)
    if isinstance(value, type):
        return f"{name}@{id(value)}"  # A class is at one address in every forked process.
    if isinstance(value, BuiltinFunctionType):
        return f"{name}<{_write(value.__self__, seen)}>"
    if getattr(value, "__closure__", ...) is None:
        carried = value.__defaults__, value.__kwdefaults__, value.__dict__ or None
        return f"{name}@{id(value.__code__)}<{_each(carried, seen)}>"
    return _identity(value, seen)


def _identity(value: Any, seen: Seen) -> str:
    name = f"#{os.getpid()}.{len(_identities)}"
    return _identities.setdefault(id(value), (name, value))[0]


def _value(value: Any, seen: Seen) -> str:
    return _written_once(value)


@lru_cache(_MOST_REMEMBERED, typed=True)
def _written_once(value: Any) -> str:
    if isinstance(value, tuple):
        return repr(value)
    if isinstance(value, Frozen):
        return f"{digest(value.fingerprint):x}"
    parts = [getattr(value, field.name) for field in fields(value)]
    return f"{digest([type(value), *parts], is_key=True):x}"


def _record(value: Any, seen: Seen) -> str:
    if id(value) not in _records:
        if len(_records) > _MOST_REMEMBERED:
            _records.clear()
        parts = value if isinstance(value, tuple) else vars(value).values()
        _records[id(value)] = f"{digest([type(value), *parts]):x}", value
    return _records[id(value)][0]


def _arrow(value: Any, seen: Seen) -> str:
    return _write(fingerprint(value), seen)


def _tuple(value: tuple[Any, ...], seen: Seen) -> str:
    return f"({_each(value, seen)})" if value else "()"


def _named_tuple(value: tuple[Any, ...], seen: Seen) -> str:
    return f"{type(value).__qualname__}({_each(value, seen)})"


def _set(value: Any, seen: Seen) -> str:
    members = [_write(each, seen) for each in (value.items() if type(value) is Bag else value)]
    return f"{type(value).__name__}{{{','.join(sorted(members) if seen.is_key else members)}}}"


# What may change, and so may be shared


def _changeable(write_contents: Writer) -> Writer:
    def write(value: Any, seen: Seen) -> str:
        if id(value) in seen:
            return f"^{seen[id(value)][0]}"
        seen[id(value)] = len(seen), value
        return write_contents(value, seen)

    return write


def _list(value: Any, seen: Seen) -> str:
    return f"[{_each(value, seen)}]" if value else "[]"


def _deque(value: deque[Any], seen: Seen) -> str:
    return f"{value.maxlen}[{_each(value, seen)}]"


def _dictionary(value: dict[Any, Any], seen: Seen) -> str:
    return f"{{{_each(value, seen)}:{_each(value.values(), seen)}}}" if value else "{}"


def _instance(value: Any, seen: Seen) -> str:
    kind: type = type(value)
    parts = [getattr(value, name, ...) for name in slots_of(kind)]
    parts.append(getattr(value, "__dict__", None))
    return f"{type(value).__qualname__}<{_each(parts, seen)}>"


def _recipe(value: Any, seen: Seen) -> str:
    """Any other object is what `copy` would rebuild it from."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return _identity(value, seen)
    if isinstance(recipe, str):
        return recipe
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
    return f"{type(value).__qualname__}<{_each(parts, seen)}>"


def _bytes(value: Any, seen: Seen) -> str:
    return type(value).__name__ + xxh3_64_hexdigest(value)


def _generator(value: Random, seen: Seen) -> str:
    _, words, spare = value.getstate()
    return f"Random<{hash(words)},{spare}>"


_writers.update(dict.fromkeys([*_SHORT, type(...)], lambda value, seen: repr(value)))
_writers.update({tuple: _tuple, frozenset: _set, Bag: _set, object: _identity})
_writers.update({bytes: _bytes, memoryview: _bytes})
for _kind, _contents in {
    list: _list,
    deque: _deque,
    dict: _dictionary,
    OrderedDict: _dictionary,
    Counter: _dictionary,
    set: _set,
    bytearray: _bytes,
    Random: _generator,
}.items():
    _writers[_kind] = _changeable(_contents)
