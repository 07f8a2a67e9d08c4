"""Schedules as JSON. The names here are part of the stored format."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from pointstamp.recovery.options import MODES
from pointstamp_checker.drills import DRILLS
from pointstamp_checker.drills.drill import FINISH
from pointstamp_checker.moves import (
    Arrive,
    Ask,
    DiskFault,
    Disturbance,
    Drain,
    Move,
    Operation,
    Read,
    Turn,
)
from pointstamp_checker.schedule import Schedule, Setting
from pointstamp_spec.actions import (
    Commit,
    Crash,
    Feed,
    Flush,
    Learn,
    Notify,
    Pause,
    Publish,
    Receive,
    Recover,
    Snapshot,
)
from pointstamp_spec.time import Time

_KINDS: dict[str, type[Move]] = {
    "feed": Feed,
    "receive": Receive,
    "notify": Notify,
    "flush": Flush,
    "learn": Learn,
    "turn": Turn,
    "read": Read,
    "arrive": Arrive,
    "drain": Drain,
    "ask": Ask,
    "pause": Pause,
    "snapshot": Snapshot,
    "commit": Commit,
    "publish": Publish,
    "crash": Crash,
    "disk-fault": DiskFault,
    "recover": Recover,
    "operation": Operation,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}

KEYS = *Setting._fields, "cycle", "actions"


def encode(schedule: Schedule) -> dict[str, Any]:
    actions = list(map(encode_move, schedule.moves))
    return {**schedule.setting._asdict(), "cycle": schedule.cycle or None, "actions": actions}


def decode(stored: Any) -> Schedule:
    setting = Setting(
        entry(stored, "optimise", bool),
        count(stored, "batch_size", optional=True),
        count(stored, "budget", optional=True),
        entry(stored, "checkpoints", str | None),
        entry(stored, "drill", str | None),
    )
    if setting.drill not in (None, *DRILLS):
        raise ValueError(f"'drill' cannot be {setting.drill!r:.60}")
    if setting.checkpoints not in (None, *MODES):
        raise ValueError(f"'checkpoints' cannot be {setting.checkpoints!r:.60}")
    moves = []
    for number, action in enumerate(entry(stored, "actions", list), 1):
        try:
            moves.append(decode_move(action))
            _check_fit(moves[-1], setting)
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    cycle = count(stored, "cycle", optional=True) or 0
    if cycle > len(moves):
        raise ValueError(f"'cycle' is {cycle}, but there are only {len(moves)} actions")
    return Schedule(setting, tuple(moves), cycle)


def entry(stored: Any, key: str, kind: Any) -> Any:
    """An object's value for a key, which must be of this kind."""
    if not isinstance(stored, dict):
        raise ValueError(f"{stored!r:.60} is not an object")
    value = stored.get(key)
    # To Python, true is a number.
    if not isinstance(value, kind) or (isinstance(value, bool) and isinstance(1, kind)):
        problem = f"cannot be {stored[key]!r:.60}" if key in stored else "is missing"
        raise ValueError(f"{key!r} {problem}")
    return value


def refuse_unknown_keys(stored: dict[str, Any], known: Collection[str]) -> None:
    """A misspelt key would otherwise leave its default in force."""
    if unknown := stored.keys() - {*known, "note"}:
        raise ValueError(f"there is no key {min(unknown)!r:.60}; there are: {', '.join(known)}")


def count(stored: Any, key: str, optional: bool = False) -> Any:
    number = entry(stored, key, int | None if optional else int)
    if number is not None and number < 1:
        raise ValueError(f"{key!r} cannot be {number}")
    return number


def _check_fit(move: Move, setting: Setting) -> None:
    if setting.drill:
        known = [*DRILLS[setting.drill].operations, FINISH.name]
        if not isinstance(move, Operation) or move.name not in known:
            raise ValueError(f"this drill cannot take '{move}'; it has: {', '.join(known)}")
    elif isinstance(move, Operation):
        raise ValueError("'operation' needs 'drill'")
    elif isinstance(move, Disturbance) and not setting.checkpoints:
        raise ValueError(f"{_NAMES[type(move)]!r} needs 'checkpoints'")


def encode_move(move: Move) -> dict[str, Any]:
    stored = {"action": _NAMES[type(move)]} | {f.name: getattr(move, f.name) for f in fields(move)}
    if isinstance(move, Notify):
        return stored | {"time": [move.time.epoch, *move.time.counters]}
    return stored


def decode_move(stored: Any) -> Move:
    name = entry(stored, "action", str)
    if name not in _KINDS:
        raise ValueError(f"there is no action {name!r:.60}; there are: {', '.join(_KINDS)}")
    arguments: dict[str, Any] = {
        field.name: _decode_time(stored)
        if field.type is Time
        else entry(stored, field.name, field.type)
        for field in fields(_KINDS[name])
    }
    refuse_unknown_keys(stored, ["action", *arguments])
    return _KINDS[name](**arguments)


def _decode_time(stored: Any) -> Time:
    parts = entry(stored, "time", list)
    if not parts or not all(type(part) is int for part in parts):
        raise ValueError(f"'time' cannot be {parts!r:.60}")
    return Time(parts[0], tuple(parts[1:]))
