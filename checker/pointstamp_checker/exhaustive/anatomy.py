"""The kinds of object that copies share, and that digests need not look into."""

from pathlib import PurePath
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
from pointstamp_model.anatomy import KNOWN_BY_IDENTITY
from pointstamp_model.frozen import Frozen
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.program import Program
from pointstamp_spec.time import Time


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

NAMED = (*KNOWN_BY_IDENTITY, PurePath, range)
"""These are known by a name."""

VALUES = (Time, Frozen, State, *get_args(Event))
"""These never change, and are equal when they are the same to all who look."""

RECORDS = (Manifest, WorkerPart, OutputPart, Saved, LogLimits)
"""These hold lists and dictionaries, which nothing changes once they are made."""
