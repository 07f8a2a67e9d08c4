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
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from pointstamp import stored_names

# Records are also stored, so this must not rise with the version of Python.
_PROTOCOL = 5

_classes: dict[str, type] = {}
_tokens: dict[type, str] = {}
_definitions: dict[type, bytes] = {}
_shipped_by_name: dict[str, type] = {}
# Ends each token that this process makes. Its classes differ even if their names do not.
_origin = uuid.uuid4().hex[:16]
_is_worker = False


def become_worker() -> None:
    """A forked process would otherwise make its tokens under the same origin as its siblings."""
    global _origin, _is_worker
    _origin, _is_worker = uuid.uuid4().hex[:16], True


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
        if is_program:
            _shipped_by_name[_name(shipped_class)] = shipped_class
            _register(token, shipped_class)
        elif token not in _classes:
            _register(token, _namesake(token) or _in_own_module(shipped_class))
    return code


def ship_function(function: FunctionType, is_shared: Callable[[Any], bool]) -> tuple[bytes, Any]:
    """Pickle a function apart from its classes, the data in its closure, and whatever `is_shared`.

    Those are returned for the caller to pickle, so that they stay one with its other data.
    """
    file = io.BytesIO()
    pickler = _FunctionPickler(file, is_shared)
    pickler.dump(function)
    return file.getvalue(), pickler.shared


def unship_function(shipped: bytes, shared: Sequence[Any]) -> Any:
    return _FunctionUnpickler(shipped, shared).load()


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
        elif (
            isinstance(value, type)
            and (reduced := stored_names.reduced(value)) is not NotImplemented
        ):
            return reduced
        return super().reducer_override(value)


class _FunctionPickler(_CodePickler):
    def __init__(self, file: io.BytesIO, is_shared: Callable[[Any], bool]) -> None:
        super().__init__(file)
        self.shared: list[Any] = []
        self._is_shared = is_shared
        self._enclosed: set[int] = set()

    def persistent_id(self, value: Any) -> int | None:
        is_class = isinstance(value, type) and travels_by_value(value)
        if is_class or id(value) in self._enclosed or self._is_shared(value):
            self.shared.append(value)
            return len(self.shared) - 1
        for cell in value.__closure__ or () if isinstance(value, FunctionType) else ():
            with suppress(ValueError):  # The cell is empty.
                if not isinstance(cell.cell_contents, FunctionType | ModuleType | int | str):
                    self._enclosed.add(id(cell.cell_contents))
        return None


class _FunctionUnpickler(pickle.Unpickler):
    def __init__(self, shipped: bytes, shared: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(shipped))
        self._shared = shared

    def persistent_load(self, index: int) -> Any:
        return self._shared[index]


class RecordPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, (type, FunctionType)):
            return NotImplemented
        if isinstance(value, FunctionType) or not travels_by_value(value):
            return stored_names.reduced(value)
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
        _register(f"{_name(kind)} {uuid.uuid4().hex[:16]}{_origin}", kind)
    return _tokens[kind]


def _register(token: str, kind: type) -> None:
    _classes[token] = kind
    _tokens.setdefault(kind, token)


def _find_class(token: str, definition: bytes) -> type:
    """Stored pickles call this."""
    if token not in _classes:
        _register(token, _namesake(token) or _in_own_module(unship(definition)))
    return _classes[token]


def _namesake(token: str) -> type | None:
    """The class of the same name in the program, or else in records from another process."""
    name, origin = token.rpartition(" ")[0], token[-len(_origin) :]
    if name in _shipped_by_name:
        return _shipped_by_name[name]
    known = [(other, kind) for other, kind in list(_classes.items()) if _name(kind) == name]
    if not _is_worker:
        # This process outlives its jobs, and an earlier one's workers may have had other code.
        known = [(other, kind) for other, kind in known if other.endswith((_origin, origin))]
    taken = [kind for other, kind in known if other.endswith(origin)]
    return next((kind for _, kind in reversed(known) if kind not in taken), None)


def _in_own_module(copy: type) -> type:
    """The script's own class, if this process runs the script."""
    with suppress(KeyError, AttributeError):
        own = attrgetter(copy.__qualname__)(sys.modules[copy.__module__])
        if isinstance(own, type) and _name(own) == _name(copy):
            return own
    return copy
