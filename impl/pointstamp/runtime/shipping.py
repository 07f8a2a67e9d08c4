"""Sending code to workers, and records whose classes they cannot import.

A script, a notebook or a function may define classes that exist in no module. Those travel by
value, under a token by which every process finds its one copy of the class again. A checkpoint
outlives its tokens, so an unknown one stands for the program's class of the same name.
"""

import io
import marshal
import pickle
import sys
import uuid
from operator import attrgetter
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

# Records are also stored, so this must not rise with the version of Python.
_PROTOCOL = 5

_classes: dict[str, type] = {}
_tokens: dict[type, str] = {}
_definitions: dict[type, bytes] = {}
_shipped_by_name: dict[str, type] = {}


def ship(code: Any, is_program: bool = False) -> bytes:
    """Pickle anything that holds functions, lambdas and classes."""
    file = io.BytesIO()
    pickler = _CodePickler(file)
    pickler.dump(code)
    pickler.dump({_token(shipped): shipped for shipped in pickler.classes})
    if is_program:
        _shipped_by_name.update({_name(shipped): shipped for shipped in pickler.classes})
    return file.getvalue()


def unship(shipped: bytes, is_program: bool = False) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(shipped))
    code = unpickler.load()
    for token, shipped_class in unpickler.load().items():
        _register(token, shipped_class)
        if is_program:
            _shipped_by_name[_name(shipped_class)] = shipped_class
    return code


def pickle_records(records: Any) -> bytes:
    """Pickle data at the speed of plain pickle. ``pickle.loads`` reads the result."""
    file = io.BytesIO()
    RecordPickler(file).dump(records)
    return file.getvalue()


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.classes: list[type] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # cloudpickle drops the file's name, which a traceback needs.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, type) and travels_by_value(value):
            self.classes.append(value)
        return super().reducer_override(value)


class RecordPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type) or not travels_by_value(value):
            return NotImplemented
        if value not in _definitions:
            _definitions[value] = ship(value)
        return _find_class, (_token(value), _definitions[value])


def travels_by_value(kind: type | FunctionType) -> bool:
    """Whether another process could not import it."""
    if kind.__module__ == "builtins":
        return False
    if kind.__module__ in ("__main__", *cloudpickle.list_registry_pickle_by_value()):
        return True
    try:
        return attrgetter(kind.__qualname__)(sys.modules[kind.__module__]) is not kind
    except (KeyError, AttributeError):
        return True


def _name(kind: type) -> str:
    return ",".join([kind.__qualname__, *getattr(kind, "_fields", ())])


def _token(kind: type) -> str:
    if kind not in _tokens:
        _register(f"{_name(kind)} {uuid.uuid4().hex}", kind)
    return _tokens[kind]


def _register(token: str, kind: type) -> None:
    _classes[token] = kind
    _tokens.setdefault(kind, token)


def _find_class(token: str, definition: bytes) -> type:
    """Stored pickles call this by name."""
    if token not in _classes:
        _register(token, _shipped_by_name.get(token.rpartition(" ")[0]) or unship(definition))
    return _classes[token]
