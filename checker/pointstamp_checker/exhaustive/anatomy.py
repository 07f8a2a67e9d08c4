"""What objects are made of, as far as copies and digests need to know."""

import copyreg
from enum import Enum
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, get_args

from pointstamp.io.formats import Format
from pointstamp.progress.stamps import Locations
from pointstamp.recovery.journal import LogLimits
from pointstamp.recovery.manifest import Manifest, OutputPart, WorkerPart
from pointstamp.recovery.routed_groups import RoutedGroups
from pointstamp.worker.effects import Saved
from pointstamp_checker.history import Event
from pointstamp_checker.monitors.determinism import Baseline
from pointstamp_model import Model, State
from pointstamp_model.frozen import Frozen
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.program import Program
from pointstamp_spec.time import Time

SCALARS = frozenset([type(None), bool, int, float, complex, str, bytes])


class FixedList(list[Any]):
    pass


class FixedDict(dict[Any, Any]):
    pass


FIXTURES = (
    FixedList,
    FixedDict,
    Program,
    Plan,
    Stage,
    Edge,
    Locations,
    RoutedGroups,
    Model,
    Baseline,
    Format,
)
"""These are the same throughout a search, so copies share them and digests leave them out."""

NAMED = (type, FunctionType, BuiltinFunctionType, ModuleType, Enum, PurePath, range)
"""These are known by a name."""

VALUES = (Time, Frozen, State, *get_args(Event))
"""These never change, and are equal when they are the same to all who look."""

RECORDS = (Manifest, WorkerPart, OutputPart, Saved, LogLimits)
"""These hold lists and dictionaries, which nothing changes once they are made."""

_COPY_HOOKS = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__")
_slots: dict[type, list[str]] = {}


def is_plain(kind: type) -> bool:
    """Whether an instance is its attributes, and nothing else."""
    if kind is object or hasattr(kind, "__deepcopy__") or hasattr(kind, "__setstate__"):
        return False
    return all(getattr(kind, hook) is getattr(object, hook) for hook in _COPY_HOOKS)


def slots_of(value: object) -> list[str]:
    kind = type(value)
    if kind not in _slots:
        _slots[kind] = copyreg._slotnames(kind)  # type: ignore[attr-defined]
    return _slots[kind]


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields") and not kind.__dictoffset__
